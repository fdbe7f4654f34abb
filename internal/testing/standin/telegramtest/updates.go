package telegramtest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

type update struct {
	id   int64
	json json.RawMessage
}

// Push queues an update of any kind, such as "message", whatever kinds the bot
// asked for. The body must be JSON, but may have any shape.
func (s *Server) Push(kind, body string) {
	s.T.Helper()
	if !json.Valid([]byte(body)) {
		s.T.Fatalf("the update is not JSON: %s", body)
	}
	defer s.Change()()
	s.queue(kind, []byte(body))
}

// PushUndecodable queues a message whose fields have the wrong types.
func (s *Server) PushUndecodable() {
	s.Push("message", `{"message_id":"one","chat":[],"text":"words of an undecodable update"}`)
}

func (s *Server) offer(kind string, body any) {
	// Reactions come only to a bot that asks for them.
	if len(s.allowed) == 0 && kind != "message_reaction" || slices.Contains(s.allowed, kind) {
		s.queue(kind, loopback.JSON(body))
	}
}

func (s *Server) queue(kind string, body []byte) {
	s.lastUpdate++
	s.updates = append(s.updates, update{s.lastUpdate, fmt.Appendf(nil, `{"update_id":%d,%q:%s}`, s.lastUpdate, kind, body)})
}

// Unconfirmed counts the updates that the next poll without an offset would get.
func (s *Server) Unconfirmed() int {
	s.Mu.Lock()
	defer s.Mu.Unlock()
	return len(s.updates)
}

// RestartUpdateIDs numbers updates from 1 again, as Telegram may after a silent week.
func (s *Server) RestartUpdateIDs() {
	defer s.Change()()
	s.lastUpdate = 0
}

// SetWebhook sets or removes a webhook, which shuts out polling.
func (s *Server) SetWebhook(set bool) {
	defer s.Change()()
	s.webhook = set
}

func (s *Server) getUpdates(ctx context.Context, c *Call) (any, *Error) {
	if failure := c.decode("allowed_updates", &s.allowed); failure != nil {
		return nil, failure
	}
	if offset := c.number("offset"); offset < 0 {
		s.updates = s.updates[max(0, len(s.updates)+int(offset)):]
	} else {
		s.updates = slices.DeleteFunc(s.updates, func(u update) bool { return u.id < offset })
	}

	s.poller = c
	s.Notify()
	ctx, cancel := context.WithTimeout(ctx, time.Duration(min(c.number("timeout"), 50))*time.Second)
	defer cancel()
	woken := s.UntilLocked(ctx, func() bool { return len(s.updates) > 0 || s.poller != c || s.webhook || s.pollFaultDue(c) })
	if s.poller != c {
		return nil, &Conflict
	}
	s.poller = nil
	switch {
	case s.webhook:
		return nil, &Error{Code: 409, Description: "Conflict: can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first"}
	case woken && s.pollFaultDue(c):
		return nil, &interrupted
	}
	batch := []json.RawMessage{}
	for _, u := range s.updates[:min(100, len(s.updates))] {
		batch = append(batch, u.json)
	}
	return batch, nil
}
