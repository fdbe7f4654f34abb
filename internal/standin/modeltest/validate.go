package modeltest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"
)

// wireRequest has every field that is accepted. Any other is refused.
type wireRequest struct {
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
	MaxTokens           *int `json:"max_tokens"`
	MaxCompletionTokens *int `json:"max_completion_tokens"`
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

var (
	validName      = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	reasoningModel = regexp.MustCompile(`^(gpt-5|o[134])`)
)

func parseRequest(header http.Header, body []byte) (Request, error) {
	if !strings.HasPrefix(header.Get("Content-Type"), "application/json") {
		return Request{}, errors.New("the content type must be application/json")
	}
	if !utf8.Valid(body) {
		return Request{}, errors.New("the body is not valid UTF-8")
	}
	var wire wireRequest
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&wire); err != nil {
		return Request{}, err
	}
	if err := errors.Join(wire.checkOptions(), wire.checkTools(), checkMessages(wire.Messages)); err != nil {
		return Request{}, err
	}
	req := Request{
		Header: header, Body: string(body), Model: wire.Model,
		Stream: wire.Stream, IncludeUsage: wire.StreamOptions != nil && wire.StreamOptions.IncludeUsage,
		MaxTokens: orZero(wire.MaxTokens), MaxCompletionTokens: orZero(wire.MaxCompletionTokens),
	}
	for _, t := range wire.Tools {
		req.Tools = append(req.Tools, t.Function)
	}
	for _, m := range wire.Messages {
		message := Message{Role: m.Role, Text: orZero(m.Content).text, Images: orZero(m.Content).images, Reasoning: m.Reasoning, CallID: m.CallID}
		for _, c := range m.Calls {
			message.Calls = append(message.Calls, Call{ID: c.ID, Name: c.Function.Name, Args: c.Function.Arguments, ExtraContent: string(c.ExtraContent)})
		}
		req.Messages = append(req.Messages, message)
	}
	return req, nil
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

func (r wireRequest) checkOptions() error {
	switch {
	case r.Model == "":
		return errors.New("model is required")
	case r.StreamOptions != nil && !r.Stream:
		return errors.New("stream_options is allowed only with stream")
	case r.MaxTokens != nil && (r.MaxCompletionTokens != nil || reasoningModel.MatchString(r.Model)):
		return errors.New("max_tokens is not supported here; use max_completion_tokens alone")
	case r.MaxTokens != nil && *r.MaxTokens < 1, r.MaxCompletionTokens != nil && *r.MaxCompletionTokens < 1:
		return errors.New("the token limit must be at least 1")
	}
	return nil
}

func (r wireRequest) checkTools() error {
	if r.Tools != nil && len(r.Tools) == 0 || len(r.Tools) > 128 {
		return errors.New("tools must have from 1 to 128 entries")
	}
	seen := map[string]bool{}
	for _, t := range r.Tools {
		name := t.Function.Name
		if t.Type != "function" || !validName.MatchString(name) || seen[name] {
			return fmt.Errorf("tool %q must be a function with a unique name that matches %s", name, validName)
		}
		seen[name] = true
		if t.Function.Parameters == nil {
			continue
		}
		var schema jsonschema.Schema
		err := json.Unmarshal(t.Function.Parameters, &schema)
		if err == nil && (schema.Type != "object" || schema.Properties == nil) {
			err = errors.New("it must be an object with properties")
		}
		if err = errors.Join(err, checkSchema(&schema)); err != nil {
			return fmt.Errorf("invalid schema for tool %q: %w", name, err)
		}
	}
	return nil
}

func checkSchema(s *jsonschema.Schema) error {
	if s == nil {
		return nil
	}
	for _, kind := range append([]string{s.Type}, s.Types...) {
		if !slices.Contains([]string{"", "object", "array", "string", "integer", "number", "boolean", "null"}, kind) {
			return fmt.Errorf("%q is not a type", kind)
		}
		if kind == "array" && s.Items == nil {
			return errors.New("an array must have items")
		}
	}
	err := checkSchema(s.Items)
	for _, property := range s.Properties {
		err = errors.Join(err, checkSchema(property))
	}
	return err
}

func checkMessages(messages []wireMessage) error {
	if len(messages) == 0 {
		return errors.New("messages must not be empty")
	}
	var unanswered []string
	used := map[string]bool{}
	for i, m := range messages {
		if err := m.check(); err != nil {
			return fmt.Errorf("messages[%d]: %w", i, err)
		}
		if m.Role == "tool" {
			at := slices.Index(unanswered, m.CallID)
			if at < 0 {
				return fmt.Errorf("messages[%d]: the result for %q answers no open call", i, m.CallID)
			}
			unanswered = slices.Delete(unanswered, at, at+1)
			continue
		}
		if len(unanswered) > 0 {
			break
		}
		for _, c := range m.Calls {
			if used[c.ID] {
				return fmt.Errorf("messages[%d]: duplicate call id %q", i, c.ID)
			}
			used[c.ID], unanswered = true, append(unanswered, c.ID)
		}
	}
	if len(unanswered) > 0 {
		return fmt.Errorf("the calls %q are not followed by their results", unanswered)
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
		switch {
		case c.ID == "" || c.Type != "function" || !validName.MatchString(c.Function.Name):
			return fmt.Errorf("the call %q to %q must have an id, the type function and a valid name", c.ID, c.Function.Name)
		case !json.Valid([]byte(c.Function.Arguments)):
			return fmt.Errorf("the arguments of %q are not JSON", c.ID)
		}
	}
	return nil
}
