package slacktest

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

// envelope is an event on its way to the app.
type envelope struct {
	ID      string          `json:"envelope_id,omitempty"`
	Type    string          `json:"type"`
	Reason  string          `json:"reason,omitempty"`
	Payload json.RawMessage `json:"payload,omitempty"`
	Attempt int             `json:"retry_attempt"`

	on     *chattest.Conn // that it was written to
	acked  bool
	answer string
}

// emit queues an event. One from a time without service is lost.
func (s *Server) emit(kind string, payload any) *envelope {
	e := &envelope{ID: s.newID("E"), Type: kind, Payload: loopback.JSON(payload)}
	if !s.Offline {
		s.events = append(s.events, e)
	}
	return e
}

func (s *Server) emitEvent(event any) envelope {
	return *s.emit("events_api", map[string]any{"type": "event_callback", "event_id": s.newID("Ev"), "event": event})
}

// Emit delivers an event, given as JSON, that is not in any history.
func (s *Server) Emit(event string) {
	defer s.Change()()
	s.emitEvent(json.RawMessage(event))
}

func (s *Server) SendUnknownEvent() {
	s.Emit(`{"type":"teapot_brewed","user":{"id":"U1"},"text":7}`)
	defer s.Change()()
	s.emit("teapots", []int{418})
}

func (s *Server) Repeat(id string) {
	defer s.Change()()
	for _, e := range s.said[id] {
		s.emit(e.Type, e.Payload).Attempt++
	}
}

// Dismiss asks the app to leave its connection, for a reason such as "refresh_requested".
func (s *Server) Dismiss(reason string) {
	defer s.Change()()
	s.events = append(s.events, &envelope{Type: "disconnect", Reason: reason})
}

func (s *Server) unacked() (n int) {
	for _, e := range s.events {
		if !e.acked && e.ID != "" {
			n++
		}
	}
	return n
}

func (s *Server) WaitTaken() {
	s.T.Helper()
	s.Await("every event to be acknowledged", func() bool { return s.unacked() == 0 })
}

func (s *Server) WaitListening() {
	s.T.Helper()
	s.Await("a connection", func() bool { return slices.ContainsFunc(s.Conns, func(c *chattest.Conn) bool { return !c.Deaf }) })
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	s.Sockets.Add(1)
	defer s.Sockets.Done()
	ctx, drop := context.WithCancel(s.Ctx)
	defer drop()
	c := &chattest.Conn{Drop: drop}
	unlock := s.Change()
	ticket := r.URL.Query().Get("ticket")
	admitted, slam := s.tickets[ticket] && !s.Offline && len(s.Conns) < 10, s.slamming
	delete(s.tickets, ticket)
	if admitted && !slam {
		s.Conns = append(s.Conns, c)
		defer s.forget(c)
	}
	unlock()
	if !admitted {
		http.Error(w, "no such ticket", http.StatusForbidden)
		return
	}
	ws, err := websocket.Accept(w, r, &websocket.AcceptOptions{
		OriginPatterns: []string{"api.slack.com"},
		OnPingReceived: func(context.Context, []byte) bool {
			defer s.Change()()
			return !c.Deaf
		},
	})
	if err != nil {
		return
	}
	defer ws.CloseNow() //nolint:errcheck // it may be closed already
	if wsjson.Write(ctx, ws, envelope{Type: "hello"}) != nil {
		return
	}
	if slam {
		_ = ws.Close(websocket.StatusNoStatusRcvd, "")
		return
	}
	s.Sockets.Go(func() { s.readAcks(ctx, ws, c) })
	for next := (envelope{}); s.Until(ctx, func() bool { return s.claim(c, &next) }); {
		if wsjson.Write(ctx, ws, next) != nil {
			return
		}
	}
}

// claim gives c the first event that no connection has.
func (s *Server) claim(c *chattest.Conn, next *envelope) bool {
	i := slices.IndexFunc(s.events, func(e *envelope) bool { return e.on == nil && !e.acked })
	if i < 0 || c.Deaf || !slices.Contains(s.Conns, c) {
		return false
	}
	s.events[i].on = c
	*next = *s.events[i]
	return true
}

func (s *Server) readAcks(ctx context.Context, ws *websocket.Conn, c *chattest.Conn) {
	defer c.Drop()
	for {
		var ack struct {
			ID      string `json:"envelope_id"`
			Payload struct {
				Type string `json:"response_type"`
				Text string `json:"text"`
			} `json:"payload"`
		}
		if wsjson.Read(ctx, ws, &ack) != nil {
			return
		}
		unlock := s.Change()
		for _, e := range s.events {
			if e.ID == ack.ID && !c.Deaf {
				if e.acked = true; ack.Payload.Type != "in_channel" {
					e.answer = unescape(ack.Payload.Text)
				}
			}
		}
		s.events = slices.DeleteFunc(s.events, func(e *envelope) bool { return e.acked })
		unlock()
	}
}

// forget ends a connection. What it had not acknowledged goes to the next one.
func (s *Server) forget(c *chattest.Conn) {
	defer s.Change()()
	s.Conns = slices.DeleteFunc(s.Conns, func(other *chattest.Conn) bool { return other == c })
	for _, e := range s.events {
		if e.on == c && e.ID != "" {
			e.on = nil
			e.Attempt++
		}
	}
}
