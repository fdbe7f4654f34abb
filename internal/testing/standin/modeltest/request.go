package modeltest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// Request is a completion request that the server accepted.
type Request struct {
	// N counts requests from 1.
	N      int
	Header http.Header
	Body   string
	Format Format

	Model string
	// Messages is the same in every format: the system prompt is a "system"
	// message, each result a "tool" message, and an assistant's step one message.
	Messages     []Message
	Tools        []Tool
	Stream       bool
	IncludeUsage bool
	// MaxTokens is the limit on the reply, unless that came as max_completion_tokens.
	MaxTokens           int
	MaxCompletionTokens int
	// Effort is the level that was asked for, in the format's own word.
	Effort string
	// Thinking is Anthropic's type of thinking, and Budget its tokens.
	Thinking string
	Budget   int
	// Breakpoints counts Anthropic's cache marks.
	Breakpoints int

	// RawTools and RawMessages are the JSON that a prompt cache compares: each
	// tool, and the system prompt and each message, item or block, without cache marks.
	RawTools, RawMessages []string

	// encrypts means that the request asks for encrypted reasoning.
	encrypts bool
}

// Continues reports whether r has the tools of an earlier request, and starts with all its messages.
func (r Request) Continues(earlier Request) bool {
	n := len(earlier.RawMessages)
	return slices.Equal(r.RawTools, earlier.RawTools) && len(r.RawMessages) >= n && slices.Equal(r.RawMessages[:n], earlier.RawMessages)
}

// Limit is the most tokens that the reply may have, or 0.
func (r Request) Limit() int { return r.MaxTokens + r.MaxCompletionTokens }

// step returns the assistant's message that is being read, starting one if need be.
func (r *Request) step() *Message {
	if len(r.Messages) == 0 || r.Last().Role != "assistant" {
		r.Messages = append(r.Messages, Message{Role: "assistant"})
	}
	return &r.Messages[len(r.Messages)-1]
}

// Message is one message of a request.
type Message struct {
	// Role is "system", "developer", "user", "assistant" or "tool".
	Role   string
	Text   string
	Images [][]byte
	// Reasoning is the reasoning that was sent back, and nil if none was.
	Reasoning *string
	Calls     []Call
	// CallID is the call that a tool message answers.
	CallID string
	// Failed is Anthropic's is_error.
	Failed bool
}

// Tool is a declared tool.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// Last returns the final message.
func (r Request) Last() Message { return r.Messages[len(r.Messages)-1] }

// ByRole returns the messages that have a role, oldest first.
func (r Request) ByRole(role string) []Message {
	var messages []Message
	for _, m := range r.Messages {
		if m.Role == role {
			messages = append(messages, m)
		}
	}
	return messages
}

// Text joins the texts of the messages that have a role, one to a line.
func (r Request) Text(role string) string {
	var texts []string
	for _, m := range r.ByRole(role) {
		texts = append(texts, m.Text)
	}
	return strings.Join(texts, "\n")
}

// LastText returns the text of the latest message that has a role, if any.
func (r Request) LastText(role string) string {
	messages := r.ByRole(role)
	if len(messages) == 0 {
		return ""
	}
	return messages[len(messages)-1].Text
}

// Contains reports whether the text of any message contains s.
func (r Request) Contains(s string) bool {
	return slices.ContainsFunc(r.Messages, func(m Message) bool { return strings.Contains(m.Text, s) })
}
