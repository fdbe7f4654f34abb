package ohmo

import (
	"errors"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/cmd/internal/tui"
	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
	"github.com/ohmo-dev/ohmo/internal/chatapi"
	"github.com/ohmo-dev/ohmo/internal/commands/common"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// handleInput runs the commands that are about this terminal or open a picker, and sends all else to the gateway.
func (p *gatewayConversation) handleInput(text string) error {
	p.mu.Lock()
	status := p.status
	p.mu.Unlock()
	name, args, _ := slash.Parse(text)
	in := slash.NewInput(lang.English, slash.Command{Name: strings.ToLower(name)}, args)
	in.ShowPicker = func(picker slash.Picker) { p.emit(backend.Event{Picker: &picker}) }
	if h, ok := slash.Lookup(common.TerminalCommands(), name); ok {
		in.Command = h.Command
		answer, err := h.Run(common.TerminalRequest{
			Input: in, Theme: status.Theme, Vim: status.Vim, Themes: tui.Themes(), Exit: p.cancel,
			Save: func(key, value string) error { return in.Refuse(p.updateSettings(map[string]string{key: value})) },
		})
		if err != nil {
			p.notify(err.Error(), true)
		} else if answer != "" {
			p.notify(answer, false)
		}
		return nil
	}
	if picked, err := p.pick(in, status); picked || err != nil {
		return err
	}
	if err := p.send(p.ctx, text); err != nil {
		return errors.New("that was not sent, and the Up key brings it back: " + err.Error())
	}
	return nil
}

// pick opens the picker of a bare /permissions, /model or /resume. With nothing to
// pick it reports false, so that the gateway gets the command and says why.
func (p *gatewayConversation) pick(in slash.Input, status backend.Status) (bool, error) {
	name := in.Command.Name
	if name == "permissions" {
		return in.Pick("Choose the permission mode, for all your chats", status.Mode, common.Modes()), nil
	}
	if name != "model" && name != "resume" || in.Args != "" {
		return false, nil
	}
	choices, err := call[chatapi.Choices](p.ctx, p.chatClient, "/choices", nil)
	if name == "model" {
		return len(choices.Models) > 0 && in.Pick("Choose a model", status.Model, slash.Choices(append(choices.Models, "default")...)), err
	}
	var sessions []slash.Choice
	for _, s := range choices.Sessions {
		sessions = append(sessions, slash.Choice{Label: s.Title, Detail: s.Ended.Format("2006-01-02 15:04"), Value: strconv.FormatInt(s.Number, 10)})
	}
	return in.Pick("Go back to a conversation", "", sessions), err
}

// updateSettings saves any changes to the terminal's settings, and applies what is saved.
func (p *gatewayConversation) updateSettings(changes map[string]string) error {
	store, err := settings.StoreFor(p.workspace)
	if err == nil && changes != nil {
		err = store.Set(changes)
	}
	if err != nil {
		return err
	}
	s, err := store.Load()
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.status.Theme, p.status.Vim = s.Terminal().Theme, s.Terminal().Vim
	p.emit(backend.Event{Status: new(p.status)})
	return nil
}
