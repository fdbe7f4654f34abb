// Package self has the tools with which an agent reads its own manual, and changes its own settings.
package self

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/suggest"
)

const configDoc = `Show your settings, with secrets masked, or change one with the user's consent. The manual has the keys. ` +
	`To add an MCP server, set mcp_servers.NAME to {"command": …, "args": […]} or {"url": …}. The value null unsets a key.`

// File is a file of settings.
type File struct {
	Name string
	// Keys has every dotted key, with NAME for a part that the user chooses.
	Keys func() []string
	// Get returns a value as it is written, with secrets masked, or a [jsonfile.UnknownKeyError].
	Get func(key string) (string, error)
	// Check returns why Set would refuse some keys' values.
	Check func(values map[string]string) error
	// Set saves a value, and says when it applies.
	Set func(key, value string) (string, error)
}

// SettingsFile is settings.json.
func SettingsFile(store settings.Store) File {
	return File{Name: "settings.json", Keys: settings.Keys, Get: store.Get, Check: store.Check, Set: func(key, value string) (string, error) {
		return "It applies from the next turn on.", store.Set(map[string]string{key: value})
	}}
}

type configArgs struct {
	Action string `json:"action,omitempty" jsonschema:"show (default) or set"`
	Key    string `json:"key,omitempty" jsonschema:"dotted, such as heartbeat.every"`
	Value  string `json:"value,omitempty"`
}

type files []File

// Config returns the tool that reads and changes some files. A key that two of them have is the first one's.
func Config(of ...File) tool.Tool {
	return tool.New("config", configDoc, func(ctx context.Context, _ tool.Env, a configArgs) (tool.Action, error) {
		l := lang.From(ctx)
		switch {
		case (a.Action == "" || a.Action == "show") && a.Value == "":
			return tool.Action{Summary: l.T("Reading the settings"), ReadOnly: true, Run: func(context.Context) (string, error) { return files(of).show(a.Key) }}, nil
		case a.Action != "set" || a.Key == "":
			return tool.Action{}, errors.New(`invalid arguments: "action" is show, or set with a "key" and a "value"`)
		}
		return files(of).prepareSet(l, a.Key, a.Value)
	})
}

func (all files) find(key string) (File, string, error) {
	var keys []string
	for _, f := range all {
		if value, err := f.Get(key); !errors.As(err, new(jsonfile.UnknownKeyError)) {
			return f, cmp.Or(value, "(unset)"), err
		}
		keys = append(keys, f.Keys()...)
	}
	if nearest, ok := suggest.Nearest(key, keys); ok {
		return File{}, "", fmt.Errorf("there is no key %q; did you mean %s?", clip.Line(key, 100), nearest)
	}
	return File{}, "", fmt.Errorf("there is no key %q; the manual's page reference/configuration lists them", clip.Line(key, 100))
}

func (all files) show(key string) (string, error) {
	if key != "" {
		_, value, err := all.find(key)
		return value, err
	}
	var lines []string
	for _, f := range all {
		lines = append(lines, "# "+f.Name)
		var seen []string
		for _, key := range f.Keys() {
			if top, _, _ := strings.Cut(key, "."); !slices.Contains(seen, top) {
				value, err := f.Get(top)
				if err != nil {
					return "", err
				}
				seen, lines = append(seen, top), append(lines, top+": "+cmp.Or(value, "(unset)"))
			}
		}
	}
	return strings.Join(lines, "\n"), nil
}

func (all files) prepareSet(l lang.Lang, key, value string) (tool.Action, error) {
	file, before, err := all.find(key)
	if err != nil {
		return tool.Action{}, err
	}
	action := tool.Action{Summary: l.T("Changing the setting %s", clip.Line(key, 60)), Heading: l.T("Change this setting?")}
	if action.Proposal, err = judge(l, key, before, value); err != nil {
		return tool.Action{}, err
	}
	if err := file.Check(map[string]string{key: value}); err != nil {
		return tool.Action{}, err
	}
	action.Run = func(context.Context) (string, error) {
		when, err := file.Set(key, value)
		if err != nil {
			return "", err
		}
		return "Saved in " + file.Name + ". " + when, nil
	}
	return action, nil
}
