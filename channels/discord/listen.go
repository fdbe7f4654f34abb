package discord

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/cache"
	"github.com/ohmo-dev/ohmo/channels/internal/supervise"
	"github.com/ohmo-dev/ohmo/internal/network/backoff"
)

const (
	// maxQueued events may wait for the receiver. Past that the socket is not read.
	maxQueued = 1024
	// steadyAfter is how long a resumed connection must last to count as a success.
	steadyAfter = 30 * time.Second
	// readyTimeout bounds the wait for the first event.
	readyTimeout = time.Minute
)

// listener is one run of Listen. It replaces the SDK's loop, which counts an
// event as received before its handler has stored it.
type listener struct {
	*Channel
	receiver channels.Receiver
	answers  sync.WaitGroup
	// taken is the sequence number of the last event that has been dealt with.
	taken atomic.Int64

	// The rest belongs to Listen's goroutine.
	at      position
	saved   *position // nil until the first login is complete
	savedAt time.Time
	cursors map[string]cursor // nil until the notes are loaded
	catchUp catchUp
	edits   cache.Map[string, time.Time] // the latest that was handed over, by message id
	resumes int                          // in a row, without a steady connection
	failed  bool                         // the receiver has been told why the last connection ended
}

type event struct {
	frame
	interaction *interaction
}

// Listen implements [channels.Channel].
func (c *Channel) Listen(ctx context.Context, r channels.Receiver) error {
	l := &listener{Channel: c, receiver: r}
	defer l.answers.Wait()
	return supervise.Run(ctx, r, func(ctx context.Context) error {
		err := l.connect(ctx)
		l.failed = err != nil
		return err
	})
}

// connect serves one connection.
func (l *listener) connect(ctx context.Context) error {
	if err := l.load(ctx); err != nil {
		return err
	}
	if l.resumes >= maxResumes {
		l.at.Session = ""
	}
	open := l.resume
	if l.at.Session == "" {
		open = l.login
	}
	s, err := open(ctx)
	if s != nil {
		defer func() { _ = s.CloseNow() }()
	}
	if err != nil {
		return err
	}
	began, before := time.Now(), l.taken.Load()
	err = l.serve(ctx, s)
	if time.Since(began) >= steadyAfter && l.taken.Load() > before {
		l.resumes = 0
	}
	hadSession := l.at.Session != ""
	if _, over := errors.AsType[sessionOver](err); over {
		l.at.Session = ""
	}
	l.saveAtEnd(ctx)
	if errors.Is(err, errReconnect) || hadSession && errors.Is(err, errInvalidSession) {
		return nil
	}
	return err
}

// serve hands events over until the connection has ended, and says why it did.
func (l *listener) serve(ctx context.Context, s *socket) error {
	alive, end := context.WithCancelCause(ctx)
	queue := make(chan event, maxQueued)
	var loops sync.WaitGroup
	loops.Go(func() {
		// After a failed write the reader has the better reason, such as a close code.
		if err := s.heartbeat(alive, l.taken.Load); errors.Is(err, errNoHeartbeatAck) {
			end(err)
		} else {
			_ = backoff.Sleep(alive, time.Second)
			end(err)
		}
	})
	loops.Go(func() {
		defer close(queue)
		end(l.enqueue(ctx, alive, s, queue))
	})
	l.work(ctx, alive, queue)
	for e := range queue {
		e.drop()
	}
	loops.Wait()
	return context.Cause(alive)
}

// enqueue reads the socket, so that heartbeats and interactions are answered
// while the receiver is busy.
func (l *listener) enqueue(ctx, alive context.Context, s *socket, queue chan<- event) error {
	first, cancel := context.WithTimeout(alive, readyTimeout)
	defer cancel()
	for deadline := first; ; deadline = alive {
		f, err := s.next(deadline)
		if err != nil {
			return err
		}
		e := event{frame: f}
		if f.Type == "INTERACTION_CREATE" {
			e.interaction = interactionOf(f.Data)
		}
		if e.interaction != nil {
			l.answers.Go(func() {
				if err := l.answer(ctx, e.interaction); err != nil {
					l.log.Debug("could not answer a Discord interaction", "error", err)
				}
			})
		}
		select {
		case queue <- e:
		case <-alive.Done():
			e.drop()
			return nil
		}
	}
}

func (e event) drop() {
	if e.interaction != nil {
		close(e.interaction.outcome)
	}
}

// work deals with events in order, and reads history whenever there are none.
// What has arrived is still handed over once the connection has ended.
func (l *listener) work(ctx, alive context.Context, queue <-chan event) {
	for ctx.Err() == nil {
		var fill <-chan time.Time
		if len(queue) == 0 && alive.Err() == nil {
			fill = l.catchUp.nextFill()
		}
		select {
		case <-fill:
			if !l.retry(alive, func() error { return l.fillSome(ctx) }) {
				return
			}
		case e, open := <-queue:
			if !open || !l.retry(alive, func() error { return l.handle(ctx, e) }) {
				e.drop()
				return
			}
		}
	}
}

// retry gives up when the connection ends, since the next one offers the same again.
func (l *listener) retry(alive context.Context, step func() error) bool {
	return supervise.Retry(alive, l.receiver, step) == nil
}
