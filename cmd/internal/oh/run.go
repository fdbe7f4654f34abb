package oh

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/ohmo-dev/ohmo/cmd/internal/cli/cmdline"
	"github.com/ohmo-dev/ohmo/cmd/internal/oh/session"
	"github.com/ohmo-dev/ohmo/cmd/internal/tui"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/harness/dryrun"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/version"
)

func (a *app) run(cmd *cobra.Command, _ []string) error {
	printing, resuming := cmd.Flags().Changed("print"), cmd.Flags().Changed("resume")
	switch {
	case a.version:
		_, err := fmt.Println("openharness", version.Number)
		return err
	case a.backendOnly || a.asWorker:
		return cmdline.Misuse(errors.New("--backend-only and --task-worker served the Python version's own processes; use -p with --output-format stream-json"))
	case a.dry && (a.continueLatest || resuming):
		return errors.New("--dry-run does not go with --continue or --resume")
	case printing && resuming && a.resume == "":
		return cmdline.Misuse(errors.New("with -p, --resume needs a session; `oh -p /resume` lists them"))
	case !printing && !a.dry && !cmdline.HasTerminal():
		return errors.New("there is no terminal; in a script, use -p PROMPT")
	}
	piped := ""
	if printing {
		var err error
		if piped, err = a.readInput(); err != nil {
			return err
		}
	}
	rt, err := a.newRuntime(printing)
	if err != nil {
		return err
	}
	defer rt.Close()
	if a.dry {
		return a.dryRun(cmd.Context(), rt)
	}
	options, err := a.sessionOptions(rt)
	if err != nil {
		return err
	}
	ctx, cancel := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer cancel()
	if printing {
		return a.print(ctx, rt, options, piped)
	}
	return interact(ctx, rt, options, resuming && a.resume == "")
}

// inputTimeout is the wait for a pipe to start. Some programs leave one open and never write.
const inputTimeout = 3 * time.Second

// readInput returns what is piped in beside the prompt, or takes that for the prompt.
func (a *app) readInput() (piped string, err error) {
	if !term.IsTerminal(int(os.Stdin.Fd())) && (a.prompt == "-" || a.prompt != "" && !a.dry) {
		first := make(chan []byte, 1)
		go func() {
			start := make([]byte, 1)
			n, _ := os.Stdin.Read(start) // An input that is closed, or cannot be read, is empty.
			first <- start[:n]
		}()
		var late <-chan time.Time
		if a.prompt != "-" {
			late = time.After(inputTimeout)
		}
		select {
		case <-late:
			fmt.Fprintln(os.Stderr, "Nothing came on standard input, so it is left out. Use </dev/null to skip this wait, or -p alone to wait for a slow pipe.")
		case data := <-first:
			if len(data) > 0 {
				if piped, err = cmdline.Input(io.MultiReader(bytes.NewReader(data), os.Stdin)); err != nil {
					return "", err
				}
			}
		}
	}
	if a.prompt == "-" {
		a.prompt, piped = piped, ""
	}
	if a.prompt = strings.TrimSpace(a.prompt); a.prompt == "" {
		return "", errors.New("-p needs a prompt, as its value or on standard input")
	}
	return piped, nil
}

func (a *app) newRuntime(printing bool) (rt *session.Runtime, err error) {
	c := a.config
	if c.Unattended = printing; a.skipPermissions {
		c.Mode = permission.FullAuto
	}
	for _, source := range a.overlays {
		if err := c.Overlay.AddSettings(source); err != nil {
			return nil, fmt.Errorf("--settings: %w", err)
		}
	}
	for _, source := range a.servers {
		if err := c.Overlay.AddMCPServers(source); err != nil {
			return nil, fmt.Errorf("--mcp-config: %w", err)
		}
	}
	if c.Dir, err = filepath.Abs(a.dir); err == nil {
		c.Dir, err = filepath.EvalSymlinks(c.Dir)
	}
	if info, statErr := os.Stat(c.Dir); err != nil || statErr != nil || !info.IsDir() {
		return nil, fmt.Errorf("--cwd: there is no folder %s", cmp.Or(a.dir, "."))
	}
	if a.dry {
		return session.NewRuntime(c)
	}
	if a.theme != "" {
		if err := saveTheme(a.theme); err != nil {
			return nil, err
		}
	}
	if c.Log, err = a.logger(printing); err != nil {
		return nil, err
	}
	return session.NewRuntime(c)
}

func saveTheme(name string) error {
	dir, err := settings.Dir()
	if err != nil {
		return err
	}
	if err := oneOf(tui.Themes(), func(string) error { return nil })(name); err != nil {
		return cmdline.Misuse(fmt.Errorf("--theme: %w", err))
	}
	return settings.Set(dir, map[string]string{"theme": name})
}

// logger returns nil unless a log is asked for. Its file stays open until the program ends.
func (a *app) logger(printing bool) (*slog.Logger, error) {
	level, name := slog.LevelDebug, strings.ToUpper(strings.TrimSpace(os.Getenv("OPENHARNESS_LOG_LEVEL")))
	if !a.debug && name == "" {
		return nil, nil
	}
	if !a.debug && level.UnmarshalText([]byte(strings.NewReplacer("WARNING", "WARN", "CRITICAL", "ERROR").Replace(name))) != nil {
		return nil, errors.New("OPENHARNESS_LOG_LEVEL must be debug, info, warning or error")
	}
	out, dir := os.Stderr, os.Getenv("OPENHARNESS_LOGS_DIR")
	if !printing {
		own, err := settings.Dir()
		if dir = cmp.Or(dir, filepath.Join(own, "logs")); err == nil {
			err = os.MkdirAll(dir, 0o700)
		}
		if err == nil {
			out, err = os.OpenFile(filepath.Join(dir, "oh.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		}
		if err != nil {
			return nil, err
		}
	}
	return slog.New(slog.NewTextHandler(a.config.Secrets.Writer(out), &slog.HandlerOptions{Level: level})), nil
}

func (a *app) sessionOptions(rt *session.Runtime) (o session.Options, err error) {
	o.Name, o.Themes = a.name, tui.Themes()
	var skipped []error
	if a.continueLatest {
		o.Resume, skipped, err = rt.Store.Latest()
	} else if a.resume != "" {
		o.Resume, err = rt.Store.Find(a.resume)
	}
	for _, problem := range skipped {
		fmt.Fprintln(os.Stderr, "Skipped:", problem)
	}
	return o, err
}

func (a *app) dryRun(ctx context.Context, rt *session.Runtime) (err error) {
	run := dryrun.Run{Loader: rt.Loader, Commands: session.Commands(), Prompt: a.prompt, Setup: "oh setup"}
	if run.Settings, err = rt.Settings(); err != nil {
		return err
	}
	if run.Agent, run.Toolset, err = rt.Agent(); err != nil {
		return err
	}
	run.Endpoint, run.NoModel = rt.Endpoint()
	return run.Examine(ctx).Write(os.Stdout, a.format, rt.Secrets.Remove)
}
