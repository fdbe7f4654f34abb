package loopback

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"
)

// Service is what a stand-in embeds: an HTTP server that lasts as long as a test,
// and a lock on the stand-in's state, with a way to wait for that state to change.
type Service struct {
	// URL is the base URL.
	URL string
	T   testing.TB
	// Patience is how long [Service.Await] waits: two minutes, unless it is changed after Start.
	Patience time.Duration
	// Ctx ends with the test, which then waits for Sockets.
	Ctx     context.Context
	Sockets sync.WaitGroup
	// Mu is the lock. Whoever changes the state takes it with [Service.Change].
	Mu sync.Mutex

	client  *http.Client
	changed chan struct{}
	state   fmt.Stringer
}

// Start serves routes on a loopback port or, for a synctest bubble, in memory, where
// only [Service.Client] reaches them. A wait that fails shows state.
func (s *Service) Start(t testing.TB, routes http.Handler, state fmt.Stringer, inMemory bool) {
	ctx, cancel := context.WithCancel(context.Background())
	s.T, s.Ctx, s.client, s.changed, s.state = t, ctx, Client(), make(chan struct{}), state
	server := httptest.NewUnstartedServer(routes)
	if inMemory {
		_ = server.Listener.Close()
		server.Listener, s.client = NewPipes()
	}
	s.URL, s.Patience = "http://"+server.Listener.Addr().String(), 2*time.Minute
	server.Start()
	t.Cleanup(func() {
		cancel()
		s.client.CloseIdleConnections()
		server.CloseClientConnections()
		server.Close()
		s.Sockets.Wait()
	})
}

// Client returns a client that reaches no other host.
func (s *Service) Client() *http.Client { return s.client }

// Change takes the lock. Its result gives it up and wakes all who wait.
func (s *Service) Change() (unlock func()) {
	s.Mu.Lock()
	return func() {
		s.Notify()
		s.Mu.Unlock()
	}
}

// Notify wakes all who wait. The lock is held.
func (s *Service) Notify() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// Until reports whether ok, which runs under the lock, came true before ctx or the test ended.
func (s *Service) Until(ctx context.Context, ok func() bool) bool {
	s.Mu.Lock()
	defer s.Mu.Unlock()
	return ok() || s.UntilLocked(ctx, ok)
}

// UntilLocked is Until for a caller that holds the lock, which it gives up only while it
// waits. Once ctx has ended, it does not ask ok.
func (s *Service) UntilLocked(ctx context.Context, ok func() bool) bool {
	for ctx.Err() == nil && s.Ctx.Err() == nil {
		changed := s.changed // This is read first, since ok may let go of the lock.
		if ok() {
			return true
		}
		s.Mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		case <-s.Ctx.Done():
		}
		s.Mu.Lock()
	}
	return false
}

// Await fails the test if ok, which runs under the lock, stays false.
func (s *Service) Await(what string, ok func() bool) {
	s.T.Helper()
	ctx, cancel := context.WithTimeout(s.Ctx, s.Patience)
	defer cancel()
	if !s.Until(ctx, ok) {
		s.T.Fatalf("the stand-in waited %v for %s\n%v", s.Patience, what, s.state)
	}
}
