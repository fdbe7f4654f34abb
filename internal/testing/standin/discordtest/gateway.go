package discordtest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

const (
	intentGuilds           = 1 << 0
	intentGuildMessages    = 1 << 9
	intentGuildReactions   = 1 << 10
	intentPrivate          = 1 << 12
	intentPrivateReactions = 1 << 13
	intentContent          = 1 << 15
	intentsPrivileged      = 1<<1 | 1<<8 // never switched on here
	intentsKnown           = 1<<26 - 1

	heartbeatEvery = 41250 * time.Millisecond
	// sessionLife is how long a session without a connection can be resumed.
	sessionLife = 3 * time.Minute
	// loginGap is Discord's 5 s, less an allowance for a slow machine.
	loginGap = 4 * time.Second
)

// event is sent to the sessions that have its intent.
type event struct {
	name   string
	intent int
	data   any
}

type session struct {
	intents int
	frames  [][]byte // the frame at i has the sequence number i+1
	conn    *conn    // nil while it waits to be resumed
	left    time.Time
}

type conn struct {
	out     [][]byte // not yet written
	deaf    bool
	closing websocket.StatusCode // sent once out is empty
	drop    context.CancelFunc
	session string
}

func (s *Server) send(c *conn, op int, data any) {
	c.out = append(c.out, loopback.JSON(object{"op": op, "d": data, "s": nil, "t": nil}))
}

func (s *Server) dispatch(e event) {
	for _, to := range s.sessions {
		s.tell(to, e)
	}
}

func (s *Server) tell(to *session, e event) {
	if s.outage || to.intents&e.intent != e.intent {
		return
	}
	if m, ok := e.data.(message); ok && to.intents&intentContent == 0 && m.GuildID != "" && m.Author != bot && !slices.Contains(m.Mentions, bot) {
		m.Content, m.Attachments, m.Embeds, m.Poll = "", nil, nil, nil
		e.data = m
	}
	frame := loopback.JSON(object{"op": 0, "s": len(to.frames) + 1, "t": e.name, "d": e.data})
	to.frames = append(to.frames, frame)
	if to.conn != nil {
		to.conn.out = append(to.conn.out, frame)
	}
}

func (s *Server) socketURL(path string) string {
	return "ws" + strings.TrimPrefix(s.URL, "http") + path
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	s.Sockets.Add(1)
	defer s.Sockets.Done()
	unlock := s.Change()
	offline := s.Offline
	unlock()
	if offline || r.URL.Query().Get("v") != "10" || r.URL.Query().Get("encoding") != "json" {
		http.Error(w, "the gateway is not available", http.StatusServiceUnavailable)
		return
	}
	ws, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = ws.CloseNow() }()
	ws.SetReadLimit(4096)
	ctx, drop := context.WithCancel(s.Ctx)
	defer drop()
	c := &conn{drop: drop}
	s.send(c, 10, object{"heartbeat_interval": heartbeatEvery.Milliseconds()})
	s.Sockets.Go(func() { s.flush(ctx, ws, c) })
	for err == nil {
		var data []byte
		deadline, cancel := context.WithTimeout(ctx, 3*heartbeatEvery)
		_, data, err = ws.Read(deadline)
		cancel()
		if err == nil {
			s.receive(c, data, r.URL.Path == "/resume")
		}
	}
	defer s.Change()()
	if was := s.sessions[c.session]; was != nil && was.conn == c {
		was.conn, was.left = nil, time.Now()
		if code := websocket.CloseStatus(err); code == websocket.StatusNormalClosure || code == websocket.StatusGoingAway {
			delete(s.sessions, c.session)
		}
	}
}

func (s *Server) flush(ctx context.Context, ws *websocket.Conn, c *conn) {
	var next [][]byte
	var closing websocket.StatusCode
	for s.Until(ctx, func() bool { next, closing = c.out, c.closing; return !c.deaf && (len(next) > 0 || closing != 0) }) {
		if len(next) == 0 {
			_ = ws.Close(closing, "")
			return
		}
		if ws.Write(ctx, websocket.MessageText, next[0]) != nil {
			return
		}
		unlock := s.Change()
		c.out = c.out[1:]
		unlock()
	}
}

