package ohmo

import (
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
	"sync/atomic"
	"time"

	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
	"github.com/ohmo-dev/ohmo/internal/chatapi"
	"github.com/ohmo-dev/ohmo/internal/commands/common"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/network/backoff"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// exitTimeout is how long messages that are still on their way may hold up the exit.
const exitTimeout = 3 * time.Second

// gatewayConversation implements [backend.Conversation] over the gateway's chat API.
type gatewayConversation struct {
	chatClient
	ctx      context.Context
	cancel   context.CancelFunc
	events   chan backend.Event
	actions  chan func() error
	commands atomic.Pointer[[]backend.Command]
	loading  atomic.Bool

	// mu is held while events are sent, so that they keep their order.
	mu     sync.Mutex
	status backend.Status
	// earlier is the first line shown, or 0 if there is none before it.
	earlier int64
	// requests has every line that has had buttons.
	requests map[string]backend.Item
}

// newGatewayConversation follows the chat until it is closed, or ctx ends.
func newGatewayConversation(ctx context.Context, c chatClient) (*gatewayConversation, error) {
	u, err := c.next(ctx, nil)
	if err != nil {
		return nil, err
	}
	p := &gatewayConversation{
		chatClient: c, events: make(chan backend.Event, 64), actions: make(chan func() error, 256),
		requests: map[string]backend.Item{}, earlier: u.Earlier,
	}
	p.setCommands(u.Commands)
	p.ctx, p.cancel = context.WithCancel(ctx)
	go func() {
		_ = p.updateSettings(nil) // The gateway reports broken settings.
		var worker sync.WaitGroup
		p.show(u)
		if u.NoModel != "" {
			p.notify(u.NoModel, true)
		}
		worker.Go(p.runActions)
		p.follow(u)
		worker.Wait()
		close(p.events)
	}()
	return p, nil
}

// setCommands adds the terminal's own commands to the gateway's, which change with the skills and the folder.
func (p *gatewayConversation) setCommands(served []chatapi.Command) {
	var commands []backend.Command
	for _, c := range served {
		commands = append(commands, backend.Command(c))
	}
	for _, own := range common.TerminalCommands() {
		commands = append(commands, backend.Command{Name: own.Name, Usage: own.Usage, Description: own.Description})
	}
	p.commands.Store(&commands)
}

// close ends the conversation, after giving messages that are still queued time to arrive.
func (p *gatewayConversation) close() error {
	defer p.cancel()
	p.Send("/exit")
	for late := time.After(exitTimeout); ; {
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

func (p *gatewayConversation) follow(u chatapi.Update) {
	for away := false; p.ctx.Err() == nil; {
		next, err := p.next(p.ctx, &u)
		if err == nil {
			u, away = next, false
			p.setCommands(u.Commands)
			p.show(u)
			continue
		}
		if !away {
			p.notify("I cannot reach the gateway, and will keep trying: "+md.Text(err.Error()), true)
		}
		away = backoff.Sleep(p.ctx, time.Second) == nil
	}
}

// runActions runs the queued actions one at a time, so that the user's messages keep their order.
func (p *gatewayConversation) runActions() {
	for {
		select {
		case action := <-p.actions:
			if err := action(); err != nil {
				p.notify(md.Text(err.Error()), true)
			}
		case <-p.ctx.Done():
			return
		}
	}
}

func (p *gatewayConversation) enqueue(do func() error) {
	select {
	case p.actions <- do:
	case <-p.ctx.Done():
	}
}

func (p *gatewayConversation) emit(e backend.Event) {
	select {
	case p.events <- e:
	case <-p.ctx.Done():
	}
}

func (p *gatewayConversation) notify(text string, failed bool) {
	if p.ctx.Err() == nil {
		p.emit(backend.Event{Item: &backend.Item{Kind: backend.Notice, Text: text, Failed: failed}})
	}
}

func (p *gatewayConversation) show(u chatapi.Update) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range u.Lines {
		if l.ID >= p.earlier { // An older line is shown when its page is loaded.
			p.emit(backend.Event{Item: new(p.itemOf(l))})
		}
	}
	if !strings.Contains(u.Cost, "$") {
		u.Cost = "" // The status line has no labels, so a bare "unknown" would mean nothing.
	}
	p.status = backend.Status{
		Busy: u.State == "running", Model: u.Model, Mode: u.Mode, Dir: u.Dir, Cost: u.Cost, Tokens: u.Tokens, Window: u.Window,
		Theme: p.status.Theme, Vim: p.status.Vim,
	}
	p.emit(backend.Event{Status: new(p.status)})
}

// LoadEarlier implements [backend.Pager].
func (p *gatewayConversation) LoadEarlier() {
	if p.loading.Swap(true) {
		return
	}
	p.enqueue(func() error {
		defer p.loading.Store(false)
		// The lock keeps a change to one of the page's lines from passing unseen.
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.earlier == 0 {
			return nil
		}
		u, err := p.before(p.ctx, p.earlier)
		if err != nil {
			return err
		}
		var items []backend.Item
		for _, l := range u.Lines {
			items = append(items, p.itemOf(l))
		}
		p.earlier = u.Earlier
		p.emit(backend.Event{Earlier: &items})
		return nil
	})
}

// numbered matches the buttons of a question, which a message may answer too.
var numbered = regexp.MustCompile(`:\d+$`)

func (p *gatewayConversation) itemOf(l chatapi.Line) backend.Item {
	item := backend.Item{ID: strconv.FormatInt(l.ID, 10), Kind: backend.Agent, Text: textOf(l), Working: l.Preview}
	buttons := slices.Concat(l.Buttons...)
	_, asked := p.requests[item.ID]
	switch {
	case l.Deleted, l.Silent && l.Preview: // The calls' own lines say more than a line of progress.
		item.Kind = backend.Gone
	case l.Call != nil:
		item.Kind, item.Title, item.Working, item.Failed = backend.Tool, l.Call.Title, l.Call.Running, l.Call.Failed
	case l.From == "user":
		item.Kind = backend.User
	case len(buttons) > 0 && strings.HasPrefix(buttons[0].Data, "memo:"):
		// Nothing waits for this button, so it must not take the keyboard.
		item.Kind, item.Text = backend.Notice, item.Text+"\n\n`/undo` takes it back."
	case len(buttons) > 0 || asked:
		for _, b := range buttons {
			item.Choices, item.FreeText = append(item.Choices, slash.Choice{Label: b.Label, Value: b.Data}), numbered.MatchString(b.Data)
		}
		item.Kind = backend.Request
		p.requests[item.ID] = item
	case len(l.Files) == 1 && detailFiles[l.Files[0].Name] != "":
		text, err := p.fetch(l.Files[0].ID)
		if item.Kind, item.Text = backend.Notice, md.Block(detailFiles[l.Files[0].Name], text); err != nil {
			item.Failed, item.Text = true, md.Text(l.Files[0].Name+" cannot be shown, so deny any request that it belongs to: "+err.Error())
		}
	case l.Silent:
		item.Kind = backend.Notice
	}
	return item
}

// detailFiles maps the files that carry a long request to their languages. They are shown in full, since consent depends on them.
var detailFiles = map[string]string{"change.diff": "diff", "command.txt": "sh", "arguments.json": "json", "proposal.md": "markdown"}

func (p *gatewayConversation) fetch(id string) (string, error) {
	req, err := http.NewRequestWithContext(p.ctx, http.MethodGet, chatURL+"/files/"+url.PathEscape(id), http.NoBody)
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

func (p *gatewayConversation) Events() <-chan backend.Event { return p.events }
func (p *gatewayConversation) Commands() []backend.Command  { return *p.commands.Load() }
func (p *gatewayConversation) Interrupt()                   { p.Send("/stop") }

func (p *gatewayConversation) Choose(id string, choice slash.Choice) {
	p.enqueue(func() error {
		err := p.click(p.ctx, choice.Value)
		if err != nil {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.emit(backend.Event{Item: new(p.requests[id])}) // It is still open.
		}
		return err
	})
}

func (p *gatewayConversation) Send(text string) {
	p.enqueue(func() error { return p.handleInput(text) })
}
