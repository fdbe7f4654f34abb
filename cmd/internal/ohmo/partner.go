package ohmo

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/cmd/internal/talk"
	"github.com/ohmo-dev/ohmo/cmd/internal/tui"
	"github.com/ohmo-dev/ohmo/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/md"
)

// parting is how long messages that are still on their way may hold up the exit.
const parting = 3 * time.Second

// partner is the personal agent, for the terminal UI.
type partner struct {
	chatClient
	ctx      context.Context
	cancel   context.CancelFunc
	events   chan talk.Event
	orders   chan func() error
	commands []talk.Command

	// mu is held while events are sent, so that they keep their order.
	mu     sync.Mutex
	status talk.Status
	// requests has every line that has had buttons.
	requests map[string]talk.Item
	// sent is the user's last message, until it has been answered with a picker.
	sent string
}

var ownCommands = []talk.Command{
	{Name: "theme", Usage: "[NAME]", Description: "Choose this terminal's colours"},
	{Name: "vim", Usage: "[on|off]", Description: "Edit with vim's keys"},
	{Name: "exit", Description: "Leave; the conversation is kept"},
}

// newPartner follows the chat until it is closed, or ctx ends.
func newPartner(ctx context.Context, c chatClient) (*partner, error) {
	u, err := c.next(ctx, nil)
	if err != nil {
		return nil, err
	}
	p := &partner{
		chatClient: c, events: make(chan talk.Event, 64), orders: make(chan func() error, 256),
		commands: append(u.Commands, ownCommands...), requests: map[string]talk.Item{},
	}
	p.ctx, p.cancel = context.WithCancel(ctx)
	go func() {
		_ = p.setLook(nil) // The gateway reports broken settings.
		var obeying sync.WaitGroup
		p.show(u)
		if u.NoModel != "" {
			p.notify(u.NoModel, true)
		}
		obeying.Go(p.obey)
		p.follow(u)
		obeying.Wait()
		close(p.events)
	}()
	return p, nil
}

// close lets what the user has sent arrive first.
func (p *partner) close() error {
	defer p.cancel()
	p.Send("/exit")
	for late := time.After(parting); ; {
		select {
		case _, open := <-p.events:
			if !open {
				return nil
			}
		case <-late:
			return errors.New("the gateway does not answer, so your last message may not have reached it")
		}
	}
}

func (p *partner) follow(u chatUpdate) {
	for away := false; p.ctx.Err() == nil; {
		next, err := p.next(p.ctx, &u)
		if err == nil {
			u, away = next, false
			p.show(u)
			continue
		}
		if !away {
			p.notify("I cannot reach the gateway, and will keep trying: "+md.Text(err.Error()), true)
		}
		select {
		case <-time.After(time.Second):
			away = true
		case <-p.ctx.Done():
		}
	}
}

// obey keeps the user's messages in order.
func (p *partner) obey() {
	for {
		select {
		case order := <-p.orders:
			if err := order(); err != nil {
				p.notify(md.Text(err.Error()), true)
			}
		case <-p.ctx.Done():
			return
		}
	}
}

func (p *partner) order(do func() error) {
	select {
	case p.orders <- do:
	case <-p.ctx.Done():
	}
}

func (p *partner) emit(e talk.Event) {
	select {
	case p.events <- e:
	case <-p.ctx.Done():
	}
}

func (p *partner) notify(text string, failed bool) {
	if p.ctx.Err() == nil {
		p.emit(talk.Event{Item: &talk.Item{Kind: talk.Notice, Text: text, Failed: failed}})
	}
}

func (p *partner) show(u chatUpdate) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range u.Lines {
		p.emit(talk.Event{Item: new(p.itemOf(l))})
		if picker := pickerIn(l, p.sent, u.Model); len(picker.Choices) > 0 {
			p.sent = ""
			p.emit(talk.Event{Picker: &picker})
		}
	}
	p.status = talk.Status{
		Busy: u.State == "running", Model: u.Model, Mode: u.Mode, Dir: u.Dir, Cost: u.Cost, Tokens: u.Tokens, Window: u.Window,
		Theme: p.status.Theme, Vim: p.status.Vim,
	}
	p.emit(talk.Event{Status: new(p.status)})
}

var (
	listedSession = regexp.MustCompile(`(?m)^\*\*(\d+)\*\*: (.*) \(([-\d: ]+)\)$`)
	listedModel   = regexp.MustCompile("`([^`]+)`")
	escaped       = regexp.MustCompile(`\\(.)`)
)

// pickerIn finds the choices in the answer to /resume or /model, which list them alike in every language.
func pickerIn(l chatLine, command, model string) (picker talk.Picker) {
	switch {
	case l.From != "agent":
	case command == "/resume":
		picker.Title = "Go back to a conversation"
		for _, m := range listedSession.FindAllStringSubmatch(l.Text, -1) {
			picker.Choices = append(picker.Choices, talk.Choice{Label: escaped.ReplaceAllString(m[2], "$1"), Detail: m[3], Value: "/resume " + m[1]})
		}
	case command == "/model" && strings.HasSuffix(l.Text, "`default`"):
		picker.Title, picker.Current = "Choose a model", "/model "+model
		for _, m := range listedModel.FindAllStringSubmatch(l.Text[strings.LastIndex(l.Text, "\n")+1:], -1) {
			picker.Choices = append(picker.Choices, talk.Choice{Label: m[1], Value: "/model " + m[1]})
		}
	}
	return picker
}

