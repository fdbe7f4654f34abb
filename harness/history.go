package harness

import (
	"cmp"
	"slices"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// history answers questions about a transcript.
type history []Entry

// turn returns the entries of the unfinished turn, if there is one.
func (h history) turn() history {
	for i, e := range slices.Backward(h) {
		if e.Ending != "" {
			return h[i+1:]
		}
	}
	return h
}

// lastStep returns the turn's latest assistant entry and all that follows it.
func (h history) lastStep() history {
	turn := h.turn()
	for i, e := range slices.Backward(turn) {
		if e.Kind == AssistantEntry {
			return turn[i:]
		}
	}
	return nil
}

func (h history) find(kind Kind, callID string) (Entry, bool) {
	for _, e := range h {
		if e.Kind == kind && e.CallID == callID {
			return e, true
		}
	}
	return Entry{}, false
}

type openCall struct {
	model.Call
	started bool
	// hooked is nil until hooks have seen the call. Its arguments are then theirs.
	hooked *Entry
	// pause is the latest question that the call has put while it ran, if any.
	pause *tool.Pause
}

// openCalls returns the calls that have no result, in the order they were made.
func (h history) openCalls() []openCall {
	step := h.lastStep()
	if len(step) == 0 {
		return nil
	}
	var open []openCall
	for _, call := range step[0].Calls {
		if _, done := step.find(ResultEntry, call.ID); !done {
			_, started := step.find(StartEntry, call.ID)
			c := openCall{Call: call, started: started}
			if hooked, ok := step.find(HookEntry, call.ID); ok {
				c.Args, c.hooked = cmp.Or(hooked.Args, call.Args), &hooked
			}
			for _, e := range step {
				if e.Kind == QuestionEntry && e.CallID == call.ID {
					c.pause = e.Pause
				}
			}
			open = append(open, c)
		}
	}
	return open
}

// directResult returns the result of the user's own call, if that is the last step.
func (h history) directResult() (Entry, bool) {
	step := h.lastStep()
	if len(step) == 0 || !step[0].Direct || step[0].Prelude {
		return Entry{}, false
	}
	return step.find(ResultEntry, step[0].Calls[0].ID)
}

// closeDirect returns the notice that ends a direct call's turn. Results that were worded for the
// model are reworded for the user.
func closeDirect(l lang.Lang, result Entry) Entry {
	switch {
	case result.Outcome == Unknown:
		return notice(Interrupted, l.T("This was interrupted, so it may have run fully, in part or not at all."))
	case result.Text == deniedByUser, result.Text == overtaken:
		return notice(Interrupted, l.T("Not run."))
	case result.Text == noOutput:
		return notice(RanDirectly, l.T("(no output)"))
	}
	return notice(RanDirectly, result.Text)
}

// hasUnknownOutcome reports whether the latest call on subject has an unknown outcome.
func (h history) hasUnknownOutcome(subject string) bool {
	for i, e := range slices.Backward(h) {
		if e.Kind == StartEntry && e.Subject == subject {
			end, _ := h[i:].find(ResultEntry, e.CallID)
			return end.Outcome == Unknown
		}
	}
	summary, ok := h.last(SummaryEntry)
	return ok && slices.Contains(summary.Mark.Doubts, subject)
}

// unknownOutcomes returns the subjects whose latest call has an unknown outcome.
func (h history) unknownOutcomes() (subjects []string) {
	for _, e := range h {
		switch e.Kind {
		case StartEntry:
			subjects = append(subjects, e.Subject)
		case SummaryEntry:
			subjects = append(subjects, e.Mark.Doubts...)
		}
	}
	slices.Sort(subjects)
	return slices.DeleteFunc(slices.Compact(subjects), func(subject string) bool { return !h.hasUnknownOutcome(subject) })
}

func (h history) last(kind Kind) (Entry, bool) {
	for _, e := range slices.Backward(h) {
		if e.Kind == kind {
			return e, true
		}
	}
	return Entry{}, false
}

// withUniqueIDs renames the calls whose ids are missing or already taken. Some
// models number their calls from zero in every message.
func (h history) withUniqueIDs(calls []model.Call) []model.Call {
	if len(calls) == 0 {
		return nil
	}
	taken := map[string]bool{"": true}
	for _, e := range h {
		for _, call := range e.Calls {
			taken[call.ID] = true
		}
	}
	calls = slices.Clone(calls)
	for i := range calls {
		if taken[calls[i].ID] {
			calls[i].ID = newCallID()
		}
		taken[calls[i].ID] = true
	}
	return calls
}

// lastProfile returns the profile of the model that last wrote, if any has.
func (h history) lastProfile() string {
	for _, e := range slices.Backward(h) {
		if e.Profile != "" {
			return e.Profile
		}
	}
	return ""
}

// unanswered returns the turn's entries since the model last wrote.
func (h history) unanswered() history {
	turn := h.turn()
	for i, e := range slices.Backward(turn) {
		if e.Kind == AssistantEntry && !e.Direct {
			return turn[i+1:]
		}
	}
	return turn
}
