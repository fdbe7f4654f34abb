package builtin

import (
	"context"
	_ "embed"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

//go:embed brief.md
var briefDoc string

type briefArgs struct {
	Text     string `json:"text"`
	MaxChars *int   `json:"max_chars,omitempty" jsonschema:"20 to 2000; default 200"`
}

func prepareBrief(ctx context.Context, _ tool.Env, a briefArgs) (tool.Action, error) {
	limit := valueOr(a.MaxChars, 200)
	if err := checkBetween("max_chars", limit, 20, 2000); err != nil {
		return tool.Action{}, err
	}
	return tool.Action{
		Summary: lang.From(ctx).T("Shortening a text"), ReadOnly: true,
		Run: func(context.Context) (string, error) {
			text, cut := firstChars(strings.TrimSpace(a.Text), limit)
			if cut {
				text, _ = firstChars(text, limit-1)
				text = strings.TrimSpace(text) + "…"
			}
			return text, nil
		},
	}, nil
}

func firstChars(text string, n int) (start string, cut bool) {
	for at := range text {
		if n--; n < 0 {
			return text[:at], true
		}
	}
	return text, false
}
