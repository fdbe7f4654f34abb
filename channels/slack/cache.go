package slack

import (
	"sync"
	"time"
)

const (
	cacheSize = 2000
	cacheAge  = time.Hour
)

// cache is a map that is bounded in size and age.
type cache[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]cached[V]
}

type cached[V any] struct {
	value V
	at    time.Time
}

func newCache[K comparable, V any]() *cache[K, V] { return &cache[K, V]{entries: map[K]cached[V]{}} }

// get also returns a value that is no longer fresh, which may beat having none.
func (c *cache[K, V]) get(key K) (value V, fresh bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, ok := c.entries[key]
	return entry.value, ok && time.Since(entry.at) < cacheAge
}

func (c *cache[K, V]) take(key K) V {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer delete(c.entries, key)
	return c.entries[key].value
}

func (c *cache[K, V]) put(key K, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for victim := range c.entries {
		if len(c.entries) < cacheSize {
			break
		}
		delete(c.entries, victim)
	}
	c.entries[key] = cached[V]{value, time.Now()}
}
