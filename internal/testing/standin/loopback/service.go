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

// Patience is how long [Service.Await] waits.
const Patience = 2 * time.Minute

// Service is what a stand-in embeds: an HTTP server that lasts as long as a test,
// and a lock on the stand-in's state, with a way to wait for that state to change.
type Service struct {
	// URL is the base URL.
	URL string
	T   testing.TB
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
	s.URL = "http://" + server.Listener.Addr().String()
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
		close(s.changed)
		s.changed = make(chan struct{})
		s.Mu.Unlock()
	}
}

// Until reports whether ok, which runs under the lock, came true before ctx or the test ended.
func (s *Service) Until(ctx context.Context, ok func() bool) bool {
	for {
		s.Mu.Lock()
		changed := s.changed // This is read first, since ok may let go of the lock.
		done := ok()
		s.Mu.Unlock()
		if done {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		case <-s.Ctx.Done():
			return false
		}
	}
}

// Await fails the test if ok, which runs under the lock, stays false.
func (s *Service) Await(what string, ok func() bool) {
	s.T.Helper()
	ctx, cancel := context.WithTimeout(s.Ctx, Patience)
	defer cancel()
	if !s.Until(ctx, ok) {
		s.T.Fatalf("the stand-in waited %v for %s\n%v", Patience, what, s.state)
	}
}
