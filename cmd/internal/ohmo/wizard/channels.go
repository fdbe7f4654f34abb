package wizard

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"

	"charm.land/huh/v2"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/form"
	"github.com/ohmo-dev/ohmo/internal/connect"
	"github.com/ohmo-dev/ohmo/internal/platforms"
)

// askChannels sets up one chat app after another, for as long as the user likes.
func (w *wizard) askChannels(ctx context.Context) error {
	const done = -1
	for round := 0; ; round++ {
		choice := 0
		var options []huh.Option[int]
		for i, p := range platforms.BuiltIn {
			label := titleOf(p)
			if w.channels.Credential(p.Name) != "" {
				label += " (has credentials)"
			}
			options = append(options, huh.NewOption(label, i))
		}
		title, last := "Which chat app?", "None for now"
		if round > 0 {
			title, last, choice = "Another chat app?", "No, go on", done
		}
		if err := form.Ask(ctx, huh.NewSelect[int]().Title(title).Options(append(options, huh.NewOption(last, done))...).Value(&choice)); err != nil {
			return err
		}
		if choice == done {
			return nil
		}
		if err := w.setUp(ctx, platforms.BuiltIn[choice]); err != nil {
			return err
		}
	}
}

func (w *wizard) setUp(ctx context.Context, p channels.Platform) (err error) {
	var registered map[string]string
	if w.channels.Credential(p.Name) == "" {
		if registered, err = w.offerRegistration(ctx, &p); err != nil {
			return err
		}
		if registered == nil {
			w.say("%s", p.Setup.Instructions)
		}
	}
	for ask := registered == nil; ; ask = true {
		var typed map[string]string
		if ask {
			if typed, err = w.askQuestions(ctx, p); err != nil || w.channels.Credential(p.Name) == "" {
				return err
			}
		}
		bot := connect.One(w.Workspace, p.Name, w.channels[p.Name], slog.New(slog.DiscardHandler))
		var name string
		nextStep, err := w.check(ctx, "with "+titleOf(p), func(ctx context.Context) (_ string, err error) {
			name, err = bot.Check(ctx)
			return "The bot is " + name + ".", err
		})
		if err != nil {
			return err
		}
		if nextStep == keep {
			maps.Copy(w.changes, registered)
			maps.Copy(w.changes, typed)
			return w.finish(ctx, p, bot, name != "")
		}
		if err := w.discardAnswers(p); err != nil || nextStep == skip {
			return err
		}
		// The user has never seen a new bot's keys, so they stay for the next try.
		if err := apply(p, w.channels[p.Name], registered); err != nil {
			return err
		}
	}
}

// askQuestions puts the answers in the platform's settings, and returns them by dotted key.
func (w *wizard) askQuestions(ctx context.Context, p channels.Platform) (map[string]string, error) {
	typed := map[string]string{}
	for _, q := range p.Setup.Questions {
		answer, err := w.askQuestion(ctx, p, q)
		if err != nil {
			return nil, err
		}
		if answer != "" {
			typed[keyOf(p, q.Key)] = answer
		}
	}
	return typed, apply(p, w.channels[p.Name], typed)
}

// askQuestion returns "" if the key is to stay as it is.
func (w *wizard) askQuestion(ctx context.Context, p channels.Platform, q channels.Question) (string, error) {
	saved, variable := platforms.Key(w.channels[p.Name], q.Key)
	server, _ := platforms.Key(w.channels[p.Name], "api_base_url")
	help := "Press Enter to skip."
	if saved != "" {
		help = "Press Enter to keep the saved one."
	}
	switch {
	case strings.TrimSpace(os.Getenv(variable)) != "":
		w.say("%s is set, and beats anything that is saved.", variable)
		return "", nil
	case q.Yes != "" && saved+server+w.channels.Credential(p.Name) != "":
		return "", nil
	case q.Yes != "":
		yes, err := confirm(ctx, q.Prompt, false)
		return map[bool]string{true: q.Yes}[yes], err
	case q.Visible:
		return text(ctx, huh.NewInput().Title(q.Prompt).Description(help), "")
	}
	answer, err := secret(ctx, q.Prompt, help)
	w.secrets.Add(answer, saved)
	return answer, err
}

