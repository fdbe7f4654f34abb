package matrix

import (
	"context"
	"maps"
	"sync"
)

// standalone is the [channels.Services] of a channel with no gateway, as in the wizard. It knows nobody.
type standalone struct {
	locked chan struct{}
	mu     sync.Mutex
	notes  map[string]string
}

func newStandalone() *standalone {
	return &standalone{locked: make(chan struct{}, 1), notes: map[string]string{}}
}

func (s *standalone) Note(_ context.Context, key string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.notes[key], nil
}

func (s *standalone) SetNotes(_ context.Context, notes map[string]string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.Copy(s.notes, notes)
	return nil
}

func (s *standalone) Lock(ctx context.Context) (unlock func(), err error) {
	select {
	case s.locked <- struct{}{}:
		return func() { <-s.locked }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (*standalone) Admits(context.Context, string) (bool, error) { return false, nil }
func (*standalone) Language() string                             { return "" }
