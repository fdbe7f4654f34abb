// Package ohmo is the command line of the ohmo program.
package ohmo

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/cmd/internal/cli/accountcmd"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/auth"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/cmdline"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/mcpcmd"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/plugin"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/profiles"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/secretcmd"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/skillcmd"
	"github.com/ohmo-dev/ohmo/cmd/internal/ohmo/mcpserve"
	"github.com/ohmo-dev/ohmo/gateway/cli"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/files/envfile"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/version"
)

// Main runs the command in os.Args and returns its exit code.
func Main() int { return cmdline.Run(Root()) }

// app is what the commands share.
type app struct {
	workspaceFlag, cwdFlag string
	gateway                cli.Commands
}

// Root returns the program's commands.
func Root() *cobra.Command {
	a := &app{}
	a.gateway = cli.New(a.folders)
	root := &cobra.Command{
		Use:     "ohmo",
		Short:   "A personal agent that lives in your chat apps and asks before it acts",
		Example: "  ohmo init           set up a model and a chat app\n  ohmo gateway start  answer in your chats",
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
		a.initCommand(), a.configCommand(), auth.New(a.pin()), profiles.New(a.pin()),
		a.personaCommand("soul", "how the agent behaves"), a.personaCommand("user", "what the agent knows about you"),
	)
	mcp := mcpcmd.New(a.workspaceDir)
	mcp.AddCommand(mcpserve.New(a.gateway.API))
	root.AddCommand(mcp)
	root.AddCommand(plugin.New(a.folders), skillcmd.New(a.workspaceDir))
	secretsDir := func() (string, error) {
		w, _, err := a.locate()
		return w.SecretsDir(), err
	}
	root.AddCommand(secretcmd.New("ohmo", secretsDir))
	root.AddCommand(accountcmd.New(accountcmd.Program{Name: "ohmo", Dir: secretsDir, Holder: a.gateway.Holder})...)
	root.AddCommand(a.gateway.All...)
	a.addDryRun(root)
	return root
}

// pin lets `auth switch` update provider_profile too, which would otherwise override the new active_profile.
func (a *app) pin() *auth.Pin {
	return &auth.Pin{
		Workspace: a.workspaceDir,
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
	}
}

func (a *app) locate() (w config.Workspace, workingDir string, err error) {
	if w, err = config.Locate(a.workspaceFlag); err != nil {
		return w, "", err
	}
	_ = envfile.Load(w.EnvPath()) // A gateway must stay stoppable. Starting one and `doctor` report the fault.
	if a.cwdFlag == "" {
		return w, "", nil
	}
	// A shell leaves the tilde in --cwd=~/src alone.
	if workingDir, err = paths.ExpandHome(a.cwdFlag); err != nil {
		return w, "", err
	}
	if !paths.IsDir(workingDir) {
		return w, "", fmt.Errorf("--cwd: there is no folder %s", workingDir)
	}
	workingDir, err = filepath.Abs(workingDir)
	return w, workingDir, err
}

func (a *app) workspaceDir() (string, error) {
	w, _, err := a.locate()
	return w.Dir, err
}

func (a *app) folders() (workspaceDir, workingDir string, err error) {
	w, workingDir, err := a.locate()
	return w.Dir, workingDir, err
}

// initialised returns the workspace, with what it lacked created.
func (a *app) initialised() (config.Workspace, error) {
	w, _, err := a.locate()
	if err == nil {
		_, err = w.Init()
	}
	return w, err
}
