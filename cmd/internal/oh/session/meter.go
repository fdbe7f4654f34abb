package session

import (
	"context"
	"fmt"
	"slices"

	"github.com/ohmo-dev/ohmo/cmd/internal/oh/sessionfile"
	"github.com/ohmo-dev/ohmo/harness/model"
)

// cost is the total for the status line, or "" if no call had a known price.
func cost(spent []sessionfile.Spent) string {
	dollars, unpriced := 0.0, false
	for _, one := range spent {
		dollars, unpriced = dollars+one.Dollars, unpriced || one.Unpriced
	}
	switch {
	case dollars == 0 && (unpriced || len(spent) == 0):
		return ""
	case unpriced:
		return fmt.Sprintf("$%.2f+", dollars)
	}
	return fmt.Sprintf("$%.2f", dollars)
}

// meter adds up the cost of a session's model calls, its tasks' included. It sets no budget.
type meter struct{ s *Session }

func (meter) Admit(context.Context) error                   { return nil }
func (meter) Exhausted(context.Context, *model.Error) error { return nil }

func (m meter) Spent(spend model.Spend) {
	dollars, known := 0.0, false
	if loaded, err := m.s.runtime.Settings(); err == nil {
		dollars, known = loaded.Cost(spend)
	}
	m.s.locked(func() {
		saved := m.s.saved
		i := slices.IndexFunc(saved.Spent, func(s sessionfile.Spent) bool { return s.Model == spend.Model })
		if i < 0 {
			i, saved.Spent = len(saved.Spent), append(saved.Spent, sessionfile.Spent{Model: spend.Model})
		}
		sum, u := &saved.Spent[i], spend.Usage
		sum.Calls, sum.Dollars, sum.Unpriced = sum.Calls+1, sum.Dollars+dollars, sum.Unpriced || !known
		sum.Usage = model.Usage{Input: sum.Usage.Input + u.Input, Cached: sum.Usage.Cached + u.Cached, CacheWritten: sum.Usage.CacheWritten + u.CacheWritten, Output: sum.Usage.Output + u.Output}
	})
}
