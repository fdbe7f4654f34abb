package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"golang.org/x/sync/errgroup"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/supervise"
	"github.com/ohmo-dev/ohmo/internal/network/backoff"
)

// A try that gets nowhere, and a socket that is deaf from the start, both end
// before supervise would take the connection for steady and start its delays over.
const (
	connectTimeout = 15 * time.Second
	pingEvery      = 10 * time.Second
	socketTimeout  = 10 * time.Second
)

var (
	errRefresh = errors.New("a new connection was asked for")
	errNoPong  = errors.New("the connection to Slack is open but does not answer; connecting again")
)

// Listen implements [channels.Channel]. A message that arrives while earlier ones
// of its chat are still being read from history is acknowledged once r.Remember
// has stored it, and handed over after them.
func (c *Channel) Listen(ctx context.Context, r channels.Receiver) error {
	return supervise.Run(ctx, r, func(ctx context.Context) error {
		serve := c.serveSocket
		if c.events {
			serve = c.serveEvents
		}
		if err := serve(ctx, r); !errors.Is(err, errRefresh) {
			return sendError(err)
		}
		return nil
	})
}

// envelope is a frame from Slack.
type envelope struct {
	ID      string          `json:"envelope_id"`
	Type    string          `json:"type"`
	Reason  string          `json:"reason"`
	Payload json.RawMessage `json:"payload"`
}

type ack struct {
	ID      string  `json:"envelope_id"`
	Payload *notice `json:"payload,omitempty"`
}

// socket is one Socket Mode connection. The SDK's client cannot use our HTTP
// client, drops events that it cannot decode, and only queues its acks.
type socket struct {
	*session
	conn *websocket.Conn
}

func (c *Channel) serveSocket(ctx context.Context, r channels.Receiver) error {
	s, err := c.dial(ctx, r)
	if err != nil {
		return err
	}
	defer s.conn.CloseNow() //nolint:errcheck // it may be closed already
	r.Health(nil)
	// Reading goes on beside the work, or a slow commit would look like deafness.
	frames := make(chan envelope, 256)
	group, live := errgroup.WithContext(ctx)
	group.Go(func() error { return s.read(live, frames) })
	group.Go(func() error { return s.watch(live) })
	group.Go(func() error { return s.catchUp(live) })
	group.Go(func() error {
		for {
			select {
			case <-live.Done():
				return nil
			case e := <-frames:
				if err := s.answer(live, e, group); err != nil {
					return err
				}
			}
		}
	})
	return group.Wait()
}

func (c *Channel) dial(ctx context.Context, r channels.Receiver) (*socket, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	session, err := c.openSession(ctx, r)
	if err != nil {
		return nil, err
	}
	_, address, err := c.sdk.StartSocketModeContext(ctx)
	if err != nil {
		return nil, err
	}
	conn, _, err := websocket.Dial(ctx, address, &websocket.DialOptions{HTTPClient: c.api.client}) //nolint:bodyclose // the library closes it
	if err != nil {
		return nil, c.api.unreachable(err)
	}
	conn.SetReadLimit(16 << 20)
	s := &socket{session, conn}
	first, err := s.next(ctx)
	if err == nil && first.Type != "hello" {
		err = s.disconnectError(first.Reason)
	}
	if err != nil {
		_ = conn.CloseNow()
		return nil, err
	}
	return s, nil
}

func (s *socket) next(ctx context.Context) (e envelope, err error) {
	_, data, err := s.conn.Read(ctx)
	if err != nil {
		return e, s.api.unreachable(fmt.Errorf("the connection ended: %w", err))
	}
	if err := decode(data, &e); err != nil {
		s.log.Warn("skipped a frame from Slack that is not JSON", "error", err)
	}
	return e, nil
}

func (s *socket) read(ctx context.Context, frames chan<- envelope) error {
	for {
		e, err := s.next(ctx)
		if err != nil {
			return err
		}
		select {
		case frames <- e:
		case <-ctx.Done():
			return nil
		}
	}
}

func (s *socket) watch(ctx context.Context) error {
	for backoff.Sleep(ctx, pingEvery) == nil {
		ping, cancel := context.WithTimeout(ctx, socketTimeout)
		err := s.conn.Ping(ping)
		cancel()
		if err != nil {
			return errNoPong
		}
	}
	return nil
}

func (s *socket) disconnectError(reason string) error {
	switch reason {
	case "warning", "refresh_requested":
		return errRefresh
	case "link_disabled":
		return errors.New(`the Slack app has Socket Mode turned off; turn it on in the app's settings, or set mode to "events"`)
	}
	return fmt.Errorf("the connection was closed by Slack, for the reason %q", s.api.quote(reason))
}

// answer acknowledges a frame once it is stored. If it cannot be, the connection
// ends, so that nothing overtakes it and the next connection catches up.
func (s *socket) answer(ctx context.Context, e envelope, background *errgroup.Group) error {
	if e.Type == "disconnect" {
		return s.disconnectError(e.Reason)
	}
	result, err := s.dispatch(ctx, s.session, e.Type, e.Payload)
	if err != nil {
		return fmt.Errorf("could not store an event from Slack: %w", err)
	}
	if e.ID == "" {
		return nil
	}
	write, cancel := context.WithTimeout(ctx, socketTimeout)
	defer cancel()
	if err := wsjson.Write(write, s.conn, ack{e.ID, result.notice}); err != nil {
		return s.api.unreachable(err)
	}
	if result.afterAck != nil {
		background.Go(func() error {
			result.afterAck(ctx)
			return nil
		})
	}
	return nil
}
