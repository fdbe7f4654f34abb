package modeltest

import (
	"fmt"
	"net/http"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

// Reply is what the server does with a request. The zero Reply has null content
// and no calls.
type Reply struct {
	// Pieces is the text, in the pieces in which it is streamed.
	Pieces []string
	// Reasoning is sent if it is set, even when it is empty: as reasoning_content,
	// as an encrypted item or as signed thinking.
	Reasoning *string
	Calls     []Call
	// Finish is the finish reason: by default "stop", or "tool_calls". The other
	// formats send their own for "length" and "content_filter".
	Finish string
	// Usage is estimated from the sizes of the request and the reply if it is zero.
	Usage Usage

	// CutAfter ends the stream, with no finish reason, just after this text in a
	// piece or in a call's arguments.
	CutAfter string
	// Drop makes that cut a broken connection. Without CutAfter, the connection
	// breaks before any response.
	Drop bool
	// Hold pauses the reply.
	Hold *Hold
	// Failure is sent in place of a response or, if there are Pieces, as an error
	// event after them.
	Failure *Failure
}

// Call is a tool call, in a reply or in a request's history.
type Call struct {
	// ID is made up, and unique, if it is empty and NoID is false.
	ID   string
	NoID bool
	// Index is the call's index in the stream, by default its position.
	Index *int
	Name  string
	// Args is sent as it is, so it need not be JSON.
	Args string
	// ExtraContent is JSON, such as a thought signature.
	ExtraContent string
}

// Usage counts tokens. Input includes Cached and CacheWritten.
type Usage struct{ Input, Cached, CacheWritten, Output int }

// Failure is an error, sent in the shape of the request's format.
type Failure struct {
	Status        int
	Code, Message string
	// RetryAfter is the header's value: seconds, or a date.
	RetryAfter string
	// ResetsIn is the seconds until a subscription's usage limit ends.
	ResetsIn int
}

// Say replies with text.
func Say(pieces ...string) Reply { return Reply{Pieces: pieces} }

// Use replies with one call. See [Calling] for args.
func Use(name string, args any) Reply { return Reply{Calls: []Call{Calling(name, args)}} }

// Calling makes a call. A string is the arguments as they are; anything else is
// encoded as JSON.
func Calling(name string, args any) Call {
	if text, ok := args.(string); ok {
		return Call{Name: name, Args: text}
	}
	return Call{Name: name, Args: string(loopback.JSON(args))}
}

// Fail replies with an HTTP error.
func Fail(status int, code, message string) Reply {
	return Reply{Failure: &Failure{Status: status, Code: code, Message: message}}
}

// RateLimit replies with status 429 and a Retry-After header.
func RateLimit(seconds int) Reply {
	reply := Fail(http.StatusTooManyRequests, "rate_limit_exceeded", "Rate limit reached.")
	reply.Failure.RetryAfter = fmt.Sprint(seconds)
	return reply
}

// Held returns the reply, paused by h.
func (r Reply) Held(h *Hold) Reply {
	r.Hold = h
	return r
}

// Cut returns the reply with CutAfter set.
func (r Reply) Cut(after string) Reply {
	r.CutAfter = after
	return r
}

// Hold pauses every reply that carries it, until it is released or that reply's
// client goes away.
type Hold struct {
	server                       *Server
	pieces                       int
	reached, released, abandoned bool
}

// Hold returns a pause that comes after so many pieces of text. With 0, not even
// the headers are sent.
func (s *Server) Hold(pieces int) *Hold { return &Hold{server: s, pieces: pieces} }

// Release lets held replies go on, and later ones pass. It may be called again.
func (h *Hold) Release() { h.server.change(func() { h.released = true }) }

// Wait returns once a reply has reached the pause.
func (h *Hold) Wait() {
	h.server.T.Helper()
	h.server.Await("a reply to reach the hold", func() bool { return h.reached })
}

// WaitAbandoned returns once a client has given up on a held reply.
func (h *Hold) WaitAbandoned() {
	h.server.T.Helper()
	h.server.Await("a client to give up on a held reply", func() bool { return h.abandoned })
}