// greeting is the body of a login or a resume.
type greeting struct {
	Token      string            `json:"token"`
	Intents    *int              `json:"intents"`
	Properties map[string]string `json:"properties"`
	Session    string            `json:"session_id"`
	Seq        int               `json:"seq"`
}

func (s *Server) receive(c *conn, data []byte, atResumeURL bool) {
	defer s.Change()()
	var frame struct {
		Op   int             `json:"op"`
		Data json.RawMessage `json:"d"`
	}
	var g greeting
	switch err := json.Unmarshal(data, &frame); {
	case s.Offline:
		c.drop()
	case err == nil && frame.Op == 1:
		s.send(c, 11, nil)
	case err == nil && frame.Op != 2 && frame.Op != 6:
		c.closing = 4001
	case err != nil || json.Unmarshal(frame.Data, &g) != nil:
		c.closing = 4002
	case c.session != "":
		c.closing = 4005
	case strings.TrimPrefix(g.Token, "Bot ") != Token:
		c.closing = 4004
	case frame.Op == 2:
		s.login(c, g)
	default:
		s.resume(c, g, atResumeURL)
	}
}

func (s *Server) login(c *conn, g greeting) {
	earlier := s.stats.Logins
	s.stats.Logins = append(s.stats.Logins, time.Now())
	switch {
	case s.faults.CloseLogins != 0:
		c.closing = websocket.StatusCode(s.faults.CloseLogins)
	case g.Properties == nil:
		c.closing = 4002
	case g.Intents == nil || *g.Intents&^intentsKnown != 0:
		c.closing = 4013
	case *g.Intents&intentsPrivileged != 0 || *g.Intents&intentContent != 0 && s.faults.NoContentIntent:
		c.closing = 4014
	case len(earlier) > 0 && time.Since(earlier[len(earlier)-1]) < loginGap:
		s.send(c, 9, false)
	default:
		fresh := &session{intents: *g.Intents, conn: c}
		c.session, s.stats.Intents = rand.Text(), *g.Intents
		s.sessions[c.session] = fresh
		s.tell(fresh, event{name: "READY", data: object{
			"session_id": c.session, "resume_gateway_url": s.socketURL("/resume"), "user": bot,
			"application": object{"id": AppID}, "guilds": []object{{"id": GuildID, "unavailable": true}},
		}})
		s.tell(fresh, event{"GUILD_CREATE", intentGuilds, s.guild()})
	}
}

func (s *Server) guild() object {
	channels, threads := []*room{}, []*room{}
	for _, r := range s.rooms {
		if r.Type == roomText {
			channels = append(channels, r)
		} else if r.Type == roomThread && !r.archived {
			threads = append(threads, r)
		}
	}
	return object{"id": GuildID, "name": "Home", "joined_at": s.began, "roles": roles, "channels": channels, "threads": threads}
}

func (s *Server) resume(c *conn, g greeting, atResumeURL bool) {
	s.stats.Resumes = append(s.stats.Resumes, time.Now())
	switch old := s.sessions[g.Session]; {
	case s.faults.CloseResumes != 0:
		c.closing = websocket.StatusCode(s.faults.CloseResumes)
	case old == nil || !atResumeURL || old.conn == nil && time.Since(old.left) > sessionLife:
		s.send(c, 9, false)
	case g.Seq < 0 || g.Seq > len(old.frames):
		c.closing = 4007
	default:
		if old.conn != nil {
			old.conn.drop()
		}
		old.conn, c.session, c.out = c, g.Session, append(c.out, old.frames[g.Seq:]...)
		s.tell(old, event{name: "RESUMED", data: object{}})
		// Discord would not wait, but a test's restart takes as long as the machine likes.
		for _, i := range s.interactions {
			i.sent = time.Now()
		}
	}
}
