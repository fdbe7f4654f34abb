package harness

import (
	"context"
	"errors"
	"slices"

	"github.com/ohmo-dev/ohmo/harness/permission"
)

// Chat is a conversation that is kept in memory, for programs that embed an
// agent. It is not safe for concurrent use. To outlive a crash, give [Agent.Run]
// a [Transcript] and an [Approver] of your own.
type Chat struct {
	Agent Agent
	// Ask decides each call that needs consent, and answers questions. If it is
	// nil, all are denied.
	Ask func(context.Context, Request) (Decision, error)
	// Entries is the conversation so far.
	Entries []Entry
}

// Send runs one turn and returns the answer. A turn that ends without one, as
// when the model cannot be reached, is an error that says why. After any error
// the chat can go on, and no call is repeated.
func (c *Chat) Send(ctx context.Context, text string) (string, error) {
	c.Entries = append(c.Entries, Entry{Kind: UserEntry, Text: text})
	session := Session{Transcript: chatSession{c}, Approver: chatSession{c}}
	err := c.Agent.Run(ctx, session)
	for errors.Is(err, ErrSwitched) {
		err = c.Agent.Run(ctx, session)
	}
	if err != nil {
		c.Entries = append(c.Entries, Interrupt(c.Entries, nil, "The turn was interrupted.")...)
		return "", err
	}
	last := c.Entries[len(c.Entries)-1]
	if last.Kind == NoticeEntry {
		return "", errors.New(last.Text)
	}
	return last.Text, nil
}

// chatSession keeps the methods of Transcript and Approver out of Chat's API.
type chatSession struct{ chat *Chat }

func (s chatSession) Entries(context.Context) ([]Entry, error) {
	return slices.Clone(s.chat.Entries), nil
}

func (s chatSession) Append(_ context.Context, entries ...Entry) error {
	s.chat.Entries = append(s.chat.Entries, entries...)
	for _, e := range entries {
		if e.Switch == nil {
			continue
		}
		if e.Switch.Dir != "" {
			s.chat.Agent.Dir = e.Switch.Dir
		}
		if policy := &s.chat.Agent.Policy; e.Switch.Plan != nil && *e.Switch.Plan {
			policy.Mode = permission.Plan
		} else if e.Switch.Plan != nil && policy.Mode == permission.Plan {
			policy.Mode = permission.Default
		}
	}
	return nil
}

func (chatSession) Steer(context.Context) ([]Entry, error) { return nil, nil }

func (chatSession) Decision(context.Context, string) (*Decision, error) { return nil, nil }

func (chatSession) Granted(context.Context, []permission.Grant) (bool, error) { return false, nil }

func (s chatSession) Ask(ctx context.Context, req Request) (Decision, error) {
	if s.chat.Ask == nil {
		return Decision{Choice: Denied}, nil
	}
	return s.chat.Ask(ctx, req)
}
