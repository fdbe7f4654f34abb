// Package wizard asks for what ohmo needs, and checks each answer with its service.
package wizard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"charm.land/huh/v2"

	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/configure"
	"github.com/ohmo-dev/ohmo/internal/harness/accounts/setup"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// Options is what the wizard works on.
type Options struct {
	Workspace config.Workspace
	Out       io.Writer
	// Running and Restart are about the workspace's gateway.
	Running func(context.Context) bool
	Restart func(context.Context, io.Writer) error
}

type wizard struct {
	Options
	settings *settings.Settings
	config   *config.Config
	// channels holds the credentials as they are typed.
	channels config.Channels
	// hasRun means that a gateway may already have an owner, and messages waiting.
	hasRun  bool
	secrets redact.Secrets
	// draft is the last endpoint that was checked, to start from when it is entered again.
	draft *settings.Endpoint
	// profile is the one to offer first, where there is no workspace.
	profile string

	// What to save: a profile, if one was chosen, keys of gateway.json, and accounts.
	endpoint *settings.Endpoint
	changes  configure.Changes
	accounts []*setup.Entered
}

// Run asks its questions on the terminal. Nothing is saved before the last of them.
func Run(ctx context.Context, options Options) error {
	w := &wizard{Options: options, changes: configure.Changes{}}
	var err error
	if w.channels, err = w.Workspace.Channels(); err != nil {
		return err
	}
	if w.config, err = w.Workspace.Config(); err != nil {
		// It can only lack a credential, which may be about to be given.
		w.config = &config.Config{SendProgress: true, SendToolHints: true}
	}
	_, err = os.Stat(w.Workspace.DatabasePath())
	w.hasRun = err == nil || w.config.DatabaseURL != ""
	if w.settings, err = settings.LoadFor(w.Workspace.Dir); err != nil {
		return err
	}
	w.secrets.Add(w.settings.Secrets()...)
	for _, step := range []func(context.Context) error{w.askModel, w.askChannels, w.askProgress, w.askAccounts, w.askSandbox} {
		if err := step(ctx); errors.Is(err, huh.ErrUserAborted) {
			return errors.New("cancelled; nothing was saved")
		} else if err != nil {
			return err
		}
	}
	if w.endpoint != nil {
		if err := w.settings.Save(*w.endpoint); err != nil {
			return err
		}
	}
	if err := errors.Join(w.Workspace.Set(w.changes), w.saveAccounts()); err != nil {
		return err
	}
	w.say("Saved.")
	return w.offerRestart(ctx)
}

func (w *wizard) askProgress(ctx context.Context) error {
	for _, q := range []struct {
		key, title string
		current    bool
	}{
		{"send_progress", "Show replies as they are written?", w.config.SendProgress},
		{"send_tool_hints", "Show which tools ohmo is using?", w.config.SendToolHints},
	} {
		answer, err := confirm(ctx, q.title, q.current)
		if err != nil {
			return err
		}
		if answer != q.current {
			w.changes[q.key] = strconv.FormatBool(answer)
		}
	}
	return nil
}

func (w *wizard) offerRestart(ctx context.Context) error {
	if !w.Running(ctx) {
		w.say("Start ohmo with `ohmo gateway start`.")
		return nil
	}
	if yes, err := confirm(ctx, "Restart the gateway now?", true); yes && err == nil {
		return w.Restart(ctx, w.Out)
	}
	w.say("Run `ohmo gateway restart` to apply the changes.")
	return nil
}

func (w *wizard) say(format string, args ...any) {
	fmt.Fprintln(w.Out, w.secrets.Remove(fmt.Sprintf(format, args...)))
}
