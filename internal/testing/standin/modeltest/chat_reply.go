package modeltest

import (
	"cmp"
	"fmt"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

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

type chatSpeaker struct {
	*response
	message wireDelta
	// index is that of the latest call.
	index *int
}

func (s *chatSpeaker) begin() {
	s.message = wireDelta{Role: "assistant", Reasoning: s.reply.Reasoning}
	s.delta(s.message)
}

func (s *chatSpeaker) say(piece string) {
	s.message.Content = new(orZero(s.message.Content) + piece)
	s.delta(wireDelta{Content: &piece})
}

func (s *chatSpeaker) startCall(position int, c Call) {
	s.index = cmp.Or(c.Index, &position)
	call := wireCall{Index: s.index, ID: c.ID, Type: "function", ExtraContent: []byte(c.ExtraContent)}
	call.Function.Name = c.Name
	s.delta(wireDelta{Calls: []wireCall{call}})
	call.Index, call.Function.Arguments = nil, c.Args
	s.message.Calls = append(s.message.Calls, call)
}

// addArgs sends, as OpenAI does, a fragment that carries only the index.
func (s *chatSpeaker) addArgs(fragment string) {
	next := wireCall{Index: s.index}
	next.Function.Arguments = fragment
	s.delta(wireDelta{Calls: []wireCall{next}})
}

func (s *chatSpeaker) fail(f Failure) { s.event("", f.body(Chat)) }

func (s *chatSpeaker) end() {
	finish, u := cmp.Or(s.reply.Finish, "stop"), s.usage()
	if s.reply.Finish == "" && len(s.reply.Calls) > 0 {
		finish = "tool_calls"
	}
	usage := fmt.Sprintf(`{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,"prompt_tokens_details":{"cached_tokens":%d,"cache_write_tokens":%d}}`,
		u.Input, u.Output, u.Input+u.Output, u.Cached, u.CacheWritten)
	s.event("", s.envelope("null", wireChoice{Delta: &wireDelta{}, Finish: &finish}))
	if s.req.IncludeUsage {
		s.event("", s.envelope(usage))
	}
	s.event("", []byte("[DONE]"))
	s.whole(s.envelope(usage, wireChoice{Message: &s.message, Finish: &finish}))
}

func (s *chatSpeaker) envelope(usage string, choices ...wireChoice) []byte {
	object := "chat.completion"
	if s.req.Stream {
		object += ".chunk"
	}
	return fmt.Appendf(nil, `{"id":"chatcmpl-%d","object":%q,"created":1,"model":%s,"choices":%s,"usage":%s}`,
		s.req.N, object, loopback.JSON(s.req.Model), loopback.JSON(append([]wireChoice{}, choices...)), usage)
}

func (s *chatSpeaker) delta(d wireDelta) { s.event("", s.envelope("null", wireChoice{Delta: &d})) }
