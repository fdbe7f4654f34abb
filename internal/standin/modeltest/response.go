package modeltest

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/clip"
)

// response writes one reply.
type response struct {
	server *Server
	w      http.ResponseWriter
	gone   <-chan struct{}
	req    Request
	reply  Reply
}

type wireChoice struct {
	Index   int        `json:"index"`
	Delta   *wireDelta `json:"delta,omitempty"`
	Message *wireDelta `json:"message,omitempty"`
	Finish  *string    `json:"finish_reason"`
}

type wireDelta struct {
	Role      string     `json:"role,omitempty"`
	Content   *string    `json:"content"`
	Reasoning *string    `json:"reasoning_content,omitempty"`
	Calls     []wireCall `json:"tool_calls,omitempty"`
}

func (r *response) write() {
	switch {
	case !r.pause(0):
	case r.reply.Drop && r.reply.CutAfter == "":
		panic(http.ErrAbortHandler)
	case r.reply.Failure != nil && (len(r.reply.Pieces) == 0 || !r.req.Stream):
		r.reply.Failure.write(r.w)
	case r.req.Stream:
		r.stream()
	default:
		r.whole()
	}
}

// pause reports whether to go on, once so many pieces have been sent.
func (r *response) pause(sent int) bool {
	h := r.reply.Hold
	if h == nil || h.pieces != sent {
		return true
	}
	h.reached.fire()
	select {
	case <-h.released.fired:
		return true
	case <-r.gone:
		h.abandoned.fire()
	case <-r.server.ended:
	}
	return false
}

func (r *response) stream() {
	r.w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	r.delta(wireDelta{Role: "assistant", Reasoning: r.reply.Reasoning})
	for i, piece := range r.reply.Pieces {
		piece, cut := r.upToCut(piece)
		r.delta(wireDelta{Content: &piece})
		if !r.pause(i+1) || r.endsAt(cut) {
			return
		}
	}
	if r.reply.Failure != nil {
		r.event(r.reply.Failure.body())
		return
	}
	for i, c := range r.reply.Calls {
		args, cut := r.upToCut(c.Args)
		first := r.call(i, c)
		r.delta(wireDelta{Calls: []wireCall{first}})
		// As with OpenAI, arguments follow in fragments that carry only the index.
		half := clip.Head(args, len(args)/2)
		for _, fragment := range []string{half, args[len(half):]} {
			next := wireCall{Index: first.Index}
			next.Function.Arguments = fragment
			r.delta(wireDelta{Calls: []wireCall{next}})
		}
		if r.endsAt(cut) {
			return
		}
	}
	if r.reply.CutAfter != "" {
		r.server.t.Errorf("modeltest: CutAfter %q is in no piece and no call's arguments", r.reply.CutAfter)
	}
	r.event(r.envelope("null", wireChoice{Delta: &wireDelta{}, Finish: r.finish()}))
	if r.req.IncludeUsage {
		r.event(r.envelope(r.usage()))
	}
	r.event([]byte("[DONE]"))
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

func (r *response) whole() {
	message := wireDelta{Role: "assistant", Reasoning: r.reply.Reasoning}
	if r.reply.Pieces != nil {
		message.Content = new(strings.Join(r.reply.Pieces, ""))
	}
	for i, c := range r.reply.Calls {
		call := r.call(i, c)
		call.Index, call.Function.Arguments = nil, c.Args
		message.Calls = append(message.Calls, call)
	}
	r.w.Header().Set("Content-Type", "application/json")
	_, _ = r.w.Write(r.envelope(r.usage(), wireChoice{Message: &message, Finish: r.finish()}))
}

// call returns all of a call but its arguments.
func (r *response) call(position int, c Call) wireCall {
	call := wireCall{Index: c.Index, ID: c.ID, Type: "function", ExtraContent: []byte(c.ExtraContent)}
	call.Function.Name = c.Name
	if call.Index == nil {
		call.Index = &position
	}
	if call.ID == "" && !c.NoID {
		call.ID = fmt.Sprintf("call_r%dp%d", r.req.N, position)
	}
	return call
}

func (r *response) finish() *string {
	switch {
	case r.reply.Finish != "":
		return &r.reply.Finish
	case len(r.reply.Calls) > 0:
		return new("tool_calls")
	}
	return new("stop")
}

func (r *response) usage() string {
	u := r.reply.Usage
	if u == (Usage{}) {
		u = Usage{Input: len(r.req.Body) / 4, Output: 1 + len(strings.Join(r.reply.Pieces, ""))/4 + 10*len(r.reply.Calls)}
	}
	return fmt.Sprintf(`{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,"prompt_tokens_details":{"cached_tokens":%d}}`,
		u.Input, u.Output, u.Input+u.Output, u.Cached)
}

func (r *response) envelope(usage string, choices ...wireChoice) []byte {
	object := "chat.completion"
	if r.req.Stream {
		object += ".chunk"
	}
	return fmt.Appendf(nil, `{"id":"chatcmpl-%d","object":%q,"created":1,"model":%s,"choices":%s,"usage":%s}`,
		r.req.N, object, encode(r.req.Model), encode(append([]wireChoice{}, choices...)), usage)
}

func (r *response) delta(d wireDelta) { r.event(r.envelope("null", wireChoice{Delta: &d})) }

func (r *response) event(data []byte) {
	fmt.Fprintf(r.w, "data: %s\n\n", data)
	_ = http.NewResponseController(r.w).Flush() // The client may have gone.
}
