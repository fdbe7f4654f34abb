package wizard

import (
	"context"
	"errors"
	"io"

	"charm.land/huh/v2"

	"github.com/ohmo-dev/ohmo/internal/configure"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

// Model asks only for the model, and makes its profile the active one. profile,
// if set, is offered first.
func Model(ctx context.Context, s *settings.Settings, out io.Writer, profile string) error {
	w := &wizard{Options: Options{Out: out}, settings: s, profile: profile, changes: configure.Changes{}}
	w.secrets.Add(s.Secrets()...)
	err := w.askModel(ctx)
	if errors.Is(err, huh.ErrUserAborted) {
		return errors.New("cancelled; nothing was saved")
	}
	if err != nil || w.endpoint == nil {
		return err
	}
	if err := s.Save(*w.endpoint); err != nil {
		return err
	}
	if err := s.Store().Set(map[string]string{"active_profile": w.endpoint.Profile}); err != nil {
		return err
	}
	w.say("Saved.")
	return nil
}
