package ohmo

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/cmd/internal/tui"
	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// carryOut serves the commands that are about this terminal or open a picker, and sends all else.
func (p *gatewayConversation) carryOut(text string) error {
	p.mu.Lock()
	status := p.status
	p.mu.Unlock()
	name, args, _ := slash.Parse(text)
	command, _ := slash.Find(append(slash.OnScreen(), slash.InChat(lang.English)...), name)
	switch name = command.Name; {
	case name == "exit":
		p.cancel()
	case name == "theme" && args == "":
		p.pick("Choose a theme", "/theme", cmp.Or(status.Theme, "default"), tui.Themes())
	case name == "theme" && slices.Contains(tui.Themes(), args):
		return p.setLook(map[string]string{"theme": args})
	case name == "theme":
		return errors.New("the themes are " + strings.Join(tui.Themes(), ", "))
	case name == "vim" && slices.Contains([]string{"", "on", "off"}, args):
		return p.setLook(map[string]string{"vim_mode": strconv.FormatBool(args == "on" || args == "" && !status.Vim)})
	case name == "vim":
		return errors.New("type /vim on or /vim off")
	case name == "permissions" && args == "":
		p.pick("Choose the permission mode, for all your chats", "/permissions", status.Mode, []string{"default", "plan", "full_auto"})
	case (name == "model" || name == "resume") && args == "":
		return p.offer(name, status.Model)
	default:
		return p.pass(text)
	}
	return nil
}

func (p *gatewayConversation) pass(text string) error {
	if err := p.send(p.ctx, text); err != nil {
		return errors.New("that was not sent, and the Up key brings it back: " + err.Error())
	}
	return nil
}

// offer opens the picker of /model or /resume. With nothing to pick, the gateway says why.
func (p *gatewayConversation) offer(command, model string) error {
	choices, err := call[chatChoices](p.ctx, p.chatClient, "/choices", nil)
	switch {
	case err != nil:
		return err
	case command == "model" && len(choices.Models) > 0:
		p.pick("Choose a model", "/model", model, append(choices.Models, "default"))
	case command == "resume" && len(choices.Sessions) > 0:
		picker := backend.Picker{Title: "Go back to a conversation"}
		for _, s := range choices.Sessions {
			picker.Choices = append(picker.Choices, backend.Choice{Label: s.Title, Detail: s.Ended.Format("2006-01-02 15:04"), Value: fmt.Sprint("/resume ", s.Number)})
		}
		p.emit(backend.Event{Picker: &picker})
	default:
		return p.pass("/" + command)
	}
	return nil
}

func (p *gatewayConversation) pick(title, command, current string, names []string) {
	picker := backend.Picker{Title: title, Current: command + " " + current}
	for _, name := range names {
		picker.Choices = append(picker.Choices, backend.Choice{Label: name, Value: command + " " + name})
	}
	p.emit(backend.Event{Picker: &picker})
}

// setLook saves any changes to the terminal's settings, and applies what is saved.
func (p *gatewayConversation) setLook(changes map[string]string) error {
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
