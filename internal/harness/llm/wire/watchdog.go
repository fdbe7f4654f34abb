package wire

import (
	"context"
	"errors"
	"io"
	"time"
)

var errSilent = errors.New("the endpoint went silent")

// watchdog ends a request when nothing arrives for too long.
type watchdog struct {
	timer   *time.Timer
	silence time.Duration
	cancel  context.CancelCauseFunc
}

func newWatchdog(ctx context.Context, silence time.Duration) (context.Context, *watchdog) {
	ctx, cancel := context.WithCancelCause(ctx)
	return ctx, &watchdog{time.AfterFunc(silence, func() { cancel(errSilent) }), silence, cancel}
}

// allow sets how long each silence may last from now on.
func (w *watchdog) allow(silence time.Duration) {
	w.silence = silence
	w.timer.Reset(silence)
}

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

// watchedReader counts any bytes as a sign of life, keep-alive comments too.
type watchedReader struct {
	io.Reader
	watch *watchdog
}

func (r watchedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if n > 0 {
		r.watch.timer.Reset(r.watch.silence)
	}
	return n, err
}
