package turn

import (
	"errors"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// writing is the reply that a turn's model has written so far, which is not stored yet.
type writing struct {
	mu   sync.Mutex
	text string
	// seq is the number that it would have in the transcript.
	seq int64
}

func (w *writing) restart(seq int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.text, w.seq = "", seq
}

func (w *writing) set(text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.text = text
}

// at returns the text, unless the transcript has moved on from it.
func (w *writing) at(seq int64) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.seq != seq {
		return ""
	}
	return w.text
}

// Stop ends a locked conversation's turn at its actor's word, with all that waits behind it.
// The notice goes to target, with remark after it. The caller saves c.
func (r *Runner) Stop(tx *store.Tx, c *store.Conversation, by store.Person, target store.Target, remark string) error {
	if err := r.keepWritten(tx, c); err != nil {
		return err
	}
	waiting, unanswered, err := r.clearAhead(tx, c, by)
	if err != nil {
		return err
	}
	l := r.people.Language(by)
	notice := l.T("Stopped.")
	if n := len(fromPeople(waiting)); n > 0 {
		notice = l.T("Stopped. Waiting messages left unanswered: %d.", n)
	}
	c.Target = target
	return r.end(tx, c, unanswered, strings.TrimSpace(notice+" "+remark))
}

// keepWritten stores and posts the reply so far. If another replica is writing it,
// the draft stays in the chat as it is.
func (r *Runner) keepWritten(tx *store.Tx, c *store.Conversation) error {
	active, here := r.running.Load(store.TurnJob{Conversation: c.ID, Epoch: c.Epoch})
	if !here && c.Preview != nil && c.Preview.Draft {
		c.Preview = nil
	}
	if !here || c.Background {
		return nil
	}
	text := strings.TrimSpace(r.outbox.Secrets.RemoveSoFar(clip.Valid(active.(*activeJob).writing.at(c.NextSeq))))
	if text == "" {
		return nil
	}
	return r.record(tx, c, lang.English, []harness.Entry{{Kind: harness.AssistantEntry, Text: text + " …"}})
}

// Halt is Stop in the name of the conversation's own actor.
func (r *Runner) Halt(tx *store.Tx, c *store.Conversation) error {
	actor, err := tx.Person(c.Actor)
	if err != nil {
		return err
	}
	return r.Stop(tx, c, actor, c.Target, "")
}

// End ends a locked conversation's turn in ohmo's own name, with all that waits behind it, and saves c.
func (r *Runner) End(tx *store.Tx, c *store.Conversation, notice string) error {
	_, unanswered, err := r.clearAhead(tx, c, store.Person{Name: "ohmo"})
	if err == nil {
		err = r.end(tx, c, unanswered, notice)
	}
	return errors.Join(err, tx.Save(c))
}

// DropReplies gives up what is unsent of a conversation's replies, and returns those. Unless all
// is set, it spares earlier turns' replies, apart from one that the chat is in the middle of getting.
func (r *Runner) DropReplies(tx *store.Tx, c *store.Conversation, all bool) ([]store.Delivery, error) {
	unsent, readErr := tx.UnsentOf(c.ID)
	dropped, err := r.outbox.DismissAll(tx, unsent, func(d store.Delivery) bool {
		return d.Message.Reply != 0 && (all || d.Message.Reply == c.TurnSeq || d.PartsSent > 0)
	})
	return dropped, errors.Join(readErr, err)
}

// Retract ends a parked turn whose message is gone. What waits behind it goes on. The caller saves c.
func (r *Runner) Retract(tx *store.Tx, c *store.Conversation) error {
	actor, err := tx.Person(c.Actor)
	if err != nil {
		return err
	}
	if err := r.withdraw(tx, c, actor); err != nil {
		return err
	}
	return r.end(tx, c, nil, r.people.Language(actor).T("Stopped."))
}
