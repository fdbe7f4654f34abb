package oh

import (
	"context"
	"errors"

	"github.com/ohmo-dev/ohmo/cmd/internal/session"
)

func themes() []string { return []string{"default", "dark", "light"} }

func interact(context.Context, *session.Rig, session.Options, bool) error {
	return errors.New("this build has no terminal UI; use -p PROMPT")
}
