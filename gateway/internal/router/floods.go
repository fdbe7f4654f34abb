package router

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// floodPause is how long a sender who has gone too fast is not heard, and a notice is not repeated.
const floodPause = time.Minute

// pace is a number of messages that may come at once, and the time in which room for one more returns.
type pace struct {
	burst int
	every time.Duration
}

var (
	messagePace = pace{1_000, time.Second}
	// Each command is answered, and an app may take only 20 messages a minute for a whole group.
	groupCommandPace = pace{20, 10 * time.Second}
)

// floods is what one replica has lately seen of each sender. Its zero value is ready.
type floods struct {
	mu     sync.Mutex
	meters map[meterKey]*meter
	said   map[string]time.Time
	swept  time.Time
}

type meterKey struct {
	person string
	pace
}

type meter struct {
	*rate.Limiter
	pausedUntil time.Time
}

// allow counts a message. After one too many it lets none through for a while, so
// that the sender can be told exactly which were lost.
func (f *floods) allow(person string, p pace, now time.Time) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.sweep(now)
	m := f.meters[meterKey{person, p}]
	if m == nil {
		m = &meter{Limiter: rate.NewLimiter(rate.Every(p.every), p.burst)}
		f.meters[meterKey{person, p}] = m
	}
	if now.Before(m.pausedUntil) {
		return false
	}
	if !m.AllowN(now, 1) {
		m.pausedUntil = now.Add(floodPause)
		return false
	}
	return true
}

func (f *floods) hasSaid(key string, now time.Time) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return now.Sub(f.said[key]) < floodPause
}

func (f *floods) noteSaid(key string, now time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.sweep(now)
	f.said[key] = now
}

// sweep forgets those who have gone quiet.
func (f *floods) sweep(now time.Time) {
	if f.meters == nil {
		f.meters, f.said = map[meterKey]*meter{}, map[string]time.Time{}
	}
	if now.Sub(f.swept) < floodPause {
		return
	}
	f.swept = now
	maps.DeleteFunc(f.meters, func(key meterKey, m *meter) bool { return m.TokensAt(now) >= float64(key.burst) })
	maps.DeleteFunc(f.said, func(_ string, at time.Time) bool { return now.Sub(at) >= floodPause })
}
