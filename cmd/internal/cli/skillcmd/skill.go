// Package skillcmd is the skill command.
package skillcmd

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"charm.land/huh/v2"
	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/cmd/internal/cli/cmdline"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/form"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skillstore"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// session is one run of a command.
type session struct {
	*cobra.Command
	store     skillstore.Store
	yes, show bool
	ref       string
}

// New returns the command. locate returns the folder that holds skills/.
func New(locate func() (string, error)) *cobra.Command {
	root, s := &cobra.Command{Use: "skill", Short: "Install and manage skills"}, &session{}
	add := func(use, short string, args cobra.PositionalArgs, run func(args []string) error) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := locate()
			if err != nil {
				return err
			}
			s.Command, s.store = cmd, skillstore.Store{Dir: filepath.Join(dir, "skills"), Environ: os.Environ()}
			return run(args)
		}}
		root.AddCommand(cmd)
		return cmd
	}
	add("list", "List the installed skills, with their sources and what they lack", cobra.NoArgs, s.list)
	install := add("install FOLDER|ARCHIVE|URL[#NAME,…]", "Show what a source's skills hold and need, and install them", cobra.ExactArgs(1), s.install)
	update := add("update [NAME...]", "Show what has changed at the skills' sources, and install that", cobra.ArbitraryArgs, s.update)
	add("remove NAME...", "Remove skills", cobra.MinimumNArgs(1), s.remove)
	install.Flags().StringVar(&s.ref, "ref", "", "the `branch`, tag or commit (default: the repository's own branch)")
	for _, cmd := range []*cobra.Command{install, update} {
		cmd.Flags().BoolVarP(&s.yes, "yes", "y", false, "do not ask")
		cmd.Flags().BoolVar(&s.show, "show", false, "print each SKILL.md too, and install nothing")
	}
	return root
}

func (s *session) say(text string) error {
	_, err := fmt.Fprintln(s.OutOrStdout(), md.Visible(text))
	return err
}

func (s *session) install(args []string) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	home, _ := os.UserHomeDir() // Without one, "~" is a name like any other.
	r := skillstore.ParseRequest(args[0], func(path string) string { return paths.Absolute(path, dir, home) })
	r.Ref = cmp.Or(s.ref, r.Ref)
	return s.take(r)
}

// update goes on past a source that fails.
func (s *session) update(names []string) error {
	requests, err := s.store.Updates(names...)
	if err == nil && len(requests) == 0 {
		return s.say("No skill was installed from anywhere, so there is nothing to update.")
	}
	for _, r := range requests {
		failure := s.take(r)
		if err = errors.Join(err, failure); errors.Is(failure, huh.ErrUserAborted) || s.Context().Err() != nil {
			break
		}
	}
	return err
}

func (s *session) take(r skillstore.Request) error {
	b, err := s.store.Inspect(s.Context(), r)
	if err != nil {
		return err
	}
	count, agreed := len(b.Pending()), s.yes
	if err := s.say(b.Describe(lang.English, s.show) + "\n"); err != nil || count == 0 || s.show {
		return err
	}
	if !agreed && !cmdline.HasTerminal() {
		return errors.New("nothing was installed, since there is no terminal to ask on; add --yes to agree")
	}
	if !agreed {
		if err := form.Ask(s.Context(), huh.NewConfirm().Title(fmt.Sprintf("Install these skills (%d)?", count)).Value(&agreed)); err != nil {
			return err
		}
	}
	if !agreed {
		return s.say("Nothing was installed.")
	}
	done, err := s.store.Install(s.Context(), b)
	if err != nil {
		return err
	}
	return s.say(done.InWords(lang.English, false))
}

func (s *session) remove(names []string) error {
	for _, name := range names {
		if _, err := s.store.Locate(name); err != nil {
			return err
		}
	}
	for _, name := range names {
		done, err := s.store.Remove(s.Context(), name)
		if err == nil {
			err = s.say(done.InWords(lang.English, true))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) list([]string) error {
	all, problems := s.store.List()
	var lines []string
	for _, skill := range all {
		from := "by hand"
		if skill.Origin != nil {
			from = skill.Origin.InWords()
		}
		lines = append(lines, strings.Join([]string{skill.Name, cmp.Or(skill.Unmet.InWords(lang.English), "ready"), from, clip.Line(skill.Description, 60)}, "\t"))
	}
	if len(lines) == 0 {
		lines = []string{fmt.Sprintf("There are no skills in %s. Add one with `%s install`.", s.store.Dir, s.Parent().CommandPath())}
	}
	table := tabwriter.NewWriter(s.OutOrStdout(), 0, 0, 2, ' ', 0)
	if _, err := fmt.Fprintln(table, md.Visible(strings.Join(append(lines, problems...), "\n"))); err != nil {
		return err
	}
	return table.Flush()
}
