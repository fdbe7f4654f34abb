// Package lsp asks language servers about code.
package lsp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

const (
	// askTimeout allows for a server that first loads a large project.
	askTimeout = 90 * time.Second
	idleTime   = 5 * time.Minute
	// maxIdle bounds memory: a server may take a gigabyte.
	maxIdle = 4
)

// Pool runs one server for each language and project, from its first question
// until it has been idle for a while. It is safe for concurrent use.
type Pool struct {
	// More, if set, returns the plugins' servers, which come after the others.
	More func() []Language

	languages []Language
	idleTime  time.Duration

	mu     sync.Mutex
	closed bool
	// slots has the most recently used last.
	slots    []*slot
	stopping sync.WaitGroup
}

type slot struct {
	*server
	users int
	idle  *time.Timer
}

// NewPool returns a pool of the configured servers and the built-in ones.
func NewPool(configured map[string]settings.LanguageServer) *Pool {
	return &Pool{languages: languages(configured), idleTime: idleTime}
}

// Ask puts a question to the server of the file's language.
func (p *Pool) Ask(ctx context.Context, q Query) (Answer, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, askTimeout, fmt.Errorf("no answer within %s; it may still be loading the project", askTimeout))
	defer cancel()
	located, all := q, p.languages
	if p.More != nil {
		all = slices.Concat(all, p.More())
	}
	if q.File == "" {
		var err error
		if located.File, err = typicalFile(all, q); err != nil {
			return Answer{}, err
		}
	}
	l, err := choose(all, located.File, q.Environ)
	if err != nil {
		return Answer{}, err
	}
	s, err := p.acquire(l, l.rootOf(located), q)
	if err != nil {
		return Answer{}, fmt.Errorf("cannot start %s: %w", l.Name, err)
	}
	defer p.release(s)
	answer, err := s.ask(ctx, q)
	if err != nil {
		return Answer{}, fmt.Errorf("%s: %w", l.Name, err)
	}
	answer.Places = slices.DeleteFunc(answer.Places, func(place Place) bool { return place.Path == "" || !q.Open(place.Path) })
	return answer, nil
}

func (p *Pool) acquire(l Language, root string, q Query) (*slot, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errors.New("the language servers have been shut down")
	}
	p.retire(func(s *slot) bool { return s.broken() })
	var s *slot
	if i := slices.IndexFunc(p.slots, func(s *slot) bool { return s.Name == l.Name && s.root == root && s.rights == q.rights() }); i >= 0 {
		s = p.slots[i]
		p.slots = slices.Delete(p.slots, i, i+1)
	} else {
		started, err := start(l, root, q)
		if err != nil {
			return nil, err
		}
		s = &slot{server: started}
		s.idle = time.AfterFunc(p.idleTime, func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.retire(func(other *slot) bool { return other == s && s.users == 0 })
		})
	}
	s.users++
	p.slots = append(p.slots, s)
	return s, nil
}

func (p *Pool) release(s *slot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s.users--
	if slices.Contains(p.slots, s) {
		s.idle.Reset(p.idleTime)
	}
	oldest := slices.Clone(p.slots[:max(0, len(p.slots)-maxIdle)])
	p.retire(func(s *slot) bool { return s.users == 0 && slices.Contains(oldest, s) })
}

// retire stops servers in the background. The caller holds the lock.
func (p *Pool) retire(which func(*slot) bool) {
	p.slots = slices.DeleteFunc(p.slots, func(s *slot) bool {
		if !which(s) {
			return false
		}
		s.idle.Stop()
		p.stopping.Go(s.stop)
		return true
	})
}

// Close ends every server, and waits until they have gone.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	p.retire(func(*slot) bool { return true })
	p.mu.Unlock()
	p.stopping.Wait()
}
