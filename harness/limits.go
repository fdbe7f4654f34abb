package harness

import (
	"hash/maphash"
	"slices"

	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	// A turn is stuck once a cycle of up to maxCycle steps has come round
	// maxRepeats times with the same results.
	maxRepeats = 4
	maxCycle   = 3
)

// limitReached returns the notice that ends a turn which should not go on. The
// counts start over when the user speaks.
func (r *run) limitReached(l lang.Lang) (Entry, bool) {
	steps := stepDigests(r.history.turn())
	if r.MaxSteps > 0 && len(steps) >= r.MaxSteps {
		return notice(GaveUp, l.T(
			"I stopped after %d steps, the limit for one turn (max_turns in settings.json). Tell me to go on if I should.", r.MaxSteps)), true
	}
	if isLooping(steps) && len(r.history.lastStep()[0].Calls) > 0 {
		return notice(GaveUp, l.T(
			"I stopped because I repeated the same %s call %d times and got the same result. Tell me how to go on.",
			r.history.lastStep()[0].Calls[0].Name, maxRepeats)), true
	}
	return Entry{}, false
}

// stepDigests hashes the calls and results, or the answer, of each step since the user last spoke.
func stepDigests(turn history) []uint64 {
	seed := maphash.MakeSeed()
	chain := func(sum uint64, text string) uint64 { return sum*31 + maphash.String(seed, text) }
	var steps []uint64
	for _, e := range turn {
		switch {
		case e.Kind == UserEntry:
			steps = nil
		case e.Kind == AssistantEntry:
			var sum uint64
			for _, call := range e.Calls {
				sum = chain(chain(sum, call.Name), call.Args)
			}
			if len(e.Calls) == 0 {
				sum = chain(sum, e.Text)
			}
			steps = append(steps, sum)
		case e.Kind == ResultEntry && len(steps) > 0:
			steps[len(steps)-1] = chain(steps[len(steps)-1], e.Text)
		}
	}
	return steps
}

func isLooping(steps []uint64) bool {
	for cycle := 1; cycle <= maxCycle && cycle*maxRepeats <= len(steps); cycle++ {
		tail := steps[len(steps)-cycle*maxRepeats:]
		if slices.Equal(tail[cycle:], tail[:len(tail)-cycle]) {
			return true
		}
	}
	return false
}
