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

	"github.com/ohmo-dev/ohmo/cmd/internal/talk"
	"github.com/ohmo-dev/ohmo/internal/md"
	"github.com/ohmo-dev/ohmo/internal/slash"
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
	commands atomic.Pointer[[]talk.Command]
	loading  atomic.Bool

	// mu is held while events are sent, so that they keep their order.
	mu     sync.Mutex
	status talk.Status
	// earlier is the first line shown, or 0 if there is none before it.
	earlier int64
	// requests has every line that has had buttons.
	requests map[string]talk.Item
}

// newPartner follows the chat until it is closed, or ctx ends.
func newPartner(ctx context.Context, c chatClient) (*partner, error) {
	u, err := c.next(ctx, nil)
	if err != nil {
		return nil, err
	}
	p := &partner{
		chatClient: c, events: make(chan talk.Event, 64), orders: make(chan func() error, 256),
		requests: map[string]talk.Item{}, earlier: u.Earlier,
	}
	p.setCommands(u.Commands)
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

// setCommands takes the gateway's, which change with the skills and the folder.
func (p *partner) setCommands(commands []talk.Command) {
	for _, own := range slash.OnScreen() {
		commands = append(commands, talk.Command{Name: own.Name, Usage: own.Usage, Description: own.Description})
	}
	p.commands.Store(&commands)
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
			p.setCommands(u.Commands)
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
		if l.ID >= p.earlier { // Any other comes with its page.
			p.emit(talk.Event{Item: new(p.itemOf(l))})
		}
	}
	if !strings.Contains(u.Cost, "$") {
		u.Cost = "" // A word for an unknown cost would stand there with no label.
	}
	p.status = talk.Status{
		Busy: u.State == "running", Model: u.Model, Mode: u.Mode, Dir: u.Dir, Cost: u.Cost, Tokens: u.Tokens, Window: u.Window,
		Theme: p.status.Theme, Vim: p.status.Vim,
	}
	p.emit(talk.Event{Status: new(p.status)})
}

// LoadEarlier implements [talk.Pager].
func (p *partner) LoadEarlier() {
	if p.loading.Swap(true) {
		return
	}
	p.order(func() error {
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
		var items []talk.Item
		for _, l := range u.Lines {
			items = append(items, p.itemOf(l))
		}
		p.earlier = u.Earlier
		p.emit(talk.Event{Earlier: &items})
		return nil
	})
}

// numbered matches the buttons of a question, which a message may answer too.
var numbered = regexp.MustCompile(`:\d+$`)

func (p *partner) itemOf(l chatLine) talk.Item {
	item := talk.Item{ID: strconv.FormatInt(l.ID, 10), Kind: talk.Agent, Text: l.describe(), Working: l.Preview}
	buttons := slices.Concat(l.Buttons...)
	_, asked := p.requests[item.ID]
	switch {
	case l.Deleted, l.Silent && l.Preview: // The calls' own lines say more than a line of progress.
		item.Kind = talk.Gone
	case l.Call != nil:
		item.Kind, item.Title, item.Working, item.Failed = talk.Tool, l.Call.Title, l.Call.Running, l.Call.Failed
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
	case l.Silent:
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
func (p *partner) Commands() []talk.Command  { return *p.commands.Load() }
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
