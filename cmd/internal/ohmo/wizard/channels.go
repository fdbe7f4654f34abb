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

	"github.com/ohmo-dev/ohmo/channels/discord"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/form"
	"github.com/ohmo-dev/ohmo/internal/connect"
)

// askChannels sets up one chat app after another, for as long as the user likes.
func (w *wizard) askChannels(ctx context.Context) error {
	const done = -1
	for round := 0; ; round++ {
		choice := 0
		var options []huh.Option[int]
		for i, p := range platforms {
			label := p.title
			if w.channels.Credential(p.name) != "" {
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
		if err := w.setUp(ctx, platforms[choice]); err != nil {
			return err
		}
	}
}

func (w *wizard) setUp(ctx context.Context, p platform) error {
	if w.channels.Credential(p.name) == "" {
		w.say("%s", p.before)
	}
	for {
		typed, err := w.askCredentials(ctx, p)
		if err != nil || w.channels.Credential(p.name) == "" {
			return err
		}
		bot := connect.One(w.Workspace, p.name, w.channels, slog.New(slog.DiscardHandler))
		var name string
		verdict, err := w.check(ctx, "with "+p.title, func(ctx context.Context) (_ string, err error) {
			name, err = bot.Check(ctx)
			return "The bot is " + name + ".", err
		})
		if err != nil {
			return err
		}
		if verdict == keep {
			maps.Copy(w.changes, typed)
			return w.finish(ctx, p, bot, name != "")
		}
		if err := w.forget(p); err != nil || verdict == skip {
			return err
		}
	}
}

// askCredentials puts the answers in w.channels, and returns them by key.
func (w *wizard) askCredentials(ctx context.Context, p platform) (typed map[string]string, err error) {
	typed = map[string]string{}
	if feishu := w.channels.Feishu; p.name == "feishu" && feishu.AppSecret == "" && feishu.APIBaseURL == "" {
		if lark, err := confirm(ctx, "Is the app on Lark (larksuite.com), and not on Feishu?", false); err != nil {
			return nil, err
		} else if lark {
			typed[p.key("domain")], feishu.APIBaseURL = "lark", "https://open.larksuite.com"
		}
	}
	for _, c := range p.credentials {
		value, help := c.in(w.channels), "Press Enter to skip."
		if strings.TrimSpace(os.Getenv(c.variable)) != "" {
			w.say("%s is set, and beats anything that is saved.", c.variable)
			continue
		}
		if *value != "" {
			help = "Press Enter to keep the saved one."
		}
		var answer string
		if c.visible {
			answer, err = text(ctx, huh.NewInput().Title(c.title).Description(help), "")
		} else {
			answer, err = secret(ctx, c.title, help)
			w.secrets.Add(answer, *value)
		}
		if err != nil {
			return nil, err
		}
		if answer != "" {
			*value, typed[p.key(c.key)] = answer, answer
		}
	}
	return typed, nil
}

// forget drops what was typed for a platform and not kept.
func (w *wizard) forget(p platform) error {
	saved, err := w.Workspace.Channels()
	if err != nil {
		return err
	}
	for _, c := range p.credentials {
		*c.in(w.channels) = cmp.Or(w.changes[p.key(c.key)], *c.in(saved))
	}
	if p.name == "feishu" && w.changes[p.key("domain")] == "" {
		w.channels.Feishu.APIBaseURL = saved.Feishu.APIBaseURL
	}
	return nil
}

// finish switches a channel on, and settles who may use it.
func (w *wizard) finish(ctx context.Context, p platform, bot connect.Bot, works bool) error {
	if flag, _ := w.Workspace.Get(p.key("enabled")); flag != "" {
		w.changes[p.key("enabled")] = "true"
	}
	if !slices.Contains(w.config.EnabledChannels, p.name) {
		if err := w.addTo("enabled_channels", append(w.config.EnabledChannels, p.name)...); err != nil {
			return err
		}
	}
	if channel, ok := bot.Channel.(*discord.Channel); ok && works {
		if address, err := channel.InviteURL(ctx); err == nil {
			w.say("Add the bot to a server, so that you can write to it:\n%s", address)
		}
	}
	if works {
		if err := w.learnOwner(ctx, p, bot); err != nil {
			return err
		}
	}
	return w.askWhoMayWrite(ctx, p)
}

func (w *wizard) askWhoMayWrite(ctx context.Context, p platform) error {
	entries, err := w.list(p.key("allow_from"))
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
		w.changes[p.key("allow_from")] = answer
	}
	pairs, err := confirm(ctx, "When a stranger writes, ask the owner whether to admit them?", w.config.Pairs(p.name))
	if pairs != w.config.Pairs(p.name) {
		w.changes[p.key("dm_policy")] = map[bool]string{true: "pairing", false: "allowlist"}[pairs]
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