// discardAnswers puts a platform's settings back to what is saved, or is about to be.
func (w *wizard) discardAnswers(p channels.Platform) error {
	saved, err := w.Workspace.Channels()
	if err != nil {
		return err
	}
	w.channels[p.Name] = saved[p.Name]
	return apply(p, saved[p.Name], w.changes)
}

// apply copies into settings the answers to a platform's questions, which changes holds by dotted key.
func apply(p channels.Platform, settings channels.Settings, changes map[string]string) error {
	answers := map[string]string{}
	for _, q := range p.Setup.Questions {
		if answer, ok := changes[keyOf(p, q.Key)]; ok {
			answers[q.Key] = answer
		}
	}
	encoded, _ := json.Marshal(answers) // A map of strings cannot fail.
	return json.Unmarshal(encoded, settings)
}

func titleOf(p channels.Platform) string { return cmp.Or(p.Setup.Title, p.Title) }

func keyOf(p channels.Platform, key string) string { return "channel_configs." + p.Name + "." + key }

// finish switches a channel on, and settles who may use it.
func (w *wizard) finish(ctx context.Context, p channels.Platform, bot connect.Bot, works bool) error {
	if flag, _ := w.Workspace.Get(keyOf(p, "enabled")); flag != "" {
		w.changes[keyOf(p, "enabled")] = "true"
	}
	if !slices.Contains(w.config.EnabledChannels, p.Name) {
		if err := w.addTo("enabled_channels", append(w.config.EnabledChannels, p.Name)...); err != nil {
			return err
		}
	}
	if works && p.Setup.AfterCheck != nil {
		if next := p.Setup.AfterCheck(ctx, bot.Channel); next != "" {
			w.say("%s", next)
		}
	}
	if works {
		if err := w.learnOwner(ctx, p, bot); err != nil {
			return err
		}
	}
	return w.askWhoMayWrite(ctx, p)
}

func (w *wizard) askWhoMayWrite(ctx context.Context, p channels.Platform) error {
	entries, err := w.list(keyOf(p, "allow_from"))
	if err != nil {
		return err
	}
	current := strings.Join(entries, ", ")
	answer, err := text(ctx, huh.NewInput().Title("Who may write to the bot?").Description(
		"User ids, with commas; the owner need not be listed. If no owner is set, the first id is the owner's."), current)
	if err != nil {
		return err
	}
	if answer != current {
		w.changes[keyOf(p, "allow_from")] = answer
	}
	pairs, err := confirm(ctx, "When a stranger writes, ask the owner whether to admit them?", w.config.Pairs(p.Name))
	if pairs != w.config.Pairs(p.Name) {
		w.changes[keyOf(p, "dm_policy")] = map[bool]string{true: "pairing", false: "allowlist"}[pairs]
	}
	return err
}

// addTo adds entries to a list in gateway.json, unless they are in it.
func (w *wizard) addTo(key string, entries ...string) error {
	list, err := w.list(key)
	for _, entry := range entries {
		if !slices.ContainsFunc(list, func(listed string) bool { return strings.EqualFold(listed, entry) }) {
			list = append(list, entry)
		}
	}
	w.changes[key] = strings.Join(list, ",")
	return err
}

// list returns a list in gateway.json as it is written, so that a ${VAR} in it survives.
func (w *wizard) list(key string) ([]string, error) {
	if changed, ok := w.changes[key]; ok {
		return strings.FieldsFunc(changed, func(r rune) bool { return r == ',' || r == ' ' }), nil
	}
	written, err := w.Workspace.Get(key)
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
