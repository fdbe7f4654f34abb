package modeltest

import (
	"encoding/json"
	"net/http"
	"strings"
)

// Request is a completion request that the server accepted.
type Request struct {
	// N counts requests from 1.
	N      int
	Header http.Header
	Body   string

	Model string
	// Messages includes the system message.
	Messages            []Message
	Tools               []Tool
	Stream              bool
	IncludeUsage        bool
	MaxTokens           int
	MaxCompletionTokens int
}

// Message is one message of a request.
type Message struct {
	// Role is "system", "developer", "user", "assistant" or "tool".
	Role   string
	Text   string
	Images [][]byte
	// Reasoning is reasoning_content, and nil if that is absent.
	Reasoning *string
	Calls     []Call
	// CallID is the call that a tool message answers.
	CallID string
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
	for _, m := range r.Messages {
		if strings.Contains(m.Text, s) {
			return true
		}
	}
	return false
}
