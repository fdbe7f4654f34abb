package modeltest

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

// rules are the refusals that depend on the service, the model or the account. A
// client cannot foresee them, so they do not fail the test.
type rules struct {
	window      int
	perMinute   int
	unsupported []string
	demands     []Demand
	// account is part of each signature.
	account int
}

// Demand is something that some compatible services insist on.
type Demand int

// The demands.
const (
	// Reasoning must come with each of the assistant's messages, as at DeepSeek.
	Reasoning Demand = iota
	// Signatures must be on the first call of each step, as at Gemini.
	Signatures
	// PlainSchemas have one type for each value, and no references or choices.
	PlainSchemas
	// Alternation means that no two messages in a row are the user's.
	Alternation
	// TextOnly refuses pictures, with the status 500 of llama.cpp's server.
	TextOnly
	// ResponsesForTools refuses tools in chat completions unless reasoning is off, as the newer GPT models do.
	ResponsesForTools
)

const tooLongCode = "context_length_exceeded"

// SetWindow has the server refuse, as too long, a request whose body's bytes
// divided by four, plus its limit on the reply, are more than tokens.
func (s *Server) SetWindow(tokens int) { s.change(func() { s.rules.window = tokens }) }

// SetTokensPerMinute has the server refuse a request that passes an account's allowance by itself,
// counted as for [Server.SetWindow] and as Groq does.
func (s *Server) SetTokensPerMinute(tokens int) { s.change(func() { s.rules.perMinute = tokens }) }

// Reject has the server refuse requests that have any of these parameters at their top level.
func (s *Server) Reject(parameters ...string) {
	s.change(func() { s.rules.unsupported = parameters })
}

// Demand has the server refuse requests that do not meet the demands.
func (s *Server) Demand(demands ...Demand) { s.change(func() { s.rules.demands = demands }) }

// ChangeAccount has the server refuse all the reasoning that it has signed so far.
func (s *Server) ChangeAccount() { s.change(func() { s.rules.account++ }) }

func (s *Server) change(edit func()) {
	defer s.Change()()
	edit()
}

// Refusals counts the requests that were refused for what they held. They are not among [Server.Requests].
func (s *Server) Refusals() int {
	s.Mu.Lock()
	defer s.Mu.Unlock()
	return s.refusals
}

// TooLong counts those of the refusals that were for the window.
func (s *Server) TooLong() int {
	s.Mu.Lock()
	defer s.Mu.Unlock()
	return s.tooLong
}

func (r rules) check(req Request, top fields) error {
	for _, name := range r.unsupported {
		if top[name] != nil {
			return declined("unsupported_parameter", "Unsupported parameter: '%s' is not supported with this model.", name)
		}
	}
	if slices.Contains(r.demands, ResponsesForTools) && req.Format == Chat && len(req.Tools) > 0 && req.Effort != "none" {
		return declined("", "Function tools with reasoning_effort are not supported for %s in /v1/chat/completions. "+
			"To use function tools, use /v1/responses or set reasoning_effort to 'none'.", req.Model)
	}
	for _, t := range req.Tools {
		if slices.Contains(r.demands, PlainSchemas) && !isPlain(t.Parameters) {
			return declined("", "Invalid schema for function '%s': each value must have one type.", t.Name)
		}
	}
	return cmp.Or(r.checkMessages(req), r.checkSize(req))
}

func (r rules) checkMessages(req Request) error {
	largest := 20 << 20
	if req.Format == Anthropic {
		largest = 5 << 20
	}
	for i, m := range req.Messages {
		for _, image := range m.Images {
			if size := base64.StdEncoding.EncodedLen(len(image)); size > largest {
				return declined("image_too_large", "image exceeds %d MB maximum: %d bytes > %d bytes", largest>>20, size, largest)
			}
		}
		switch {
		case slices.Contains(r.demands, TextOnly) && len(m.Images) > 0:
			return Failure{Status: http.StatusInternalServerError, Message: "image input is not supported - hint: if this is unexpected, you may need to provide the mmproj"}
		case slices.Contains(r.demands, Reasoning) && m.Role == "assistant" && m.Reasoning == nil:
			return declined("", "The `reasoning_content` in the thinking mode must be passed back to the API.")
		case slices.Contains(r.demands, Signatures) && len(m.Calls) > 0 && m.Calls[0].ExtraContent == "":
			return declined("", "Function call is missing a thought_signature in functionCall parts.")
		case slices.Contains(r.demands, Alternation) && i > 0 && m.Role == "user" && req.Messages[i-1].Role == "user":
			return declined("", "Conversation roles must alternate user/assistant/user/assistant/...")
		}
	}
	return nil
}

func (r rules) checkSize(req Request) error {
	input, limit := len(req.Body)/4, req.Limit()
	switch {
	case r.perMinute > 0 && input+limit > r.perMinute:
		return Failure{Status: http.StatusRequestEntityTooLarge, Code: "rate_limit_exceeded", Message: fmt.Sprintf(
			"Request too large for model `%s` on tokens per minute (TPM): Limit %d, Requested %d, please reduce your message size and try again.",
			req.Model, r.perMinute, input+limit)}
	case r.window == 0 || input+limit <= r.window:
		return nil
	case req.Format == Chat:
		return declined(tooLongCode, "This model's maximum context length is %d tokens. However, you requested %d tokens (%d in the messages, %d in the completion).",
			r.window, input+limit, input, limit)
	case req.Format != Anthropic:
		return declined(tooLongCode, "Your input exceeds the context window of this model. Please adjust your input and try again.")
	case input > r.window:
		return declined(tooLongCode, "prompt is too long: %d tokens > %d maximum", input, r.window)
	}
	return declined(tooLongCode, "input length and `max_tokens` exceed context limit: %d + %d > %d", input, limit, r.window)
}

func isPlain(schema json.RawMessage) bool {
	var s struct {
		Type, Description string
		Required, Enum    []string
		Properties        fields
		Items             json.RawMessage
	}
	if loopback.DecodeStrictly(schema, &s) != nil || s.Type == "" || s.Items != nil && !isPlain(s.Items) {
		return false
	}
	for _, property := range s.Properties {
		if !isPlain(property) {
			return false
		}
	}
	return true
}

// sign covers what a client must not change, and then what may change under it.
func (r rules) sign(model, reasoning string, prefix ...string) string {
	return fmt.Sprintf("%s.%d-%s", digest(model, reasoning), r.account, digest(prefix...))
}

// verify reports whether a signature is for this reasoning, and whether it still holds.
func (r rules) verify(signature, model, reasoning string, prefix ...string) (genuine, current bool) {
	return strings.HasPrefix(signature, digest(model, reasoning)+"."), signature == r.sign(model, reasoning, prefix...)
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:12])
}
