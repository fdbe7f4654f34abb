package telegramtest

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"
)

// Error is a refusal by the API.
type Error struct {
	Code        int
	Description string
	// RetryAfter is in seconds.
	RetryAfter int
	MigrateTo  int64

	oneMethod bool
}

// Refusals in Telegram's words, for [Rule.Fail].
var (
	BadMarkup    = Error{Code: 400, Description: `Bad Request: can't parse entities: Unsupported start tag "br" at byte offset 4`}
	Unauthorized = Error{Code: 401, Description: "Unauthorized"}
	Blocked      = Error{Code: 403, Description: "Forbidden: bot was blocked by the user"}
	NotFound     = Error{Code: 404, Description: "Not Found"}
	Conflict     = Error{Code: 409, Description: "Conflict: terminated by other getUpdates request; make sure that only one bot instance is running"}
	BadGateway   = Error{Code: 502, Description: "Bad Gateway"}
)

// Outcomes that are not replies. They are told apart by address.
var (
	dropped     = Error{Description: "the connection was dropped"}
	interrupted = Error{Description: "a fault came up during the poll"}
)

// TooManyRequests is a 429. The server then enforces it on the call's chat:
// see [Server.Violations].
func TooManyRequests(seconds int) Error {
	return Error{Code: 429, Description: fmt.Sprint("Too Many Requests: retry after ", seconds), RetryAfter: seconds}
}

// TooManyOfThese is a 429 that holds only for the method that met it.
func TooManyOfThese(seconds int) Error {
	e := TooManyRequests(seconds)
	e.oneMethod = true
	return e
}

func badRequest(why string) *Error { return &Error{Code: 400, Description: "Bad Request: " + why} }

// Rule is a choice of calls, waiting to be told what goes wrong with them.
type Rule struct {
	s     *Server
	match Match
}

// On starts a fault:
//
//	tg.On(Match{Method: "sendMessage", Skip: 2, Times: 1}).Fail(TooManyRequests(25))
//
// The oldest fault that matches a call takes it. One that names getUpdates also
// takes a poll that is already waiting.
func (s *Server) On(m Match) Rule { return Rule{s, m} }

// Fail refuses the calls.
func (r Rule) Fail(e Error) *Fault { return r.add(&Fault{failure: &e}) }

// Hang neither carries out nor answers the calls, like a dead connection. One
// that hangs stays so after Clear, until its caller gives up.
func (r Rule) Hang() *Fault { return r.add(&Fault{hang: true}) }

// Drop carries out the calls, then closes the connection with no answer.
func (r Rule) Drop() *Fault { return r.add(&Fault{drop: true}) }

// Hold keeps the calls waiting until Clear. One whose caller has gone by then
// is never carried out.
func (r Rule) Hold() *Fault { return r.add(&Fault{holdBefore: true}) }

// HoldAnswer carries out the calls, and keeps their answers back until Clear.
func (r Rule) HoldAnswer() *Fault { return r.add(&Fault{holdAfter: true}) }

func (r Rule) add(f *Fault) *Fault {
	defer r.s.Change()()
	f.s, f.match = r.s, r.match
	r.s.faults = append(r.s.faults, f)
	return f
}

// Fault is a fault in force.
type Fault struct {
	s     *Server
	match Match

	failure                           *Error
	hang, drop, holdBefore, holdAfter bool

	seen    int
	hits    []*Call
	cleared bool
}

// Clear ends the fault and releases the calls that it holds.
func (f *Fault) Clear() {
	defer f.s.Change()()
	f.cleared = true
}

// Wait returns the first call that the fault hit.
func (f *Fault) Wait() (hit Call) {
	f.s.T.Helper()
	f.s.Await(fmt.Sprintf("a call to hit the fault on %+v", f.match), func() bool {
		if len(f.hits) > 0 {
			hit = *f.hits[0]
		}
		return len(f.hits) > 0
	})
	return hit
}

func (f *Fault) live() bool { return !f.cleared && (f.match.Times == 0 || len(f.hits) < f.match.Times) }

// takeFault returns the fault that hits c, or one that does nothing.
func (s *Server) takeFault(c *Call) *Fault {
	for _, f := range s.faults {
		if !f.live() || !f.match.matches(c) {
			continue
		}
		if f.seen++; f.seen > f.match.Skip {
			f.hits = append(f.hits, c)
			s.Notify()
			return f
		}
	}
	return &Fault{}
}

func (s *Server) pollFaultDue(c *Call) bool {
	return slices.ContainsFunc(s.faults, func(f *Fault) bool {
		return f.live() && f.match.Method == c.Method && f.match.matches(c) && f.seen >= f.match.Skip
	})
}

// answer carries out a call, as far as the faults let it. The lock is held.
func (s *Server) answer(ctx context.Context, c *Call) (any, *Error) {
	if failure := s.enforceBan(c); failure != nil {
		return nil, failure
	}
	f := s.takeFault(c)
	released := func() bool { return f.cleared && !f.hang }
	if f.failure != nil {
		if f.failure.RetryAfter > 0 && s.chats[c.Chat] != nil {
			s.chats[c.Chat].ban = ban{c, time.Now().Add(time.Duration(f.failure.RetryAfter) * time.Second), f.failure.oneMethod}
		}
		return nil, f.failure
	}
	if (f.hang || f.holdBefore) && !s.UntilLocked(ctx, released) {
		return nil, &dropped
	}
	result, failure := s.dispatch(ctx, c)
	if failure == &interrupted {
		return s.answer(ctx, c)
	}
	s.Notify()
	if f.drop || f.holdAfter && !s.UntilLocked(ctx, released) {
		return nil, &dropped
	}
	return result, failure
}

// ban is a 429 in force on a chat.
type ban struct {
	cause     *Call
	ends      time.Time
	oneMethod bool
}

// onItsWay is how long after a 429 another kind of call may still arrive from a
// bot that had not yet heard of it.
const onItsWay = 250 * time.Millisecond

func (s *Server) enforceBan(c *Call) *Error {
	in := s.chats[c.Chat]
	if in == nil || !c.At.Before(in.ban.ends) || in.ban.oneMethod && c.Method != in.ban.cause.Method {
		return nil
	}
	if c.Method == in.ban.cause.Method || c.At.Sub(in.ban.cause.At) > onItsWay {
		s.violations = append(s.violations, *c)
	}
	return new(TooManyRequests(int(math.Ceil(in.ban.ends.Sub(c.At).Seconds()))))
}

// Violations returns the calls made to a chat before its retry_after had passed.
func (s *Server) Violations() []Call {
	s.Mu.Lock()
	defer s.Mu.Unlock()
	return slices.Clone(s.violations)
}
