package modeltest

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// response writes one reply.
type response struct {
	server *Server
	rules  rules
	w      http.ResponseWriter
	ctx    context.Context // the request's
	req    Request
	reply  Reply
}

// speaker puts a reply in one format's events, and ends with the whole of it if
// the request is not for a stream.
type speaker interface {
	// begin sends the reasoning too.
	begin()
	say(piece string)
	startCall(position int, c Call)
	addArgs(fragment string)
	fail(Failure)
	end()
}

func (r *response) write() {
	switch {
	case !r.pause(0):
	case r.reply.Drop && r.reply.CutAfter == "":
		panic(http.ErrAbortHandler)
	case r.reply.Failure != nil && (len(r.reply.Pieces) == 0 || !r.req.Stream):
		r.reply.Failure.Write(r.w, r.req.Format)
	default:
		r.play(r.speaker())
	}
}

func (r *response) speaker() speaker {
	r.w.Header().Set("Content-Type", "application/json")
	if r.req.Stream {
		r.w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	}
	switch r.req.Format {
	case Chat:
		return &chatSpeaker{response: r}
	case Anthropic:
		return &anthropicSpeaker{response: r}
	}
	return &responsesSpeaker{response: r}
}

// pause reports whether to go on, once so many pieces have been sent.
func (r *response) pause(sent int) bool {
	h := r.reply.Hold
	if h == nil || h.pieces != sent {
		return true
	}
	h.server.change(func() { h.reached = true })
	released := h.server.Until(r.ctx, func() bool { return h.released })
	if !released {
		h.server.change(func() { h.abandoned = true })
	}
	return released
}

func (r *response) play(s speaker) {
	s.begin()
	for i, piece := range r.reply.Pieces {
		piece, cut := r.upToCut(piece)
		s.say(piece)
		if !r.pause(i+1) || r.endsAt(cut) {
			return
		}
	}
	if r.reply.Failure != nil {
		s.fail(*r.reply.Failure)
		return
	}
	for i, c := range r.reply.Calls {
		if c.ID == "" && !c.NoID {
			c.ID = fmt.Sprintf("call_r%dp%d", r.req.N, i)
		}
		args, cut := r.upToCut(c.Args)
		half := clip.Head(args, len(args)/2)
		s.startCall(i, c)
		s.addArgs(half)
		s.addArgs(args[len(half):])
		if r.endsAt(cut) {
			return
		}
	}
	if r.reply.CutAfter != "" {
		r.server.T.Errorf("modeltest: CutAfter %q is in no piece and no call's arguments", r.reply.CutAfter)
	}
	s.end()
}

func (r *response) upToCut(text string) (string, bool) {
	before, _, found := strings.Cut(text, r.reply.CutAfter)
	if !found || r.reply.CutAfter == "" {
		return text, false
	}
	return before + r.reply.CutAfter, true
}

func (r *response) endsAt(cut bool) bool {
	if cut && r.reply.Drop {
		panic(http.ErrAbortHandler)
	}
	return cut
}

func (r *response) usage() Usage {
	if r.reply.Usage != (Usage{}) {
		return r.reply.Usage
	}
	return Usage{Input: len(r.req.Body) / 4, Output: 1 + len(strings.Join(r.reply.Pieces, ""))/4 + 10*len(r.reply.Calls)}
}

// event sends data, if the request is for a stream.
func (r *response) event(name string, data []byte) {
	if !r.req.Stream {
		return
	}
	if name != "" {
		fmt.Fprintf(r.w, "event: %s\n", name)
	}
	fmt.Fprintf(r.w, "data: %s\n\n", data)
	_ = http.NewResponseController(r.w).Flush() // The client may have gone.
}

// typed sends an event that has its name as its type, and then the members given.
func (r *response) typed(name, members string, args ...any) {
	r.event(name, fmt.Appendf(nil, `{"type":%q%s}`, name, fmt.Sprintf(members, args...)))
}

// whole sends data, if the request is not for a stream.
func (r *response) whole(data []byte) {
	if !r.req.Stream {
		_, _ = r.w.Write(data) // The client may have gone.
	}
}
