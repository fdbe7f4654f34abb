// Package approval puts a turn's requests to people and settles their decisions.
// A request is a row and a prompt: nothing waits in memory.
package approval

import (
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/metrics"
	"github.com/ohmo-dev/ohmo/gateway/internal/outbox"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/md"
)

// ErrNoOwner means that a member's request has nobody to go to.
var ErrNoOwner = errors.New("there is no owner to ask")

// Desk opens and settles approvals. Its methods work on a locked conversation,
// which the caller saves.
type Desk struct {
	Outbox  *outbox.Outbox
	Metrics *metrics.Metrics
	// Lifetime is how long a request may go unanswered.
	Lifetime time.Duration
}

// Open stores a request, queues its prompt and parks the conversation.
func (d *Desk) Open(tx *store.Tx, c *store.Conversation, req harness.Request) error {
	requester, err := tx.Person(c.Actor)
	if err != nil {
		return err
	}
	if len(alwaysLabel(req.Needs)) > maxScopeBytes {
		req.Needs = nil // nobody would read so long a list before granting it
	}
	a := store.Approval{Token: strings.ToLower(rand.Text()[:16]), Request: req, ForOwner: req.Host && !requester.Owner}
	target := c.Target
	if a.ForOwner {
		if target, err = ownersChat(tx); err != nil {
			return err
		}
		if err := d.Outbox.Say(tx, c.Target, "I have asked the owner to allow this: "+md.Code(req.Summary)); err != nil {
			return err
		}
	}
	if err := d.Outbox.RemovePreview(tx, c); err != nil {
		return err
	}
	for _, letter := range d.prompt(a, requester, target) {
		if a.Prompt, err = d.Outbox.Post(tx, letter); err != nil {
			return err
		}
	}
	c.Park()
	return tx.AddApproval(c, a, d.Lifetime)
}

func ownersChat(tx *store.Tx) (store.Target, error) {
	owner, err := tx.Owner()
	if err != nil {
		return store.Target{}, err
	}
	if owner == nil {
		return store.Target{}, ErrNoOwner
	}
	to, err := people.Reach(tx, *owner)
	return store.Target{To: to}, err
}

// Decide settles an open approval by a person's word, and wakes the turn.
func (d *Desk) Decide(tx *store.Tx, c *store.Conversation, a store.Approval, by store.Person) error {
	if a.Ruling == store.AllowedForTask || a.Ruling == store.AllowedAlways {
		until := store.Always
		if a.Ruling == store.AllowedForTask {
			until = c.ID
		}
		for _, grant := range a.Request.Needs {
			if err := tx.AddGrant(c.Actor, until, grant); err != nil {
				return err
			}
		}
	}
	if err := d.Close(tx, a, by); err != nil {
		return err
	}
	return tx.Wake(c)
}

// Close stores a's ruling and shows it on the prompt. by is the zero Person if
// nobody decided.
func (d *Desk) Close(tx *store.Tx, a store.Approval, by store.Person) error {
	if err := tx.Settle(a, by.ID); err != nil {
		return err
	}
	prompt, err := tx.Delivery(a.Prompt)
	if err != nil {
		return err
	}
	tx.AfterCommit(d.Metrics.Approvals.WithLabelValues(string(a.Ruling)).Inc)
	_, err = d.Outbox.Post(tx, store.Letter{
		Target: store.Target{To: prompt.Letter.To}, Amends: a.Prompt, Silent: true,
		Text: withoutLastParagraph(prompt.Letter.Text) + verdict(a, by),
	})
	return err
}

// DecisionOn returns a settled approval as the harness sees it.
func DecisionOn(a *store.Approval) *harness.Decision {
	if a == nil {
		return nil
	}
	decision := &harness.Decision{Choice: harness.Denied, Fingerprint: a.Request.Fingerprint}
	switch a.Ruling {
	case store.AllowedOnce, store.AllowedForTask, store.AllowedAlways:
		decision.Choice = harness.Allowed
	case store.Replied:
		decision.Choice, decision.Text = harness.Replied, a.Answer
	case store.Withdrawn:
		decision.Choice = harness.Withdrawn
	}
	return decision
}
