package loader

import (
	"context"
	"sync"
	"time"
)

// closingGrace is how long Close lets work in the background go on.
const closingGrace = 2 * time.Second

type background struct {
	ctx    context.Context
	cancel context.CancelFunc
	work   sync.WaitGroup

	mu     sync.Mutex
	closed bool
}

func newBackground() *background {
	ctx, cancel := context.WithCancel(context.Background())
	return &background{ctx: ctx, cancel: cancel}
}

// Background starts work that nothing waits for, such as [harness.Agent.EndSession].
// Close gives it a moment, and then ends its context.
func (l *Loader) Background(work func(context.Context)) {
	b := l.background
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.closed {
		b.work.Go(func() { work(b.ctx) })
	}
}

func (b *background) close() {
	b.mu.Lock()
	b.closed = true
	b.mu.Unlock()
	defer b.cancel()
	defer time.AfterFunc(closingGrace, b.cancel).Stop()
	b.work.Wait()
}
