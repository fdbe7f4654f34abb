package modeltest

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

type anthropicSpeaker struct {
	*response
	// sent holds each block whole. The last one is open while kind is set.
	sent []string
	kind string
}

func (s *anthropicSpeaker) begin() {
	s.typed("message_start", `,"message":%s`, s.message("null", 1))
	s.typed("ping", "")
	if s.reply.Reasoning == nil {
		return
	}
	text, signature := loopback.JSON(*s.reply.Reasoning), s.rules.sign(s.req.Model, *s.reply.Reasoning, s.req.boundPrefix()...)
	s.open("thinking", `"thinking":"","signature":""`, fmt.Sprintf(`"thinking":%s,"signature":%q`, text, signature))
	s.delta("thinking_delta", "thinking", *s.reply.Reasoning)
	s.delta("signature_delta", "signature", signature)
}

func (s *anthropicSpeaker) say(piece string) {
	if s.kind != "text" {
		s.open("text", `"text":""`, `"text":`+string(loopback.JSON(strings.Join(s.reply.Pieces, ""))))
	}
	s.delta("text_delta", "text", piece)
}

func (s *anthropicSpeaker) startCall(_ int, c Call) {
	start := fmt.Sprintf(`"id":%s,"name":%s,"input":`, loopback.JSON(c.ID), loopback.JSON(c.Name))
	s.open("tool_use", start+"{}", start+cmp.Or(c.Args, "{}"))
}

func (s *anthropicSpeaker) addArgs(fragment string) {
	s.delta("input_json_delta", "partial_json", fragment)
}

func (s *anthropicSpeaker) open(kind, atStart, atEnd string) {
	s.close()
	s.typed("content_block_start", `,"index":%d,"content_block":{"type":%q,%s}`, len(s.sent), kind, atStart)
	s.kind, s.sent = kind, append(s.sent, fmt.Sprintf(`{"type":%q,%s}`, kind, atEnd))
}

func (s *anthropicSpeaker) delta(kind, key, value string) {
	s.typed("content_block_delta", `,"index":%d,"delta":{"type":%q,%q:%s}`, len(s.sent)-1, kind, key, loopback.JSON(value))
}

func (s *anthropicSpeaker) close() {
	if s.kind != "" {
		s.typed("content_block_stop", `,"index":%d`, len(s.sent)-1)
	}
}

func (s *anthropicSpeaker) fail(f Failure) { s.event("error", f.body(Anthropic)) }

func (s *anthropicSpeaker) end() {
	s.close()
	stop := "end_turn"
	if len(s.reply.Calls) > 0 {
		stop = "tool_use"
	}
	stop = cmp.Or(map[string]string{"length": "max_tokens", "content_filter": "refusal"}[s.reply.Finish], stop)
	s.typed("message_delta", `,"delta":{"stop_reason":%q,"stop_sequence":null},"usage":{"output_tokens":%d}`, stop, s.usage().Output)
	s.typed("message_stop", "")
	s.whole(s.message(`"`+stop+`"`, s.usage().Output))
}

func (s *anthropicSpeaker) message(stop string, output int) []byte {
	u := s.usage()
	return fmt.Appendf(nil, `{"id":"msg_%d","type":"message","role":"assistant","model":%s,"content":[%s],"stop_reason":%s,`+
		`"usage":{"input_tokens":%d,"cache_read_input_tokens":%d,"cache_creation_input_tokens":%d,"output_tokens":%d}}`,
		s.req.N, loopback.JSON(s.req.Model), strings.Join(s.sent, ","), stop, u.Input-u.Cached-u.CacheWritten, u.Cached, u.CacheWritten, output)
}
