// Package outbox gets what the gateway says into chats: messages, which are
// stored and always arrive, and previews, which are best effort.
package outbox

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/gateway/internal/upkeep/metrics"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// Config is what an Outbox works with.
type Config struct {
	DB       *store.DB
	Replica  string
	Channels map[string]channels.Channel
	People   people.Directory
	Secrets  *redact.Secrets
	Metrics  *metrics.Metrics
	Log      *slog.Logger
	// FirstRetry is the wait after a message's first failure. It doubles with each further one.
	FirstRetry time.Duration
}

// Outbox posts and delivers messages.
type Outbox struct {
	Config

	// The sends that were started straight from a commit, with no job.
	direct       sync.WaitGroup
	directCtx    context.Context
	cancelDirect context.CancelFunc
	// uploads holds a context.CancelFunc for each message whose file is being sent.
	uploads sync.Map
	streaks streaks
}

// New returns an Outbox, which must be closed.
func New(config Config) *Outbox {
	o := &Outbox{Config: config}
	o.directCtx, o.cancelDirect = context.WithCancel(context.Background())
	return o
}

// Close waits for the sends under way until ctx ends, and then cancels them.
// Nothing may be posted from now on.
func (o *Outbox) Close(ctx context.Context) {
	defer context.AfterFunc(ctx, o.cancelDirect)()
	o.direct.Wait()
	o.cancelDirect()
}

// Inline is a channel whose messages need no sending, since its readers find them in the database.
type Inline interface {
	// Take stores a message with the change that led to it, or else gives it another target.
	Take(*store.Tx, *store.OutboxMessage) (taken bool, err error)
	// Writing is told of the reply so far, whose secrets have not been removed. It must not block.
	Writing(to channels.Address, soFar string)
}

// Post stores a message and returns its id, or 0 if an [Inline] channel took it. Its first try follows the commit at
// once, which saves the cost of a job.
func (o *Outbox) Post(tx *store.Tx, l store.OutboxMessage) (int64, error) {
	l.Text = o.Secrets.Remove(l.Text)
	if inline, ok := o.Channels[l.To.Channel].(Inline); ok {
		if taken, err := inline.Take(tx, &l); taken || err != nil {
			return 0, err
		}
	}
	id, claim, err := tx.AddOutboxMessage(l, o.Replica)
	if claim != nil {
		tx.AfterCommit(func() {
			// If this is cut short, the send queue is recovered when the replica leaves.
			o.direct.Go(func() {
				defer o.DB.Sending(*claim)()
				_ = o.deliver(o.directCtx, *claim, false)
			})
		})
	}
	return id, err
}

// Say posts text to a target.
func (o *Outbox) Say(tx *store.Tx, target store.Target, text string) error {
	_, err := o.Post(tx, store.OutboxMessage{Target: target, Text: text})
	return err
}

// Tell is Say for text that belongs to a conversation, and so ends with its person's access.
func (o *Outbox) Tell(tx *store.Tx, c *store.Conversation, target store.Target, text string) error {
	_, err := o.Post(tx, store.OutboxMessage{Target: target, Conversation: c.ID, Text: text})
	return err
}

// Reply posts a turn's words. They take the place of its draft, if it has one. ending is
// empty unless they end the turn.
func (o *Outbox) Reply(tx *store.Tx, c *store.Conversation, text string, ending harness.Ending) error {
	l := store.OutboxMessage{Target: c.Target, Conversation: c.ID, Reply: c.TurnSeq, Text: text, Silent: ending == ""}
	if ending == harness.Interrupted {
		l.Reply = 0 // It says what was left unanswered, so a second /stop must not drop it.
	}
	if p := c.Preview; p != nil && p.Draft && p.In == c.Target.To {
		l.Replaces, c.Preview = p.ID, nil
	}
	if _, err := o.Post(tx, l); err != nil {
		return err
	}
	return o.RemovePreview(tx, c)
}

// RemovePreview takes a conversation's preview out of the chat.
func (o *Outbox) RemovePreview(tx *store.Tx, c *store.Conversation) error {
	p := c.Preview
	if p == nil {
		return nil
	}
	c.Preview = nil
	_, err := o.Post(tx, store.OutboxMessage{Target: store.Target{To: p.In}, Deletes: p.ID})
	return err
}

// Conclude takes the buttons off a prompt, and puts verdict in place of its last paragraph.
func (o *Outbox) Conclude(tx *store.Tx, prompt int64, verdict string) error {
	d, err := tx.Delivery(prompt)
	if err != nil {
		return err
	}
	if d.Aside() && d.State == store.Pending {
		// It is stuck, or its details are, and would arrive after its verdict.
		unsent, readErr := tx.UnsentOf(d.Message.Conversation)
		_, err := o.DismissAll(tx, unsent, func(other store.Delivery) bool { return other.Queue == d.Queue })
		return errors.Join(readErr, err)
	}
	text := d.Message.Text
	_, err = o.Post(tx, store.OutboxMessage{
		Target: store.Target{To: d.Message.To}, Amends: prompt, Silent: true,
		Text: strings.TrimSpace(text[:max(0, strings.LastIndex(text, "\n\n"))] + "\n\n" + verdict),
	})
	return err
}

// SendsFiles reports whether a message to an address may hold a file.
func (o *Outbox) SendsFiles(to channels.Address) bool {
	_, ok := o.Channels[to.Channel].(channels.FileSender)
	return ok
}
