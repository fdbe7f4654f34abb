package feishutest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

const (
	ticketPrefix = "standin-ticket-secret"
	service      = 33554678
	clickEvent   = "card.action.trigger"
	messageEvent = "im.message.receive_v1"
)

var clientConfig = object{"ReconnectCount": -1, "ReconnectInterval": 120, "ReconnectNonce": 30, "PingInterval": 120}

// conn is one long connection. The newest gets the events.
type conn struct {
	*chattest.Conn
	pings int // not yet answered
}

// event is offered to each new connection until it is acknowledged. A click is offered once.
type event struct {
	id, frameType, payload string
	click, acked           bool
	offered                *conn
	toast                  string
}

func (e *event) due(c *conn) bool {
	return !e.acked && e.offered != c && (!e.click || e.offered == nil)
}

func (s *Server) emit(kind string, body object) *event {
	e := &event{id: s.newID("ev"), frameType: "event", click: kind == clickEvent}
	created := time.Now().UnixMilli()
	if e.click {
		created = time.Now().UnixMicro()
		if before := slices.DeleteFunc(slices.Clone(s.events), func(e *event) bool { return !e.click }); len(before)%2 == 1 {
			e.frameType = "card"
		}
	}
	e.payload = encode(object{"schema": "2.0", "event": body, "header": object{
		"event_id": e.id, "event_type": kind, "app_id": AppID, "token": VerificationToken, "create_time": strconv.FormatInt(created, 10),
	}})
	if !s.Offline && (s.subscribed == nil || slices.Contains(s.subscribed, kind)) {
		s.events = append(s.events, e)
	}
	return e
}

func (s *Server) unacked() (n int) {
	for _, e := range s.events {
		if !e.acked {
			n++
		}
	}
	return n
}

// Unacknowledged counts the events that Feishu has had no answer to.
func (s *Server) Unacknowledged() int {
	defer s.Change()()
	return s.unacked()
}

func (s *Server) WaitTaken() {
	s.T.Helper()
	s.Await("every event's ack", func() bool { return s.unacked() == 0 })
}

func (s *Server) WaitListening() {
	s.T.Helper()
	s.Await("a long connection", func() bool { return len(s.Conns) > 0 })
}

func (s *Server) issueTicket(r *request) *refusal {
	var app struct{ AppID, AppSecret string }
	switch {
	case r.decode(&app) != nil || app.AppID != AppID || app.AppSecret != AppSecret:
		return refuse(1000040345, "app_id or app_secret is invalid")
	case s.Offline:
		return refuse(1, "system busy")
	}
	ticket := s.newID(ticketPrefix)
	s.tickets[ticket] = true
	address := fmt.Sprintf("ws%s/ws/v2?device_id=1&service_id=%d&ticket=%s", strings.TrimPrefix(s.URL, "http"), service, ticket)
	r.answer["data"] = object{"URL": address, "ClientConfig": clientConfig}
	return nil
}

// admit lists a connection before its handshake ends, so that it is the newest
// by the time its client knows that it is connected.
func (s *Server) admit(ticket string, c *conn) bool {
	defer s.Change()()
	if !s.tickets[ticket] || s.Offline {
		return false
	}
	delete(s.tickets, ticket)
	s.Conns = append(s.Conns, c.Conn)
	return true
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	s.Sockets.Add(1)
	defer s.Sockets.Done()
	ctx, drop := context.WithCancel(s.Ctx)
	defer drop()
	c := &conn{Conn: &chattest.Conn{Drop: drop}}
	if !s.admit(r.FormValue("ticket"), c) {
		w.Header().Set("Handshake-Status", "514")
		http.Error(w, "authentication failed", http.StatusBadRequest)
		return
	}
	defer func() {
		defer s.Change()()
		s.Conns = slices.DeleteFunc(s.Conns, func(other *chattest.Conn) bool { return other == c.Conn })
	}()
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer socket.CloseNow() //nolint:errcheck // the connection is over
	s.Sockets.Go(func() { s.feed(ctx, c, socket) })
	for {
		kind, wire, err := socket.Read(ctx)
		if err != nil {
			return
		}
		unlock := s.Change()
		if err := s.take(c, kind, wire); err != nil {
			s.Violated("a bad frame: %v", err)
			drop()
		}
		unlock()
	}
}

func (s *Server) feed(ctx context.Context, c *conn, socket *websocket.Conn) {
	var frames []frame
	for s.Until(ctx, func() bool { frames = s.next(c); return frames != nil }) {
		for _, f := range frames {
			if socket.Write(ctx, websocket.MessageBinary, f.marshal()) != nil {
				return
			}
		}
	}
}

// next takes what a connection is to be sent now.
func (s *Server) next(c *conn) (frames []frame) {
	if c.Deaf || !slices.Contains(s.Conns, c.Conn) {
		return nil
	}
	if c.pings > 0 {
		c.pings--
		return []frame{{Service: service, Headers: []header{{"type", "pong"}}, Payload: []byte(encode(clientConfig))}}
	}
	i := slices.IndexFunc(s.events, func(e *event) bool { return e.due(c) })
	if i < 0 || c.Conn != s.Conns[len(s.Conns)-1] {
		return nil
	}
	e := s.events[i]
	e.offered = c
	parts := slices.Collect(slices.Chunk([]byte(e.payload), cmp.Or(s.frameSize, 1<<20)))
	for seq, part := range slices.Backward(parts) {
		frames = append(frames, frame{Seq: uint64(i), Log: 1 << 60, NewLog: "log" + e.id, Service: service, Method: 1, Payload: part, Headers: []header{
			{"type", e.frameType}, {"message_id", e.id}, {"sum", strconv.Itoa(len(parts))}, {"seq", strconv.Itoa(seq)}, {"trace_id", "trace" + e.id},
		}})
	}
	return frames
}

// take reads a ping or an ack.
func (s *Server) take(c *conn, kind websocket.MessageType, wire []byte) error {
	f, err := parseFrame(wire)
	switch {
	case err != nil || c.Deaf:
		return err
	case kind != websocket.MessageBinary || f.Service != service:
		return errors.New("it is text, or for another service")
	case f.Method == 0 && f.header("type") == "ping":
		c.pings++
		return nil
	case f.Method != 1 || f.Seq >= uint64(len(s.events)):
		return errors.New("it is no ping and no ack")
	}
	e := s.events[f.Seq]
	if f.header("message_id") != e.id || f.header("type") != e.frameType || f.NewLog != "log"+e.id || f.header("biz_rt") == "" {
		return errors.New("the ack is not its event's frame with biz_rt added")
	}
	var ack struct {
		Code    int
		Headers map[string]string
		Data    []byte
	}
	if err := loopback.DecodeStrictly(string(f.Payload), &ack); err != nil || ack.Code != http.StatusOK {
		return err
	}
	return e.settle(string(ack.Data))
}

// settle takes the answer to an event, which only a click's may have anything in.
func (e *event) settle(answer string) error {
	var reply struct {
		Toast *struct{ Type, Content string }
	}
	if err := loopback.DecodeStrictly(cmp.Or(answer, "{}"), &reply); err != nil {
		return err
	}
	if toast := reply.Toast; toast != nil {
		if !e.click || !slices.Contains([]string{"info", "success", "warning", "error"}, toast.Type) {
			return fmt.Errorf("an invalid toast: %s", answer)
		}
		e.toast = toast.Content
	}
	e.acked = true
	return nil
}
