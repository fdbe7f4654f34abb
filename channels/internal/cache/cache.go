// Package cache holds what an adapter can ask its platform for again.
package cache

import (
	"sync"
	"time"
)

const (
	maxEntries = 10_000
	// Forever is the life of an entry that only a full cache drops.
	Forever = 100 * 365 * 24 * time.Hour
)

// Map drops any one entry when it is full. It is safe for concurrent use, and its zero value is ready.
type Map[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]entry[V]
}

type entry[V any] struct {
	value V
	until time.Time
}

// Get also returns a value that is no longer fresh, which may beat having none.
func (m *Map[K, V]) Get(key K) (value V, fresh bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := m.entries[key]
	return e.value, time.Now().Before(e.until)
}

// Take is Get, and removes the entry.
func (m *Map[K, V]) Take(key K) (value V, fresh bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := m.entries[key]
	delete(m.entries, key)
	return e.value, time.Now().Before(e.until)
}

// Put stores a value that is fresh for life.
func (m *Map[K, V]) Put(key K, value V, life time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil {
		m.entries = map[K]entry[V]{}
	}
	for other := range m.entries {
		if len(m.entries) < maxEntries {
			break
		}
		delete(m.entries, other)
	}
	m.entries[key] = entry[V]{value, time.Now().Add(life)}
}

// Fetch is Get, or else calls fetch and keeps its value for good.
func (m *Map[K, V]) Fetch(key K, fetch func() (V, error)) (value V, err error) {
	value, fresh := m.Get(key)
	if !fresh {
		if value, err = fetch(); err == nil {
			m.Put(key, value, Forever)
		}
	}
	return value, err
}
