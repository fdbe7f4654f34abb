package ledger

import (
	"context"
	"slices"
	"sync"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness/model"
)

// amounts is a quantity in each of a budget's units.
type amounts struct{ micros, tokens int64 }

func (a amounts) plus(b amounts) amounts { return amounts{a.micros + b.micros, a.tokens + b.tokens} }

func (a amounts) in(unit store.Unit) int64 {
	if unit == store.Micros {
		return a.micros
	}
	return a.tokens
}

// reservations counts what this replica's calls may cost, by person, with "" for everyone.
// Both totals only grow, so that a call that ends while the database is being read is
// counted twice and never left out.
type reservations struct {
	mu              sync.Mutex
	taken, released map[string]amounts
	// changed is closed and replaced at each release.
	changed chan struct{}
}

// Reserve admits a model call that may cost up to most. It waits while the calls under way
// could use up one of the person's budgets, and returns a hold once one is used up. Otherwise
// the caller calls release when the call is recorded or has failed, and may do so again.
func (l *Ledger) Reserve(ctx context.Context, person string, most model.Spend) (release func(), _ *store.Hold, _ error) {
	cost := amounts{tokens: int64(most.Usage.Input + most.Usage.Output)}
	if dollars, known := l.price(most); known {
		cost.micros = micros(dollars)
	} else {
		cost.micros = cost.tokens * assumedMicros
	}
	for {
		released, changed := l.reserved.snapshot(person)
		standings, err := l.Standings(l.db.Read(ctx), person)
		standings = l.binding(standings, most)
		if hold := l.holdOf(standings); hold != nil || err != nil {
			return nil, hold, err
		}
		if l.reserved.take(person, cost, standings, released) {
			return sync.OnceFunc(func() { l.reserved.release(person, cost) }), nil, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		}
	}
}

func (r *reservations) snapshot(person string) (released map[string]amounts, changed <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return map[string]amounts{"": r.released[""], person: r.released[person]}, r.changed
}

// take reserves cost, unless the calls that were under way at the snapshot or since may fill a budget that it counts towards.
func (r *reservations) take(person string, cost amounts, standings []Standing, released map[string]amounts) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.ContainsFunc(standings, func(s Standing) bool {
		return cost.in(s.Unit) > 0 && s.Used+r.taken[s.Person].in(s.Unit)-released[s.Person].in(s.Unit) >= s.Amount
	}) {
		return false
	}
	r.taken[""], r.taken[person] = r.taken[""].plus(cost), r.taken[person].plus(cost)
	return true
}

func (r *reservations) release(person string, cost amounts) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.released[""], r.released[person] = r.released[""].plus(cost), r.released[person].plus(cost)
	close(r.changed)
	r.changed = make(chan struct{})
}
