// Package ohmo is the command line of the ohmo program.
package ohmo

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/cmd/internal/auth"
	"github.com/ohmo-dev/ohmo/cmd/internal/mcp"
	"github.com/ohmo-dev/ohmo/cmd/internal/plugin"
	"github.com/ohmo-dev/ohmo/gateway/cli"
	"github.com/ohmo-dev/ohmo/internal/suggest"
	"github.com/ohmo-dev/ohmo/internal/version"
	"github.com/ohmo-dev/ohmo/workspace"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

// Main runs the command in os.Args and returns its exit code.
func Main() int {
	cmd, err := newRoot().ExecuteC()
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "ohmo:", err)
	if errors.As(err, new(failure)) {
		return exitFailure
	}
	fmt.Fprintf(os.Stderr, "Run `%s --help` for usage.\n", cmd.CommandPath())
	return exitUsage
}

// failure is an error from a command that was used correctly.
type failure struct{ error }

// misuse is a usage error that only the command itself can find.
type misuse struct{ error }

// app is what the commands share.
type app struct {
	workspaceFlag, cwdFlag string
	gateway                cli.Commands
}

func newRoot() *cobra.Command {
	a := &app{}
	a.gateway = cli.New(a.locate)
	root := &cobra.Command{
		Use:           "ohmo",
		Short:         "A personal agent that lives in your chat apps and asks before it acts",
		Example:       "  ohmo init           set up a model and a chat app\n  ohmo gateway start  answer in your chats",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	// Cobra's own flag needs a template to print this, and templates keep the
	// linker from dropping unused methods.
	showVersion := root.Flags().BoolP("version", "v", false, "print the version")
	conversation := a.addConversation(root)
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		if !*showVersion {
			return conversation.run(cmd)
		}
		_, err := fmt.Fprintln(cmd.OutOrStdout(), "ohmo", version.Number)
		return err
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.workspaceFlag, "workspace", "", "the workspace `folder` (default $OHMO_WORKSPACE, else ~/.ohmo)")
	flags.StringVar(&a.cwdFlag, "cwd", "", "the `folder` that the agent works in, instead of working_dir")
	_ = errors.Join(root.MarkPersistentFlagDirname("workspace"), root.MarkPersistentFlagDirname("cwd")) // Both exist.
	root.AddCommand(
		a.initCommand(), a.configCommand(), a.authCommand(), a.gateway.Gateway, a.gateway.Doctor, a.gateway.People, a.gateway.Usage, a.gateway.Cron, a.gateway.Autopilot, a.gateway.Import, a.gateway.Memory,
		a.personaCommand("soul", "how the agent behaves"), a.personaCommand("user", "what the agent knows about you"),
	)
	root.AddCommand(mcp.New(func() (string, error) {
		w, _, err := a.locate()
		return w.Dir, err
	}))
	root.AddCommand(plugin.New(func() (string, string, error) {
		w, dir, err := a.locate()
		return w.Dir, dir, err
	}))
	root.InitDefaultCompletionCmd()
	classifyErrors(root)
	return root
}

// authCommand keeps provider_profile, which beats active_profile, in step with a switch.
func (a *app) authCommand() *cobra.Command {
	return auth.New(&auth.Pin{
		Get: func() (string, error) {
			w, _, err := a.locate()
			if err != nil {
				return "", err
			}
			if config, err := w.Config(); err == nil {
				return config.ProviderProfile, nil
			}
			return w.Get("provider_profile")
		},
		Set: func(cmd *cobra.Command, profile string) error { return a.set(cmd, "provider_profile", profile) },
	})
}

// classifyErrors marks what commands return as failures, so that the rest,
// which is cobra's, counts as misuse. It also makes an unknown subcommand an
// error, where cobra would print the help and succeed.
func classifyErrors(cmd *cobra.Command) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			err := run(cmd, args)
			if err == nil || errors.As(err, new(misuse)) {
				return err
			}
			return failure{err}
		}
	} else {
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	if cmd.HasSubCommands() {
		cmd.Args = noUnknownSubcommand
	}
	for _, child := range cmd.Commands() {
		classifyErrors(child)
	}
}

func noUnknownSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, child := range cmd.Commands() {
		if child.IsAvailableCommand() {
			names = append(names, child.Name())
		}
	}
	if meant, ok := suggest.Nearest(args[0], names); ok {
		return fmt.Errorf("unknown command %q; did you mean %q?", args[0], meant)
	}
	return fmt.Errorf("unknown command %q; choose from %s", args[0], strings.Join(names, ", "))
}

func (a *app) locate() (w workspace.Workspace, workingDir string, err error) {
	if w, err = workspace.Locate(a.workspaceFlag); err != nil || a.cwdFlag == "" {
		return w, "", err
	}
	// A shell leaves the tilde in --cwd=~/src alone.
	workingDir = a.cwdFlag
	if rest, ok := strings.CutPrefix(workingDir+"/", "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return w, "", err
		}
		workingDir = filepath.Join(home, rest)
	}
	if info, err := os.Stat(workingDir); err != nil || !info.IsDir() {
		return w, "", fmt.Errorf("--cwd: there is no folder %s", workingDir)
	}
	workingDir, err = filepath.Abs(workingDir)
	return w, workingDir, err
}

// initialised returns the workspace, with what it lacked created.
func (a *app) initialised() (workspace.Workspace, error) {
	w, _, err := a.locate()
	if err == nil {
		_, err = w.Init()
	}
	return w, err
}
