package builtin

import (
	"context"
	_ "embed"
	"encoding/json"
	"time"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

//go:embed glob.md
var globDoc string

const globTimeout = 20 * time.Second

type globArgs struct {
	Pattern string `json:"pattern" jsonschema:"such as * or src/**/*.{js,ts}"`
	Root    string `json:"root,omitempty"`
	Limit   *int   `json:"limit,omitempty" jsonschema:"1 to 5000; default 200"`
}

func prepareGlob(ctx context.Context, env tool.Env, a globArgs) (tool.Action, error) {
	if a.Pattern == "" {
		return tool.Action{}, emptyField("pattern")
	}
	limit := valueOr(a.Limit, 200)
	if err := checkRange("limit", limit, 5000); err != nil {
		return tool.Action{}, err
	}
	prepared, err := newSearch(env, a.Root, a.Pattern, limit, globTimeout)
	if err != nil {
		return tool.Action{}, err
	}
	return tool.Action{
		Summary: lang.From(ctx).T("Looking for %s", clip.Line(a.Pattern, summaryLength)), ReadOnly: true,
		Run: func(ctx context.Context) (string, error) {
			s := prepared
			return s.run(ctx, func(_ context.Context, shown, _ string, isDir bool) {
				if isDir {
					shown += "/"
				}
				s.add(shown)
			})
		},
	}, nil
}

// pathAlias accepts "path" for a missing "pattern", as OpenHarness does, without
// declaring it.
type pathAlias struct{ tool.Tool }

func (t pathAlias) Prepare(ctx context.Context, env tool.Env, args json.RawMessage) (tool.Action, error) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(args, &fields) == nil && fields["path"] != nil && fields["pattern"] == nil {
		fields["pattern"] = fields["path"]
		delete(fields, "path")
		var err error
		if args, err = json.Marshal(fields); err != nil {
			return tool.Action{}, err
		}
	}
	return t.Tool.Prepare(ctx, env, args)
}
