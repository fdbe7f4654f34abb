package outbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

const (
	liveTick = 250 * time.Millisecond
	// previewPace is the wait before a preview and between its edits. A reply
	// that is quicker arrives whole.
	previewPace    = time.Second
	typingPace     = 4 * time.Second
	previewTimeout = 10 * time.Second
	// draftPace renews an unchanged draft before the app removes it.
	draftPace = 20 * time.Second
)

// Live shows a running turn in its chat: the typing sign, and one preview, which
// is the reply so far or a line about the tool at work.
type Live struct {
	outbox *Outbox
	job    store.TurnJob
	stop   func()
	// writes is set for an [Inline] channel, whose conversations never change their address.
	writes func(soFar string)

	// chat is held while the preview is changed in the chat or in the store.
	chat     sync.Mutex
	target   store.Target
	preview  *store.Preview
	showing  channels.Part
	finished bool
	// writing is set while the reply so far is in the chat, which makes the typing sign needless.
	writing bool
	// draftKey names the reply's draft, in an app that has drafts, and drafted is when it was last shown.
	draftKey string
	drafted  time.Time
	noDrafts bool

	mu   sync.Mutex
	want wantedPreview
}

// wantedPreview is what the preview should show, and from when.
type wantedPreview struct {
	text  string
	draft bool
	due   time.Time
}

// Live starts showing a turn. The result must be closed.
func (o *Outbox) Live(ctx context.Context, job store.TurnJob, c *store.Conversation) *Live {
	ctx, cancel := context.WithCancel(ctx)
	l := &Live{outbox: o, job: job, target: c.Target, preview: c.Preview}
	var shower sync.WaitGroup
	if inline, ok := o.Channels[c.Target.To.Channel].(Inline); ok && !c.Background {
		to := c.Target.To
		l.writes = func(soFar string) { inline.Writing(to, soFar) }
	} else if !c.Background {
		shower.Go(func() { l.run(ctx) })
	}
	l.stop = func() {
		cancel()
		shower.Wait()
	}
	return l
}

// Close stops the showing. The preview stays, for the next message to replace.
func (l *Live) Close() { l.stop() }

// Draft asks to show the reply so far.
func (l *Live) Draft(soFar string) {
	if l.writes != nil {
		l.writes(soFar)
	}
	l.ask(soFar, true)
}

// Progress asks to show a line of Markdown about a tool.
func (l *Live) Progress(line string) { l.ask(line, false) }

func (l *Live) ask(text string, draft bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.want.text == "" || l.want.draft != draft {
		l.want.due = time.Now().Add(previewPace)
	}
	l.want.text, l.want.draft = text, draft
}

// Still runs commit while the preview stands still, and goes on from the
// conversation as commit left it.
func (l *Live) Still(commit func() (*store.Conversation, error)) error {
	l.chat.Lock()
	defer l.chat.Unlock()
	c, err := commit()
	if err != nil {
		return err
	}
	l.target, l.preview, l.finished = c.Target, c.Preview, c.Epoch != l.job.Epoch
	l.writing, l.draftKey, l.drafted = false, "", time.Time{}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.want.draft {
		l.want = wantedPreview{}
	}
	return nil
}

func (l *Live) run(ctx context.Context) {
	ticker := time.NewTicker(liveTick)
	defer ticker.Stop()
	var typed time.Time
	typedIn := map[channels.Address]bool{}
	for {
		select {
		case <-ctx.Done():
			for to := range typedIn {
				l.stopTyping(ctx, to)
			}
			return
		case now := <-ticker.C:
			l.refresh(ctx)
			if to, needed := l.typingPlace(); needed && now.Sub(typed) >= typingPace {
				typed, typedIn[to] = now, true
				l.showTyping(ctx, to)
			}
		}
	}
}

func (l *Live) typingPlace() (to channels.Address, needed bool) {
	l.chat.Lock()
	defer l.chat.Unlock()
	return l.target.To, !l.finished && !l.writing
}

func (l *Live) showTyping(ctx context.Context, to channels.Address) {
	if typist, ok := l.outbox.Channels[to.Channel].(channels.Typist); ok {
		ctx, cancel := context.WithTimeout(ctx, typingPace)
		defer cancel()
		_ = typist.Typing(ctx, to) // a missing sign harms nothing
	}
}

func (l *Live) stopTyping(ctx context.Context, to channels.Address) {
	if stopper, ok := l.outbox.Channels[to.Channel].(channels.TypingStopper); ok {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), typingPace)
		defer cancel()
		_ = stopper.StopTyping(ctx, to) // nor does one that stays
	}
}

