// Package approval puts a turn's requests to people and settles their decisions.
// A request is a row and a prompt: nothing waits in memory.
package approval

import (
	"cmp"
	"crypto/rand"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/outbox"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/gateway/internal/upkeep/metrics"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// ErrNoOwner means that a member's request has nobody to go to.
var ErrNoOwner = errors.New("there is no owner to ask")

// Service opens and settles approvals. Its methods work on a locked conversation,
// which the caller saves.
type Service struct {
	People    people.Directory
	Outbox    *outbox.Outbox
	Budget    Budget
	Metrics   *metrics.Metrics
	Workspace config.Workspace
	// Lifetime is how long a request may go unanswered.
	Lifetime time.Duration
}

// Budget words and carries out the offer to add to a budget that a turn has reached.
type Budget interface {
	Offer(lang.Lang, store.Hold) (title, detail string)
	AddTo(*store.Tx, store.Hold) error
}

// Open stores a request, queues its prompts and parks the conversation.
func (d *Service) Open(tx *store.Tx, c *store.Conversation, req harness.Request) error {
	if len(alwaysScopes(lang.English, req, "")) > maxScopeBytes {
		// Nobody would read so long a list before granting it.
		req.Needs, req.Also = nil, slices.Clone(req.Also)
		for i := range req.Also {
			req.Also[i].Needs = nil
		}
	}
	return d.open(tx, c, store.Approval{Request: req})
}

// Hold is Open for a turn that has met a budget or a provider's limit.
func (d *Service) Hold(tx *store.Tx, c *store.Conversation, l lang.Lang, hold store.Hold) error {
	req := harness.Request{Summary: l.T("Going on when the limit resets")}
	if hold.Reached != nil {
		req = harness.Request{Summary: l.T("Going over the budget"), Host: true}
	}
	return d.open(tx, c, store.Approval{Request: req, Hold: &hold})
}

func (d *Service) open(tx *store.Tx, c *store.Conversation, a store.Approval) error {
	requester, err := tx.Person(c.Actor)
	if err != nil {
		return err
	}
	a.Conversation = c.ID
	a.Token, a.ForOwner = strings.ToLower(rand.Text()[:16]), a.Request.Host && !requester.Owner
	deciders := []store.Person{requester}
	if a.ForOwner {
		if deciders, err = d.People.Deciders(tx, requester); err != nil {
			return err
		}
		if deciders = slices.DeleteFunc(deciders, func(p store.Person) bool { return !entitled(a, p) }); len(deciders) == 0 {
			return ErrNoOwner
		}
	}
	if forClient := c.Target.To.Channel == people.API; a.InPrivate() || forClient && !c.Background {
		note := store.OutboxMessage{Target: c.Target, Conversation: c.ID, Text: askedElsewhere(d.People.Language(requester), a, requester), Silent: forClient}
		if _, err := d.Outbox.Post(tx, note); err != nil {
			return err
		}
	}
	if err := d.Outbox.RemovePreview(tx, c); err != nil {
		return err
	}
	task, err := tx.TaskOf(c)
	if err != nil {
		return err
	}
	for _, decider := range deciders {
		p := prompt{Lang: d.People.Language(decider), Approval: a, requester: requester, decider: decider, task: task, target: c.Target, zone: d.People.Location(decider), budget: d.Budget, config: d.People.Config}
		if c.Shared && !a.ForOwner && !a.InPrivate() {
			// A request's paths have no links. A folder that has not been made is in no request.
			p.groupFolder, _ = filepath.EvalSymlinks(d.Workspace.GroupFolder(c.Holder))
		}
		sent, err := d.send(tx, p)
		if err != nil {
			return err
		}
		a.Prompts = append(a.Prompts, sent)
	}
	c.Park()
	return tx.AddApproval(c, a, d.Lifetime)
}

// askedElsewhere tells the chat that waits where its request has gone. It names no private path.
func askedElsewhere(l lang.Lang, a store.Approval, requester store.Person) string {
	switch {
	case !a.InPrivate():
		return l.T("This needs your consent, so I have asked in your chat: %s", md.Code(a.Request.Summary))
	case len(a.Request.Private) == 0:
		return l.T("I have asked the owner to allow this: %s", md.Code(a.Request.Summary))
	case a.ForOwner:
		return l.T("That needs files from outside this group's folders, so I have asked the owner in private.")
	}
	return l.T("That needs files from outside this group's folders, so I have asked %s in private.", md.Text(requester.Name))
}

func (d *Service) send(tx *store.Tx, p prompt) (sent store.Prompt, err error) {
	asker := p.target
	if p.InPrivate() || asker.To.Channel == people.API {
		p.target = store.Target{}
		if p.target.To, err = d.People.ReachNow(tx, p.decider); err != nil {
			return sent, err
		}
	}
	messages := p.messages(d.Outbox)
	if last := &messages[len(messages)-1]; p.ForOwner && p.decider.Owner {
		// The request stays open, since the console shows it too.
		last.Asker, last.IfRefused = &asker, d.People.Language(p.requester).T(
			"⚠️ My request did not reach the owner, whose chat refuses my messages. Ask them to decide it in the console. Or send /stop, and try again once they have written to me.")
	} else if p.InPrivate() && !p.ForOwner {
		last.Asker, last.IfRefused = &asker, p.T("⚠️ I cannot write to you in private. Send me a private message first, then /stop here, and ask again.")
	}
	for _, message := range messages {
		message.Conversation = p.Conversation
		if sent.Delivery, err = d.Outbox.Post(tx, message); err != nil {
			return sent, err
		}
	}
	sent.Person = p.decider.ID
	return sent, nil
}

// Decide settles an open approval by a person's word, and wakes the turn.
func (d *Service) Decide(tx *store.Tx, c *store.Conversation, a store.Approval, by store.Person) error {
	if err := give(tx, c, a); err != nil {
		return err
	}
	if err := d.Close(tx, a, by); err != nil {
		return err
	}
	if h := a.Hold; h != nil && a.Ruling == store.AllowedOnce {
		if h.Reached == nil {
			return tx.WakeAt(c, h.Until)
		}
		if err := errors.Join(d.Budget.AddTo(tx, *h), d.releaseOthers(tx, *h.Reached)); err != nil {
			return err
		}
	}
	return tx.Wake(c)
}

// give stores the permit and the grants that come with a ruling.
func give(tx *store.Tx, c *store.Conversation, a store.Approval) (err error) {
	var grants []permission.Grant
	p, until := store.Permit{Person: c.Actor}, store.Always
	switch a.Ruling {
	case store.AllowedForTask:
		p.Permit, grants = a.Request.ForTask()
		until = c.ID
		p.Scope, err = tx.ScopeOf(c)
	case store.AllowedAlways:
		p.Permit, grants = a.Request.ForAlways()
	default:
		return nil
	}
	for _, grant := range grants {
		err = cmp.Or(err, tx.AddGrant(c.Actor, until, grant))
	}
	return cmp.Or(err, tx.AddPermit(p))
}

// Close stores a's ruling and shows it on its prompts. by is the zero Person if
// nobody decided.
func (d *Service) Close(tx *store.Tx, a store.Approval, by store.Person) error {
	if err := tx.Settle(a, by.ID); err != nil {
		return err
	}
	tx.AfterCommit(d.Metrics.Approvals.WithLabelValues(string(a.Ruling)).Inc)
	for _, prompt := range a.Prompts {
		reader, err := tx.Person(prompt.Person)
		if err != nil {
			return err
		}
		if err := d.Outbox.Conclude(tx, prompt.Delivery, verdict(d.People.Language(reader), a, by)); err != nil {
			return err
		}
	}
	return nil
}

// DecisionOn returns a settled approval as the harness sees it, for one of its calls.
func DecisionOn(a *store.Approval, callID string) *harness.Decision {
	if a == nil {
		return nil
	}
	req, _ := a.Request.Find(callID)
	decision := &harness.Decision{Choice: harness.Denied, Fingerprint: req.Fingerprint, Permitted: a.Ruling == store.AllowedForTask && req.Permit != nil}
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
