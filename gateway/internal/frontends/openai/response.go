package openai

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/clients"
)

type failure struct {
	Error problem `json:"error"`
}

type problem struct {
	Message string  `json:"message"`
	Type    string  `json:"type"`
	Param   *string `json:"param"`
	Code    *string `json:"code"`
}

func failureOf(status int, reason string) failure {
	p := problem{Message: reason, Type: "invalid_request_error"}
	switch {
	case status == http.StatusUnauthorized:
		p.Code = new("invalid_api_key")
	case status >= http.StatusInternalServerError:
		p.Type = "server_error"
	}
	return failure{p}
}

func respond[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The client has gone.
}

// fail answers with an error in OpenAI's shape.
func fail(w http.ResponseWriter, status int, reason string) {
	if status == http.StatusConflict {
		w.Header().Set("X-Should-Retry", "false") // OpenAI's libraries would otherwise repeat the request.
	}
	respond(w, status, failureOf(status, reason))
}

type completion struct {
	ID      string   `json:"id"`
	Object  string   `json:"object"`
	Created int64    `json:"created"`
	Model   string   `json:"model"`
	Choices []choice `json:"choices"`
	Usage   *usage   `json:"usage,omitempty"`
}

type choice struct {
	Index        int     `json:"index"`
	Message      *said   `json:"message,omitempty"`
	Delta        *delta  `json:"delta,omitempty"`
	FinishReason *string `json:"finish_reason"`
}

type said struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

type delta struct {
	Role    string `json:"role,omitempty"`
	Content string `json:"content,omitempty"`
}

type usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
}

// response writes one completion, whole or as events.
type response struct {
	w    http.ResponseWriter
	head completion
	// streams and withUsage are as the client asked.
	streams, withUsage bool
	// sent is all the text that has been streamed. The first whole of the replies are in it, and open of the next.
	sent  []byte
	whole int
	open  string
}

func (r *response) event(data string) {
	fmt.Fprint(r.w, data, "\n\n")
	_ = http.NewResponseController(r.w).Flush() // The request's context tells if the client has gone.
}

func (r *response) chunk(choices []choice, used *usage) {
	c := r.head
	c.Object, c.Choices, c.Usage = "chat.completion.chunk", choices, used
	data, _ := json.Marshal(c) // It has only strings and numbers.
	r.event("data: " + string(data))
}

func (r *response) begin() {
	if r.streams {
		r.w.Header().Set("Content-Type", "text/event-stream")
		r.w.Header().Set("Cache-Control", "no-store")
		r.w.Header().Set("X-Accel-Buffering", "no")
		r.chunk([]choice{{Delta: &delta{Role: "assistant"}}}, nil)
	}
}

// keepAlive stops proxies from ending a quiet stream.
func (r *response) keepAlive() {
	if r.streams {
		r.event(": working")
	}
}

// stream catches up with the replies and the draft of the next.
func (r *response) stream(replies []clients.Reply, draft string) {
	for ; r.whole < len(replies); r.whole++ {
		r.extend(replies[r.whole].Text)
		r.open = ""
	}
	// A draft can be read just after its reply is stored.
	if !slices.ContainsFunc(replies, func(reply clients.Reply) bool {
		return strings.HasPrefix(strings.TrimSpace(reply.Text), strings.TrimSpace(draft))
	}) {
		r.extend(draft)
	}
}

// extend streams what text adds to the open reply. Nothing can be taken back, so one that starts over follows as a paragraph.
func (r *response) extend(text string) {
	text = strings.TrimSpace(text)
	more, goesOn := strings.CutPrefix(text, r.open)
	if !r.streams || strings.HasPrefix(r.open, text) {
		return
	}
	if (!goesOn || r.open == "") && len(r.sent) > 0 {
		more = "\n\n" + more
	}
	if r.open, r.sent = text, append(r.sent, more...); r.w != nil {
		r.chunk([]choice{{Delta: &delta{Content: more}}}, nil)
	}
}

// answer returns the completion's whole text. Without a stream, it leaves out what was said on the way, unless that is all.
func (r *response) answer(replies []clients.Reply) string {
	if r.streams {
		// A copy that writes nowhere catches up, since this runs within a transaction.
		ahead := response{streams: true, sent: slices.Clone(r.sent), whole: r.whole, open: r.open}
		ahead.stream(replies, "")
		return string(ahead.sent)
	}
	isFinal := slices.ContainsFunc(replies, func(reply clients.Reply) bool { return !reply.Interim })
	var texts []string
	for _, reply := range replies {
		if !reply.Interim || !isFinal {
			texts = append(texts, reply.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}

// end fails if the client has gone. With any status but 200, the replies are an error's message.
func (r *response) end(status int, replies []clients.Reply, used usage) error {
	if status != http.StatusOK {
		// The turn may have acted, or may yet go on, so a library must not repeat it.
		r.w.Header().Set("X-Should-Retry", "false")
		r.fail(status, new(response).answer(replies))
		return http.NewResponseController(r.w).Flush()
	}
	stop := new("stop")
	if !r.streams {
		c := r.head
		c.Object, c.Usage, c.Choices = "chat.completion", &used, []choice{{Message: &said{"assistant", r.answer(replies)}, FinishReason: stop}}
		respond(r.w, http.StatusOK, c)
		return http.NewResponseController(r.w).Flush()
	}
	r.stream(replies, "")
	if r.chunk([]choice{{Delta: &delta{}, FinishReason: stop}}, nil); r.withUsage {
		r.chunk([]choice{}, &used)
	}
	r.event("data: [DONE]")
	return http.NewResponseController(r.w).Flush()
}

// fail ends a response that has begun.
func (r *response) fail(status int, reason string) {
	if !r.streams {
		fail(r.w, status, reason)
		return
	}
	data, _ := json.Marshal(failureOf(status, reason)) // It has only strings.
	r.event("data: " + string(data))
}
