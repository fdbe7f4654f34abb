// Package plugin is the plugin command.
package plugin

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/internal/harness/loader"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// Locate returns the workspace's folder and the working folder. Either may be
// empty: for no workspace, and for the current folder.
type Locate func() (workspace, dir string, err error)

// session is one run of a command.
type session struct {
	*cobra.Command
	settings *settings.Settings
	options  loader.Options
	dir      string
}

// New returns the command.
func New(locate Locate) *cobra.Command {
	root := &cobra.Command{Use: "plugin", Short: "Install and manage plugins"}
	add := func(use, short string, args cobra.PositionalArgs, run func(s session, target string) error) {
		root.AddCommand(&cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
			s, err := open(cmd, locate)
			if err != nil {
				return err
			}
			return run(s, strings.Join(args, ""))
		}})
	}
	one, optional := cobra.ExactArgs(1), cobra.MaximumNArgs(1)
	add("list", "List the installed plugins, and those of this project", cobra.NoArgs, session.list)
	add("install FOLDER|URL[#SUBFOLDER|NAME]", "Install or update a plugin; its hooks and servers run with your rights", one, session.change)
	add("uninstall NAME", "Remove a plugin", one, session.change)
	add("enable NAME", "Turn a plugin on", one, session.change)
	add("disable NAME", "Turn a plugin off", one, session.change)
	add("trust [FOLDER]", "Let a project's own plugins and hooks run", optional, session.change)
	add("untrust [FOLDER]", "Turn a project's own plugins and hooks off again", optional, session.change)
	return root
}

func open(cmd *cobra.Command, locate Locate) (s session, err error) {
	s.Command = cmd
	if s.options.Workspace, s.dir, err = locate(); err == nil && s.dir == "" {
		s.dir, err = os.Getwd()
	}
	if err != nil {
		return s, err
	}
	s.settings, err = settings.LoadFor(s.options.Workspace)
	return s, err
}

func (s session) change(target string) error {
	done, err := loader.PluginChange{Verb: s.Name(), Target: target}.Apply(s.Context(), s.settings, s.options, s.dir, os.Environ())
	if err == nil {
		_, err = fmt.Fprintln(s.OutOrStdout(), md.Visible(done))
	}
	return err
}

func (s session) list(string) error {
	inventory := loader.Inspect(s.settings, s.options, loader.Place{Dir: s.dir})
	var lines []string
	for _, p := range inventory.Plugins {
		state := "enabled"
		if !p.Enabled {
			state = "disabled"
		} else if !p.Trusted {
			state = "untrusted"
		}
		lines = append(lines, strings.Join([]string{p.Name, clip.Line(p.Version, 20), state, clip.Line(p.Description, 80)}, "\t"))
	}
	if len(lines) == 0 {
		lines = []string{fmt.Sprintf("There are no plugins. Add one with `%s install`.", s.Parent().CommandPath())}
	}
	table := tabwriter.NewWriter(s.OutOrStdout(), 0, 0, 2, ' ', 0)
	if _, err := fmt.Fprintln(table, md.Visible(strings.Join(append(lines, inventory.Problems...), "\n"))); err != nil {
		return err
	}
	return table.Flush()
}
