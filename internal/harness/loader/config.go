package loader

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

type configArgs struct {
	Action string `json:"action,omitempty" jsonschema:"show (default) or set"`
	Key    string `json:"key,omitempty" jsonschema:"dotted, such as permission.mode"`
	Value  string `json:"value,omitempty"`
}

// configTool reads and changes settings.json.
func configTool(store settings.Store) tool.Tool {
	return tool.New("config", "Show the settings, with secrets masked, or change one.", func(ctx context.Context, _ tool.Env, a configArgs) (tool.Action, error) {
		return prepareConfig(lang.From(ctx), store, a)
	})
}

func prepareConfig(l lang.Lang, store settings.Store, a configArgs) (tool.Action, error) {
	switch {
	case (a.Action == "" || a.Action == "show") && a.Value == "":
		return tool.Action{Summary: l.T("Reading the settings"), ReadOnly: true, Run: func(context.Context) (string, error) { return showSettings(store, a.Key) }}, nil
	case a.Action != "set" || a.Key == "":
		return tool.Action{}, errors.New(`invalid arguments: "action" is show, or set with a "key" and a "value"`)
	}
	if _, err := store.Get(a.Key); err != nil {
		return tool.Action{}, err
	}
	proposal := l.T("Set %s to this in settings.json:", a.Key) + "\n" + a.Value
	return tool.Action{Summary: l.T("Changing the setting %s", clip.Line(a.Key, 60)), Proposal: proposal, Run: func(context.Context) (string, error) {
		if err := store.Set(map[string]string{a.Key: a.Value}); err != nil {
			return "", err
		}
		return "Saved. It applies from the next turn on.", nil
	}}, nil
}

func showSettings(store settings.Store, key string) (string, error) {
	if key != "" {
		value, err := store.Get(key)
		return cmp.Or(value, "(unset)"), err
	}
	var lines []string
	for _, top := range settings.TopKeys() {
		value, err := store.Get(top)
		if err != nil {
			return "", err
		}
		lines = append(lines, top+": "+cmp.Or(value, "(unset)"))
	}
	return strings.Join(lines, "\n"), nil
}