// numbered matches the buttons of a question, which a message may answer too.
var numbered = regexp.MustCompile(`:\d+$`)

func (p *partner) itemOf(l chatLine) talk.Item {
	item := talk.Item{ID: strconv.FormatInt(l.ID, 10), Kind: talk.Agent, Text: l.describe(), Working: l.Preview}
	buttons := slices.Concat(l.Buttons...)
	_, asked := p.requests[item.ID]
	switch {
	case l.Deleted:
		item.Kind = talk.Gone
	case l.From == "user":
		item.Kind = talk.User
	case len(buttons) > 0 && strings.HasPrefix(buttons[0].Data, "memo:"):
		// Nothing waits for this button, so it must not take the keyboard.
		item.Kind, item.Text = talk.Notice, item.Text+"\n\n`/undo` takes it back."
	case len(buttons) > 0 || asked:
		for _, b := range buttons {
			item.Choices, item.FreeText = append(item.Choices, talk.Choice{Label: b.Label, Value: b.Data}), numbered.MatchString(b.Data)
		}
		item.Kind = talk.Request
		p.requests[item.ID] = item
	case len(l.Files) == 1 && details[l.Files[0].Name] != "":
		text, err := p.fetch(l.Files[0].ID)
		if item.Kind, item.Text = talk.Notice, md.Block(details[l.Files[0].Name], text); err != nil {
			item.Failed, item.Text = true, md.Text(l.Files[0].Name+" cannot be shown, so deny any request that it belongs to: "+err.Error())
		}
	case l.Silent && !l.Preview:
		item.Kind = talk.Notice
	}
	return item
}

// details are the files in which a long request comes, with their languages. Nobody can agree without seeing them.
var details = map[string]string{"change.diff": "diff", "command.txt": "sh", "arguments.json": "json", "proposal.md": "markdown"}

func (p *partner) fetch(id string) (string, error) {
	req, err := http.NewRequestWithContext(p.ctx, http.MethodGet, "http://gateway/api/v1/chat/files/"+url.PathEscape(id), http.NoBody)
	if err != nil {
		return "", err
	}
	res, err := p.api.RoundTrip(req)
	if err != nil {
		return "", err
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		return "", errors.New(res.Status)
	}
	content, err := io.ReadAll(res.Body)
	return string(content), err
}

func (p *partner) Events() <-chan talk.Event { return p.events }
func (p *partner) Commands() []talk.Command  { return p.commands }
func (p *partner) Interrupt()                { p.Send("/stop") }

func (p *partner) Choose(id string, choice talk.Choice) {
	p.order(func() error {
		err := p.click(p.ctx, choice.Value)
		if err != nil {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.emit(talk.Event{Item: new(p.requests[id])}) // It is still open.
		}
		return err
	})
}

func (p *partner) Send(text string) { p.order(func() error { return p.carryOut(text) }) }

// carryOut serves the commands that are about this terminal, and sends all else.
func (p *partner) carryOut(text string) error {
	p.mu.Lock()
	status := p.status
	p.sent = text
	p.mu.Unlock()
	switch name, argument, _ := strings.Cut(text, " "); {
	case text == "/exit" || text == "/quit":
		p.cancel()
	case text == "/permissions":
		p.pick("Choose the permission mode, for all your chats", name, status.Mode, []string{"default", "plan", "full_auto"})
	case text == "/theme":
		p.pick("Choose a theme", name, cmp.Or(status.Theme, "default"), tui.Themes())
	case name == "/theme" && slices.Contains(tui.Themes(), argument):
		return p.setLook(map[string]string{"theme": argument})
	case name == "/theme":
		return errors.New("the themes are " + strings.Join(tui.Themes(), ", "))
	case name == "/vim" && slices.Contains([]string{"", "on", "off"}, argument):
		return p.setLook(map[string]string{"vim_mode": strconv.FormatBool(argument == "on" || argument == "" && !status.Vim)})
	case name == "/vim":
		return errors.New("type /vim on or /vim off")
	default:
		if err := p.send(p.ctx, text); err != nil {
			return errors.New("that was not sent, and the Up key brings it back: " + err.Error())
		}
	}
	return nil
}

func (p *partner) pick(title, command, current string, names []string) {
	picker := talk.Picker{Title: title, Current: command + " " + current}
	for _, name := range names {
		picker.Choices = append(picker.Choices, talk.Choice{Label: name, Value: command + " " + name})
	}
	p.emit(talk.Event{Picker: &picker})
}

// setLook saves any changes to the terminal's settings, which `oh` shares, and applies what is saved.
func (p *partner) setLook(changes map[string]string) error {
	dir, err := settings.Dir()
	if err == nil && changes != nil {
		err = settings.Set(dir, changes)
	}
	if err != nil {
		return err
	}
	s, err := settings.Load(dir)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.status.Theme, p.status.Vim = s.Terminal().Theme, s.Terminal().Vim
	p.emit(talk.Event{Status: new(p.status)})
	return nil
}
