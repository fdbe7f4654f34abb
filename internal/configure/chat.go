package configure

import (
	"cmp"
	"encoding/json"
	"log/slog"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/connect"
)

// Changes holds keys of gateway.json that are yet to be saved, as [config.Workspace.Set] takes them.
type Changes map[string]string

// Title is a platform's name in a list of those to set up.
func Title(p channels.Platform) string { return cmp.Or(p.Setup.Title, p.Title) }

// Key returns the dotted form of one of a platform's keys.
func Key(p channels.Platform, key string) string { return "channel_configs." + p.Name + "." + key }

// Bot returns the channel that settings give, to be checked.
func Bot(w config.Workspace, p channels.Platform, settings channels.Settings) connect.Bot {
	return connect.One(w, p.Name, settings, slog.New(slog.DiscardHandler))
}

// Fill copies the answers to a platform's questions into its settings.
func (c Changes) Fill(p channels.Platform, settings channels.Settings) error {
	answers := map[string]string{}
	for _, q := range p.Setup.Questions {
		if answer, ok := c[Key(p, q.Key)]; ok {
			answers[q.Key] = answer
		}
	}
	encoded, _ := json.Marshal(answers) // A map of strings cannot fail.
	return json.Unmarshal(encoded, settings)
}

// Enable switches a platform on, beside those that are enabled.
func (c Changes) Enable(w config.Workspace, p channels.Platform, enabled []string) error {
	if flag, _ := w.Get(Key(p, "enabled")); flag != "" {
		c[Key(p, "enabled")] = "true"
	}
	if slices.Contains(enabled, p.Name) {
		return nil
	}
	return c.AddTo(w, "enabled_channels", append(slices.Clone(enabled), p.Name)...)
}

// AddTo adds entries to a list, unless they are in it.
func (c Changes) AddTo(w config.Workspace, key string, entries ...string) error {
	list, err := c.List(w, key)
	for _, entry := range entries {
		if !slices.ContainsFunc(list, func(listed string) bool { return strings.EqualFold(listed, entry) }) {
			list = append(list, entry)
		}
	}
	c[key] = strings.Join(list, ",")
	return err
}

// List returns a list as it is written, so that a ${VAR} in it survives.
func (c Changes) List(w config.Workspace, key string) ([]string, error) {
	if changed, ok := c[key]; ok {
		return strings.FieldsFunc(changed, func(r rune) bool { return r == ',' || r == ' ' }), nil
	}
	written, err := w.Get(key)
	if err != nil || written == "" {
		return nil, err
	}
	var elements []json.RawMessage
	if !strings.HasPrefix(written, "[") {
		return []string{written}, nil
	}
	if err := json.Unmarshal([]byte(written), &elements); err != nil {
		return nil, err
	}
	entries := make([]string, len(elements))
	for i, element := range elements {
		if json.Unmarshal(element, &entries[i]) != nil {
			entries[i] = string(element) // It is a number.
		}
	}
	return entries, nil
}
