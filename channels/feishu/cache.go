package feishu

import (
	"sync"
	"time"
)

const maxCached = 2000

// cache holds a bounded number of strings, each for a while. The zero value is ready.
type cache struct {
	mu      sync.Mutex
	entries map[string]cached
}

type cached struct {
	value string
	until time.Time
}

func (c *cache) get(key string) (string, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.entries[key]
	return entry.value, time.Now().Before(entry.until)
}

// take is get for one caller only.
func (c *cache) take(key string) (string, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.entries[key]
	delete(c.entries, key)
	return entry.value, time.Now().Before(entry.until)
}

func (c *cache) put(key, value string, life time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[string]cached{}
	}
	for other := range c.entries {
		if len(c.entries) < maxCached {
			break
		}
		delete(c.entries, other)
	}
	c.entries[key] = cached{value, time.Now().Add(life)}
}