func (l *Live) refresh(ctx context.Context) {
	l.chat.Lock()
	defer l.chat.Unlock()
	l.mu.Lock()
	want := l.want
	due := want.text != "" && !time.Now().Before(want.due)
	if due {
		l.want.due = time.Now().Add(previewPace)
	}
	l.mu.Unlock()
	if l.writing = l.writing && want.draft && want.text != ""; !due || l.finished {
		return
	}
	// A send cut short could leave a message that nothing knows of.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), previewTimeout)
	defer cancel()
	if err := l.show(ctx, want); err != nil {
		l.outbox.Log.Debug("a preview was skipped", "error", err)
	}
}

func (l *Live) show(ctx context.Context, want wantedPreview) error {
	channel := l.outbox.Channels[l.target.To.Channel]
	editor, ok := channel.(channels.Editor)
	if !ok {
		return nil
	}
	text := l.outbox.Secrets.RemoveSoFar(want.text)
	m := channels.Outgoing{To: l.target.To, Part: channel.Split(text + " …")[0], Silent: !want.draft, Preview: true}
	if want.draft {
		m.ReplyTo, m.SoFar = l.target.ReplyTo, text
	}
	if drafter, ok := channel.(channels.Drafter); ok && want.draft && !l.noDrafts && (l.preview == nil || !l.preview.Draft) {
		err := l.draft(ctx, drafter, m)
		if l.noDrafts = errors.Is(err, errors.ErrUnsupported); !l.noDrafts {
			return err
		}
	}
	switch p := l.preview; {
	case p == nil:
		return l.open(ctx, channel, m, want.draft)
	case p.Draft != want.draft || p.In != m.To:
		// An edit would not notify, so a draft never reuses the silent progress line.
		if err := l.store(ctx, nil); err != nil {
			return err
		}
		return l.open(ctx, channel, m, want.draft)
	case m.Part == l.showing:
		return nil
	}
	err := editor.Edit(ctx, l.preview.ID, m)
	if errors.Is(err, channels.ErrGone) {
		return l.store(ctx, nil)
	}
	if err == nil {
		l.showing, l.writing = m.Part, want.draft
	}
	return err
}

// draft shows the reply so far as the app's own draft, in place of any progress line.
func (l *Live) draft(ctx context.Context, drafter channels.Drafter, m channels.Outgoing) error {
	if m.Part == l.showing && time.Since(l.drafted) < draftPace {
		return nil
	}
	if overtakes, err := l.overtakes(ctx, m); err != nil || overtakes {
		return err
	}
	l.draftKey = cmp.Or(l.draftKey, rand.Text())
	m.Key = l.draftKey
	if err := drafter.Draft(ctx, m); err != nil {
		return err
	}
	l.showing, l.writing, l.drafted = m.Part, true, time.Now()
	if l.preview != nil {
		return l.store(ctx, nil)
	}
	return nil
}

// overtakes reports whether a message is still on its way to m's chat.
func (l *Live) overtakes(ctx context.Context, m channels.Outgoing) (bool, error) {
	ahead, err := l.outbox.DB.Read(ctx).NextDelivery(store.SendQueueOf(m.To))
	return ahead != nil && ahead.Message.Deletes == "", err
}

// open sends a new preview, unless it would overtake a message.
func (l *Live) open(ctx context.Context, channel channels.Channel, m channels.Outgoing, draft bool) error {
	if overtakes, err := l.overtakes(ctx, m); err != nil || overtakes {
		return err
	}
	id, err := channel.Send(ctx, m)
	if err != nil {
		return err
	}
	if err := l.store(ctx, &store.Preview{In: m.To, ID: id, Draft: draft}); err != nil {
		return errors.Join(err, channel.(channels.Editor).Delete(ctx, m.To, id))
	}
	l.showing, l.writing = m.Part, draft
	return nil
}

// store records the preview, and has the one before it removed.
func (l *Live) store(ctx context.Context, preview *store.Preview) error {
	err := l.outbox.DB.Update(ctx, func(tx *store.Tx) error {
		c, err := tx.Own(l.job)
		if err != nil {
			return err
		}
		if err := l.outbox.RemovePreview(tx, c); err != nil {
			return err
		}
		c.Preview = preview
		return tx.Save(c)
	})
	if err == nil {
		l.preview = preview
	}
	return err
}
