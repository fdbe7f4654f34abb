package discord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"time"

	"github.com/coder/websocket"
)

// The gateway's opcodes.
const (
	opDispatch       = 0
	opHeartbeat      = 1
	opIdentify       = 2
	opResume         = 6
	opReconnect      = 7
	opInvalidSession = 9
	opHello          = 10
	opHeartbeatAck   = 11
)

// maxFrame allows for the description of a large server.
const maxFrame = 64 << 20

// Why a connection ended.
var (
	errReconnect      = errors.New("asked by Discord to reconnect")
	errInvalidSession = errors.New("the session was refused by Discord; is another program logging in with this token?")
	errNoHeartbeatAck = errors.New("the connection to Discord stopped answering heartbeats")
)

// closeReasons are the close codes after which a session cannot be resumed.
var closeReasons = map[websocket.StatusCode]error{
	4003: errInvalidSession,
	4004: errToken,
	4007: errInvalidSession,
	4009: errInvalidSession,
	4010: errors.New("the shard was refused, though ohmo asks for none; remove gateway_url"),
	4011: errors.New("the bot is in too many servers for one connection; give ohmo a bot of its own"),
	4012: errors.New("this version of the gateway is no longer served; upgrade ohmo"),
	4013: errors.New("the intents are not valid; remove intents from channel_configs.discord"),
	4014: fmt.Errorf("%w. If it is on, remove intents from channel_configs.discord", errContent),
}

// sessionOver is a connection's end that also ends its session.
type sessionOver struct{ error }

func (e sessionOver) Unwrap() error { return e.error }

type frame struct {
	Op   int             `json:"op"`
	Seq  int64           `json:"s"`
	Type string          `json:"t"`
	Data json.RawMessage `json:"d"`
}

// socket is one connection to the gateway. End it with CloseNow: a polite close
// would destroy the session.
type socket struct {
	*websocket.Conn
	interval time.Duration
	// acked and prompted are signalled by next, for beat.
	acked, prompted chan struct{}
}

// dial connects, and reads the greeting.
func (a *api) dial(ctx context.Context, address string) (*socket, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, a.unreachable(err)
	}
	u.RawQuery = "v=" + apiVersion + "&encoding=json"
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	conn, _, err := websocket.Dial(ctx, u.String(), &websocket.DialOptions{HTTPClient: a.client}) //nolint:bodyclose // Dial owns the body
	if err != nil {
		return nil, a.unreachable(err)
	}
	conn.SetReadLimit(maxFrame)
	s := &socket{Conn: conn, acked: make(chan struct{}, 1), prompted: make(chan struct{}, 1)}
	var hello struct {
		Millis float64 `json:"heartbeat_interval"`
	}
	f, err := s.read(ctx)
	if err == nil && (f.Op != opHello || json.Unmarshal(f.Data, &hello) != nil || hello.Millis < 1) {
		err = a.unreachable(errors.New("the gateway sent no greeting"))
	}
	if err != nil {
		_ = conn.CloseNow()
		return nil, err
	}
	s.interval = time.Duration(min(hello.Millis, 600_000)) * time.Millisecond
	return s, nil
}

func (s *socket) read(ctx context.Context) (frame, error) {
	for {
		_, data, err := s.Read(ctx)
		code := websocket.CloseStatus(err)
		switch {
		case closeReasons[code] != nil:
			return frame{}, sessionOver{fmt.Errorf("%w (close code %d)", closeReasons[code], code)}
		case code != -1:
			return frame{}, fmt.Errorf("the connection was closed by Discord with code %d", code)
		case err != nil:
			return frame{}, fmt.Errorf("lost the connection to Discord: %w", err)
		}
		if f := (frame{}); json.Unmarshal(data, &f) == nil {
			return f, nil
		}
	}
}

func (s *socket) write(ctx context.Context, op int, data any) error {
	payload, err := json.Marshal(struct {
		Op   int `json:"op"`
		Data any `json:"d"`
	}{op, data})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := s.Write(ctx, websocket.MessageText, payload); err != nil {
		return fmt.Errorf("lost the connection to Discord: %w", err)
	}
	return nil
}

// next returns the next event, and deals with the frames that come before it.
func (s *socket) next(ctx context.Context) (frame, error) {
	for {
		f, err := s.read(ctx)
		switch {
		case err != nil || f.Op == opDispatch:
			return f, err
		case f.Op == opHeartbeatAck:
			signal(s.acked)
		case f.Op == opHeartbeat:
			signal(s.prompted)
		case f.Op == opReconnect, f.Op == opInvalidSession && string(f.Data) == "true":
			return f, errReconnect
		case f.Op == opInvalidSession:
			return f, sessionOver{errInvalidSession}
		}
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// heartbeat sends heartbeats until one is still unanswered when the next is due.
func (s *socket) heartbeat(ctx context.Context, seq func() int64) error {
	due, waiting := time.After(rand.N(s.interval)), false
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.acked:
			waiting = false
			continue
		case <-s.prompted:
		case <-due:
			if waiting {
				return errNoHeartbeatAck
			}
			due, waiting = time.After(s.interval), true
		}
		var last *int64 // null before the first event
		if n := seq(); n > 0 {
			last = &n
		}
		if err := s.write(ctx, opHeartbeat, last); err != nil {
			return err
		}
	}
}
