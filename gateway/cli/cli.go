// Package cli holds the commands that need the gateway's internals.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/control"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/files/envfile"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// Commands is the gateway's part of the command line.
type Commands struct {
	// All belong directly under the root command.
	All []*cobra.Command
	// Running reports whether the workspace's gateway answers.
	Running func(context.Context) bool
	// Connect returns the way to the running gateway's API. If none runs, it starts
	// one in this process for this terminal alone, which stop ends.
	Connect func(context.Context) (api http.RoundTripper, stop func() error, err error)
	// API returns the way to the API of whichever gateway runs in the workspace, at each request.
	API func() (http.RoundTripper, error)
	// DryRun reports what the owner's conversation would be given. It opens no database.
	DryRun func(ctx context.Context, out io.Writer, prompt, format string) error
	// Slash describes the commands of chat, for the manual.
	Slash func() []slash.Command
	// Holder returns the name in the vault of the person with an account or an id.
	Holder func(ctx context.Context, who string) (string, error)
	// Restart does what `gateway restart` does.
	Restart func(context.Context, io.Writer) error
}

// New returns the commands. folders gives the values of the root command's
// --workspace and --cwd flags as full paths, the latter perhaps empty. The commands start
// this same program with those flags.
func New(folders func() (workspaceDir, workingDir string, err error)) Commands {
	do := func(ctx context.Context, out io.Writer, action action) error {
		dir, workingDir, err := folders()
		if err != nil {
			return err
		}
		in := newInvocation(config.Workspace{Dir: dir}, workingDir, out)
		if err := action(in, ctx); err != nil {
			return errors.New(in.secrets.Remove(err.Error()))
		}
		return nil
	}
	run := func(action action) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, args []string) error {
			return do(cmd.Context(), cmd.OutOrStdout(), func(in *invocation, ctx context.Context) error {
				in.args = args
				return action(in, ctx)
			})
		}
	}
	command := runner(run).command
	helper := command(restartHelper, "", (*invocation).stopAndStart)
	helper.Hidden = true
	gateway := &cobra.Command{Use: "gateway", Short: "Run the gateway, which answers in your chats"}
	gateway.AddCommand(
		command("run", "Run the gateway in this terminal", (*invocation).run),
		command("start", "Start the gateway in the background, and wait until it is ready", (*invocation).start),
		command("stop", "Stop the gateway; unfinished work resumes at the next start", (*invocation).stop),
		command("restart", "Stop the gateway and start it again", (*invocation).restart),
		command("status", "Print the gateway's state as JSON", (*invocation).status),
		logsCommand(run),
		command("health", "Exit with 0 if the gateway is ready, and else say why it is not", (*invocation).health),
		command("install", "Have systemd or launchd keep the gateway running", (*invocation).install),
		command("uninstall", "Stop the gateway, and remove its service", (*invocation).uninstall),
		helper,
	)
	addModelFlags(gateway)
	return Commands{
		All: []*cobra.Command{
			gateway, command("doctor", "Check the set-up, and name each problem and its fix", (*invocation).doctor),
			peopleCommand(run), usageCommand(run), cronCommand(run), autopilotCommand(run), importCommand(run), memoryCommand(run),
			webCommand(run), tokenCommand(run), backupCommand(run), restoreCommand(run), databaseCommand(run), auditCommand(run),
		},
		Slash: chatCommands,
		Running: func(ctx context.Context) bool {
			dir, _, err := folders()
			if err != nil {
				return false
			}
			status, _ := control.Find(ctx, config.Workspace{Dir: dir})
			return status.Running
		},
		API: func() (http.RoundTripper, error) {
			dir, _, err := folders()
			return control.Client(config.Workspace{Dir: dir}), err
		},
		Connect: func(ctx context.Context) (http.RoundTripper, func() error, error) {
			dir, workingDir, err := folders()
			if err != nil {
				return nil, nil, err
			}
			return connectAPI(ctx, config.Workspace{Dir: dir}, workingDir)
		},
		DryRun: func(ctx context.Context, out io.Writer, prompt, format string) error {
			return do(ctx, out, func(in *invocation, ctx context.Context) error { return in.dryRun(ctx, prompt, format) })
		},
		Holder: func(ctx context.Context, who string) (holder string, _ error) {
			err := do(ctx, io.Discard, func(in *invocation, ctx context.Context) (err error) {
				holder, err = in.holderOf(ctx, who)
				return err
			})
			return holder, err
		},
		Restart: func(ctx context.Context, out io.Writer) error { return do(ctx, out, (*invocation).restart) },
	}
}

// action is what a command does.
type action = func(*invocation, context.Context) error

// runner makes an action the RunE of a command.
type runner func(action) func(*cobra.Command, []string) error

// command returns one that takes no arguments.
func (run runner) command(name, short string, do action) *cobra.Command {
	return &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: run(do)}
}

// invocation is one use of a command. A broken file does not end it, because a
// gateway must be stoppable whatever its files have become.
type invocation struct {
	workspace  config.Workspace
	workingDir string
	args       []string
	// out masks secrets in each write.
	out     io.Writer
	secrets redact.Secrets

	config      *config.Config
	configErr   error
	settings    *settings.Settings
	settingsErr error
}

func newInvocation(w config.Workspace, workingDir string, out io.Writer) *invocation {
	in := &invocation{workspace: w, workingDir: workingDir}
	in.out = in.secrets.Writer(out)
	envErr := envfile.Load(w.EnvPath())
	in.secrets.Add(redact.InEnviron(os.Environ())...)
	if in.config, in.configErr = w.Config(); in.configErr == nil {
		in.secrets.Add(in.config.Secrets()...)
	}
	if envErr != nil {
		in.config, in.configErr = nil, envErr
	}
	if in.settings, in.settingsErr = settings.LoadFor(w.Dir); in.settingsErr == nil {
		in.secrets.Add(in.settings.Secrets()...)
	}
	return in
}

func (in *invocation) say(format string, args ...any) { fmt.Fprintf(in.out, format+"\n", args...) }
