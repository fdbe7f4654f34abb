package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

// chatRequest has every field that is accepted. Any other is refused.
type chatRequest struct {
	Model    string        `json:"model"`
	Messages []wireMessage `json:"messages"`
	Tools    []struct {
		Type     string `json:"type"`
		Function Tool   `json:"function"`
	} `json:"tools"`
	Stream        bool `json:"stream"`
	StreamOptions *struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Effort              string `json:"reasoning_effort"`
	MaxTokens           *int   `json:"max_tokens"`
	MaxCompletionTokens *int   `json:"max_completion_tokens"`
}

type wireMessage struct {
	Role      string     `json:"role"`
	Content   *content   `json:"content"`
	Reasoning *string    `json:"reasoning_content"`
	Calls     []wireCall `json:"tool_calls"`
	CallID    string     `json:"tool_call_id"`
}

type wireCall struct {
	Index    *int   `json:"index,omitempty"`
	ID       string `json:"id,omitempty"`
	Type     string `json:"type,omitempty"`
	Function struct {
		Name      string `json:"name,omitempty"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

var reasoningModel = regexp.MustCompile(`^(gpt-[5-9]|o[134])`)

func (r *Request) parseChat(body []byte, top fields) error {
	var wire chatRequest
	if err := loopback.DecodeStrictly(body, &wire); err != nil {
		return err
	}
	r.Model, r.Effort, r.Stream = wire.Model, wire.Effort, wire.Stream
	r.IncludeUsage = wire.StreamOptions != nil && wire.StreamOptions.IncludeUsage
	r.MaxTokens, r.MaxCompletionTokens = orZero(wire.MaxTokens), orZero(wire.MaxCompletionTokens)
	r.RawMessages = top.list("messages")
	for _, t := range wire.Tools {
		if t.Type != "function" {
			return fmt.Errorf("tool %q must be a function", t.Function.Name)
		}
		r.Tools = append(r.Tools, t.Function)
	}
	for i, m := range wire.Messages {
		if err := m.check(); err != nil {
			return fmt.Errorf("messages[%d]: %w", i, err)
		}
		message := Message{Role: m.Role, Text: orZero(m.Content).text, Images: orZero(m.Content).images, Reasoning: m.Reasoning, CallID: m.CallID}
		for _, c := range m.Calls {
			message.Calls = append(message.Calls, Call{ID: c.ID, Name: c.Function.Name, Args: c.Function.Arguments, ExtraContent: string(c.ExtraContent)})
		}
		r.Messages, r.Breakpoints = append(r.Messages, message), r.Breakpoints+orZero(m.Content).breakpoints
	}
	if r.Breakpoints > 4 || r.Breakpoints > 0 && !strings.Contains(r.Model, "claude") {
		return errors.New("cache_control is only for Claude, on at most 4 blocks")
	}
	return wire.checkOptions()
}

func (r chatRequest) checkOptions() error {
	switch {
	case r.Tools != nil && len(r.Tools) == 0:
		return errors.New("tools must not be empty")
	case r.StreamOptions != nil && !r.Stream:
		return errors.New("stream_options is allowed only with stream")
	case r.MaxTokens != nil && (r.MaxCompletionTokens != nil || reasoningModel.MatchString(r.Model)):
		return errors.New("max_tokens is not supported here; use max_completion_tokens alone")
	case r.MaxTokens != nil && *r.MaxTokens < 1, r.MaxCompletionTokens != nil && *r.MaxCompletionTokens < 1:
		return errors.New("the token limit must be at least 1")
	}
	return nil
}

func (m wireMessage) check() error {
	switch {
	case !slices.Contains([]string{"system", "developer", "user", "assistant", "tool"}, m.Role):
		return fmt.Errorf("%q is not a role", m.Role)
	case m.Role != "assistant" && (m.Content == nil || m.Calls != nil):
		return fmt.Errorf("a %s message must have content and no calls", m.Role)
	case m.Role == "assistant" && orZero(m.Content).text == "" && len(m.Calls) == 0:
		return errors.New("an assistant message must have content or calls")
	case m.Calls != nil && len(m.Calls) == 0:
		return errors.New("tool_calls must not be empty")
	}
	for _, c := range m.Calls {
		if len(c.ID) > 40 || c.Type != "function" {
			return fmt.Errorf("the call %q must have an id of at most 40 characters, and the type function", c.ID)
		}
	}
	if m.Role == "user" {
		return m.Content.only("text", "image_url")
	}
	return orZero(m.Content).only("text")
}
