package learning

import (
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	// longTask is how many calls must have succeeded in a turn.
	longTask = 6
	// maxAskedPerDay bounds the model calls that come to nothing.
	maxAskedPerDay = 3
)

// preparations are the tools whose calls are no part of the work.
var preparations = []string{"tool_search", "skill", "todo_write", "memory_save", "memory_search", "sleep"}

// These only decide whether a model is asked, so a wrong match costs one call and a missed one no more than an offer.
var (
	// teaches matches words on how to do something from now on.
	teaches = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(from now on|in (the )?future,|going forward|next time,? (you|use|do|please|make|put|start)|whenever (i ask|you)|when i ask (you )?(for|to)|` +
			`(here.s|this is|that.s) how (i|we|you|to)|remember how)\b|(以后|今后|下次|下回|每次).{0,12}(要|都|请|记得|别|先|用)|这样做|步骤[是如]`)
	})
	// corrects matches words that find fault with work.
	corrects = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^\W*(no[,.!:] |nope|wrong|actually|don.t|do not|never|always)|\b(instead|next time|not like that|that.s (wrong|not (how|right|what))|` +
			`you (should( have)?|forgot|missed|need to|have to|must)|should(n.t)? (be|have))\b|不对|错了|不是这样|应该|不要|别用|改用|改成|你忘了|漏了`)
	})
)

func isOwnWords(e harness.Entry) bool { return e.Kind == harness.UserEntry && e.From == "" }

func says(turn []harness.Entry, pattern func() *regexp.Regexp) bool {
	return slices.ContainsFunc(turn, func(e harness.Entry) bool {
		return isOwnWords(e) && !e.Expanded && pattern().MatchString(clip.Head(e.Text, 2_000))
	})
}

func hasCalls(entries []harness.Entry) bool {
	return slices.ContainsFunc(entries, func(e harness.Entry) bool { return len(e.Calls) > 0 || e.Expanded })
}

func hasOutsideText(entries []harness.Entry) bool {
	return slices.ContainsFunc(entries, func(e harness.Entry) bool { return e.Outside })
}

// isLongTask reports whether a person's turn did much, and its last call succeeded.
func isLongTask(turn []harness.Entry) bool {
	isWork, succeeded, last := map[string]bool{}, 0, harness.Outcome("")
	for _, e := range turn {
		for _, call := range e.Calls {
			isWork[call.ID] = !slices.Contains(preparations, call.Name)
		}
		if e.Kind == harness.ResultEntry && isWork[e.CallID] {
			if last = e.Outcome; last == harness.Succeeded {
				succeeded++
			}
		}
	}
	return succeeded >= longTask && last == harness.Succeeded && slices.ContainsFunc(turn, isOwnWords)
}

// lastTurn returns the entries that follow the ending before the last.
func lastTurn(entries []harness.Entry) []harness.Entry {
	start := max(0, len(entries)-1)
	for start > 0 && entries[start-1].Ending == "" {
		start--
	}
	return entries[start:]
}

// mayAsk holds a person to one offer a day.
func (all lessons) mayAsk(now time.Time) bool {
	since, asked := now.Add(-day).UnixMilli(), 0
	for _, l := range all {
		if l.OfferedAt > since {
			return false
		}
		if l.AskedAt > since {
			asked++
		}
	}
	return asked < maxAskedPerDay
}

// noteTurn has a private chat's turn reviewed later, if it may hold a procedure. It calls no model.
func (s *Service) noteTurn(tx *store.Tx, c *store.Conversation) error {
	if c.Background || c.Shared || c.Target.To.Channel == people.API || !s.people.Config.Memory.Learn {
		return nil
	}
	turn, err := tx.Entries(c.ID, c.TurnSeq)
	if err != nil {
		return err
	}
	taught, corrected := says(turn, teaches), says(turn, corrects)
	if !taught && !corrected && !isLongTask(turn) {
		return nil
	}
	before, err := tx.EntriesBetween(c.ID, c.ContextSeq, c.TurnSeq)
	if err != nil || hasOutsideText(turn) || harness.HoldsOutsideText(slices.Concat(before, turn)) {
		return err
	}
	from := c.TurnSeq
	if previous := lastTurn(before); taught || corrected && hasCalls(previous) {
		from -= int64(len(previous))
	} else if !isLongTask(turn) {
		return nil // Only an answer was corrected, and no work.
	}
	all, err := lock(tx, c.Actor)
	if err != nil || !all.mayAsk(tx.Now()) {
		return err
	}
	if l := all.find(func(l Lesson) bool { return l.State == Noted && l.Conversation == c.ID }); l != nil {
		if l.Until = c.NextSeq; l.From < c.ContextSeq {
			l.From = from
		}
		return all.move(tx, l, Noted)
	}
	l := &Lesson{Person: c.Actor, Persona: c.Persona, Record: Record{Conversation: c.ID, From: from, Until: c.NextSeq}}
	if err := all.move(tx, l, Noted); err != nil {
		return err
	}
	return tx.Enqueue(job{l.ID}, s.people.Config.Memory.QuietAfter)
}
