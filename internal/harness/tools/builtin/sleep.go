package builtin

import (
	"context"
	_ "embed"
	"fmt"
	"time"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

//go:embed sleep.md
var sleepDoc string

type sleepArgs struct {
	Seconds *float64 `json:"seconds,omitempty" jsonschema:"0 to 30; default 1"`
}

func prepareSleep(ctx context.Context, _ tool.Env, a sleepArgs) (tool.Action, error) {
	seconds := valueOr(a.Seconds, 1)
	if err := checkBetween("seconds", seconds, 0, 30); err != nil {
		return tool.Action{}, err
	}
	return tool.Action{
		Summary: lang.From(ctx).T("Waiting for %g s", seconds), ReadOnly: true,
		Run: func(ctx context.Context) (string, error) {
			select {
			case <-time.After(time.Duration(seconds * float64(time.Second))):
				return fmt.Sprintf("Waited for %g s.", seconds), nil
			case <-ctx.Done():
				return "", ctx.Err()
			}
		},
	}, nil
}
