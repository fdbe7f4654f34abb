package modeltest

import (
	"fmt"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

type responsesSpeaker struct {
	*response
	done []string
	// reasoningID ends the ids of the items that follow reasoning.
	reasoningID string
	// kind, id and call describe the open item, and grown is its text or arguments.
	kind, id string
	call     Call
	grown    string
}

func (s *responsesSpeaker) begin() {
	s.typed("response.created", `,"response":%s`, s.outcome("in_progress", `"output":[]`))
	if s.reply.Reasoning == nil {
		return
	}
	s.open("reasoning")
	s.reasoningID = s.id
	if text := *s.reply.Reasoning; text != "" {
		s.grow("response.reasoning_summary_text.delta", text)
	}
}

func (s *responsesSpeaker) say(piece string) {
	if s.kind != "message" {
		s.open("message")
	}
	s.grow("response.output_text.delta", piece)
}

func (s *responsesSpeaker) startCall(_ int, c Call) {
	s.close("completed")
	s.call = c
	s.open("function_call")
}

func (s *responsesSpeaker) addArgs(fragment string) {
	s.grow("response.function_call_arguments.delta", fragment)
}

func (s *responsesSpeaker) open(kind string) {
	s.close("completed")
	s.kind, s.grown = kind, ""
	s.id = fmt.Sprintf("%sr%dp%d%s", idPrefixes[kind], s.req.N, len(s.done), s.reasoningID)
	s.typed("response.output_item.added", `,"output_index":%d,"item":%s`, len(s.done), s.item("in_progress"))
}

func (s *responsesSpeaker) grow(event, more string) {
	s.grown += more
	s.typed(event, `,"item_id":%q,"output_index":%d,"delta":%s`, s.id, len(s.done), loopback.JSON(more))
}

func (s *responsesSpeaker) close(status string) {
	if s.kind != "" {
		item := s.item(status)
		s.typed("response.output_item.done", `,"output_index":%d,"item":%s`, len(s.done), item)
		s.done, s.kind = append(s.done, item), ""
	}
}

func (s *responsesSpeaker) item(status string) string {
	start := fmt.Sprintf(`{"type":%q,"id":%q,`, s.kind, s.id)
	switch s.kind {
	case "function_call":
		return start + fmt.Sprintf(`"status":%q,"call_id":%s,"name":%s,"arguments":%s}`, status, loopback.JSON(s.call.ID), loopback.JSON(s.call.Name), loopback.JSON(s.grown))
	case "message":
		phase := "final_answer"
		if len(s.reply.Calls) > 0 {
			phase = "commentary"
		}
		return start + fmt.Sprintf(`"status":%q,"role":"assistant","phase":%q,"content":[{"type":"output_text","annotations":[],"text":%s}]}`, status, phase, loopback.JSON(s.grown))
	}
	if s.req.encrypts && status != "in_progress" {
		start += fmt.Sprintf(`"encrypted_content":%q,`, s.rules.sign(s.req.Model, s.id))
	}
	if s.grown == "" {
		return start + `"summary":[]}`
	}
	return start + fmt.Sprintf(`"summary":[{"type":"summary_text","text":%s}]}`, loopback.JSON(s.grown))
}

func (s *responsesSpeaker) fail(f Failure) {
	s.typed("error", `,"error":%s`, f.inner(Responses))
	s.typed("response.failed", `,"response":%s`, s.outcome("failed", `"output":[],"error":`+string(f.inner(Responses))))
}

func (s *responsesSpeaker) end() {
	status, details := "completed", "null"
	if reason := map[string]string{"length": "max_output_tokens", "content_filter": "content_filter"}[s.reply.Finish]; reason != "" {
		status, details = "incomplete", fmt.Sprintf(`{"reason":%q}`, reason)
	}
	s.close(status)
	if s.req.Format == Codex {
		s.done = nil // That backend does not list the items again.
	}
	u := s.usage()
	outcome := s.outcome(status, fmt.Sprintf(`"error":null,"incomplete_details":%s,"output":[%s],`+
		`"usage":{"input_tokens":%d,"input_tokens_details":{"cached_tokens":%d,"cache_write_tokens":%d},"output_tokens":%d,"total_tokens":%d}`,
		details, strings.Join(s.done, ","), u.Input, u.Cached, u.CacheWritten, u.Output, u.Input+u.Output))
	s.typed("response."+status, `,"response":%s`, outcome)
	s.whole(outcome)
}

func (s *responsesSpeaker) outcome(status, members string) []byte {
	return fmt.Appendf(nil, `{"id":"resp_%d","object":"response","created_at":1,"model":%s,"status":%q,%s}`, s.req.N, loopback.JSON(s.req.Model), status, members)
}
