package discordtest

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// window counts a route's calls: five are allowed in 5 s.
type window struct {
	ends time.Time
	used int
}

func (s *Server) limit(c *call) *refusal {
	if left := time.Until(c.room.pausedUntil); left > 0 {
		s.Violated("%s %s came %v before the end of a pause", c.Method, c.URL.Path, left)
		return tooMany(c, left)
	}
	w := s.windows[c.Method+c.room.ID]
	if w == nil || !time.Now().Before(w.ends) {
		w = &window{ends: time.Now().Add(5 * time.Second)}
		s.windows[c.Method+c.room.ID] = w
	}
	w.used++
	c.header.Set("X-RateLimit-Remaining", strconv.Itoa(max(5-w.used, 0)))
	c.header.Set("X-RateLimit-Reset-After", fmt.Sprint(seconds(time.Until(w.ends))))
	if w.used > 5 {
		s.stats.Limited++
		return tooMany(c, time.Until(w.ends))
	}
	return nil
}

func seconds(d time.Duration) float64 { return math.Ceil(d.Seconds()*1000) / 1000 }

func tooMany(c *call, wait time.Duration) *refusal {
	c.header.Set("Retry-After", fmt.Sprint(math.Ceil(wait.Seconds())))
	return &refusal{status: 429, Message: "You are being rate limited.", RetryAfter: seconds(wait)}
}
