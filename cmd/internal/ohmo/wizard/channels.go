package wizard

import (
	"context"
	"maps"
	"os"
	"strings"

	"charm.land/huh/v2"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/form"
	"github.com/ohmo-dev/ohmo/internal/configure"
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
			label := configure.Title(p)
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
	var registered configure.Changes
	if w.channels.Credential(p.Name) == "" {
		if registered, err = w.offerRegistration(ctx, &p); err != nil {
			return err
		}
		if registered == nil {
			w.showSteps(p.Setup.Steps)
		}
	}
	for ask := registered == nil; ; ask = true {
		var typed configure.Changes
		if ask {
			if typed, err = w.askQuestions(ctx, p); err != nil || w.channels.Credential(p.Name) == "" {
				return err
			}
		}
		bot := configure.Bot(w.Workspace, p, w.channels[p.Name])
		var name string
		nextStep, err := w.check(ctx, "with "+configure.Title(p), func(ctx context.Context) (_ string, err error) {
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
		if err := registered.Fill(p, w.channels[p.Name]); err != nil {
			return err
		}
	}
}

func (w *wizard) showSteps(steps []channels.Step) {
	for _, step := range steps {
		if w.say("%s", step.Text); step.Paste != "" {
			w.say("\n%s\n", strings.TrimSpace(step.Paste))
		}
	}
}

// askQuestions puts the answers in the platform's settings, and returns them by dotted key.
func (w *wizard) askQuestions(ctx context.Context, p channels.Platform) (configure.Changes, error) {
	typed := configure.Changes{}
	for _, q := range p.Setup.Questions {
		answer, err := w.askQuestion(ctx, p, q)
		if err != nil {
			return nil, err
		}
		if answer != "" {
			typed[configure.Key(p, q.Key)] = answer
		}
	}
	return typed, typed.Fill(p, w.channels[p.Name])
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
	return w.changes.Fill(p, saved[p.Name])
}

// finish switches a channel on, and settles who may use it.
func (w *wizard) finish(ctx context.Context, p channels.Platform, bot connect.Bot, works bool) error {
	if err := w.changes.Enable(w.Workspace, p, w.config.EnabledChannels); err != nil {
		return err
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
	entries, err := w.changes.List(w.Workspace, configure.Key(p, "allow_from"))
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
		w.changes[configure.Key(p, "allow_from")] = answer
	}
	pairs, err := confirm(ctx, "When a stranger writes, ask the owner whether to admit them?", w.config.Pairs(p.Name))
	if pairs != w.config.Pairs(p.Name) {
		w.changes[configure.Key(p, "dm_policy")] = map[bool]string{true: "pairing", false: "allowlist"}[pairs]
	}
	return err
}
