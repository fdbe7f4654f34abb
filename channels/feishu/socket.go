package feishu

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/sync/errgroup"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/supervise"
	"github.com/ohmo-dev/ohmo/internal/network/backoff"
)

const (
	// maxPingGap is shorter than Feishu asks for, so that a silent connection shows sooner.
	maxPingGap = 30 * time.Second
	maxFrame   = 4 << 20
	maxWaiting = 1024
)

// Listen implements [channels.Channel]. A click may overtake a message that is
// waiting for its chat's history, but never an edit or a recall, which may withdraw its prompt.
func (c *Channel) Listen(ctx context.Context, receiver channels.Receiver) error {
	r := &quotaReporter{Receiver: receiver, Observer: channels.ObserverOf(receiver), c: c}
	var watcher sync.WaitGroup
	defer watcher.Wait()
	watcher.Go(func() { r.watch(ctx) })
	return supervise.Run(ctx, r, func(ctx context.Context) error {
		in := c.newIntake(r)
		if err := in.work(ctx, func() error { return nil }); err != nil {
			return err
		}
		if c.cfg.Webhook {
			return in.listenBesideWebhook(ctx)
		}
		s, err := c.dial(ctx)
		if err != nil {
			return err
		}
		defer s.conn.CloseNow() //nolint:errcheck // it has already failed, or we are stopping
		r.Health(nil)
		return s.serve(ctx, in)
	})
}

// socket is one long connection.
type socket struct {
	conn    *websocket.Conn
	service uint64
	pingGap time.Duration
}

// arrival is an event, with the frame that its ack must echo.
type arrival struct {
	event
	frame frame
	at    time.Time
	// changed is closed once the latest edit or recall, up to this event, has been handed over. It is nil if there was none.
	changed chan struct{}
}

func (c *Channel) dial(ctx context.Context) (*socket, error) {
	var answer struct {
		Data struct {
			URL          string
			ClientConfig struct{ PingInterval int }
		}
	}
	if err := c.api.signIn(ctx, "/callback/ws/endpoint", map[string]string{"AppID": c.cfg.AppID, "AppSecret": c.cfg.AppSecret}, &answer); err != nil {
		return nil, err
	}
	address, err := url.Parse(answer.Data.URL)
	if err != nil || address.Host == "" {
		return nil, errors.New("no address for the long connection came from Feishu; only a custom app can have one")
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	conn, resp, err := websocket.Dial(ctx, address.String(), &websocket.DialOptions{HTTPClient: c.cfg.HTTPClient}) //nolint:bodyclose // Dial does
	switch {
	case err != nil && resp != nil:
		return nil, fmt.Errorf("the long connection was refused by Feishu with status %d (handshake status %q)", resp.StatusCode, resp.Header.Get("Handshake-Status"))
	case err != nil:
		return nil, unreachable(err)
	}
	conn.SetReadLimit(maxFrame)
	s := &socket{conn: conn, pingGap: maxPingGap}
	s.service, _ = strconv.ParseUint(address.Query().Get("service_id"), 10, 32)
	if asked := time.Duration(answer.Data.ClientConfig.PingInterval) * time.Second; asked > 0 {
		s.pingGap = min(asked, maxPingGap)
	}
	return s, nil
}

// serve returns why the connection ended.
func (s *socket) serve(ctx context.Context, in *intake) error {
	messages, clicks := make(chan arrival, maxWaiting), make(chan arrival, maxWaiting)
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error { return s.read(ctx, messages, clicks) })
	tasks.Go(func() error { return s.ping(ctx) })
	tasks.Go(func() error {
		in.catchUp(ctx)
		return nil
	})
	tasks.Go(func() error {
		return drain(ctx, clicks, func(a arrival) error {
			clickCtx, cancel := context.WithDeadline(ctx, a.at.Add(clickTimeout))
			defer cancel()
			return s.ack(ctx, a, []byte(encode(in.click(clickCtx, a.event, a.changed))))
		})
	})
	tasks.Go(func() error {
		return drain(ctx, messages, func(a arrival) error {
			if err := in.hearWithRetry(ctx, a.event); err != nil {
				return err
			}
			if a.changesMessage() {
				close(a.changed)
			}
			return s.ack(ctx, a, nil)
		})
	})
	return tasks.Wait()
}

func drain(ctx context.Context, queue <-chan arrival, handle func(arrival) error) error {
	for {
		select {
		case a := <-queue:
			if err := handle(a); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// hearWithRetry offers an event until it is taken.
func (in *intake) hearWithRetry(ctx context.Context, ev event) error {
	return supervise.Retry(ctx, in.r, func() error {
		if err := handlers[ev.Header.Type](in, ctx, ev); err != nil {
			return fmt.Errorf("cannot store a message from Feishu: %w", err)
		}
		return nil
	})
}

// read sorts the frames. It is also the watchdog: even an idle connection answers pings.
func (s *socket) read(ctx context.Context, messages, clicks chan<- arrival) error {
	timeout := 2*s.pingGap + min(s.pingGap, 5*time.Second)
	split := frameJoiner{}
	var changed chan struct{}
	for {
		readCtx, cancel := context.WithTimeout(ctx, timeout)
		_, data, err := s.conn.Read(readCtx)
		silent := errors.Is(readCtx.Err(), context.DeadlineExceeded)
		cancel()
		switch {
		case err != nil && silent:
			return fmt.Errorf("the long connection to Feishu was silent for %v, so it is being replaced", timeout)
		case err != nil:
			return connectionError(err)
		}
		f, err := parseFrame(data)
		if err != nil {
			return err
		}
		payload, whole := split.add(f)
		if f.method != methodData || !whole {
			continue
		}
		// A frame's own type is no guide: a click may come as "event" or as "card".
		ev := parseEvent(payload)
		if ev.changesMessage() {
			changed = make(chan struct{})
		}
		a := arrival{ev, f, time.Now(), changed}
		switch {
		case handlers[a.Header.Type] != nil:
			err = enqueue(ctx, messages, a)
		case a.Header.Type == clickEvent:
			err = enqueue(ctx, clicks, a)
		default:
			err = s.ack(ctx, a, nil)
		}
		if err != nil {
			return err
		}
	}
}

func enqueue(ctx context.Context, queue chan<- arrival, a arrival) error {
	select {
	case queue <- a:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *socket) ping(ctx context.Context) error {
	for {
		if err := s.write(ctx, frame{service: s.service, headers: []header{{"type", "ping"}}}); err != nil {
			return err
		}
		if backoff.Sleep(ctx, s.pingGap) != nil {
			return ctx.Err()
		}
	}
}

func (s *socket) ack(ctx context.Context, a arrival, answer []byte) error {
	f := a.frame
	f.headers = append(f.headers, header{"biz_rt", strconv.FormatInt(time.Since(a.at).Milliseconds(), 10)})
	f.payload = []byte(encode(struct {
		Code    int               `json:"code"`
		Headers map[string]string `json:"headers"`
		Data    []byte            `json:"data"`
	}{Code: 200, Data: answer}))
	return s.write(ctx, f)
}

func (s *socket) write(ctx context.Context, f frame) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := s.conn.Write(ctx, websocket.MessageBinary, f.marshal()); err != nil {
		return connectionError(err)
	}
	return nil
}

func connectionError(err error) error {
	return fmt.Errorf("the long connection to Feishu broke: %w", err)
}
