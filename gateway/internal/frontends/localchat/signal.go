package localchat

import "sync"

// signal wakes all who wait for a change.
type signal struct {
	mu      sync.Mutex
	waiting chan struct{}
}

// next returns a channel that the next change closes. Take it before looking, to miss none.
func (s *signal) next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting == nil {
		s.waiting = make(chan struct{})
	}
	return s.waiting
}

func (s *signal) announce() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting != nil {
		close(s.waiting)
		s.waiting = nil
	}
}
