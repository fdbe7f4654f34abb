// Package model is the interface between the agent loop and a language model.
package model

import (
	"context"
	"encoding/json"
)

// Provider is one model behind one endpoint. It is safe for concurrent use.
type Provider interface {
	// Info may change as the provider learns more of its endpoint.
	Info() Info
	// Stream makes one request, with no retries. It calls onDelta, unless that
	// is nil, as the message arrives. A stream that breaks off is an error, not a
	// Response. Failures other than ctx's are *[Error].
	Stream(ctx context.Context, req Request, onDelta func(Delta)) (Response, error)
}

// Info is what the loop must know about a model.
type Info struct {
	Profile, Name string
	// Window is the most tokens of a request and its reply. Zero means no limit.
	Window int
	// CompactAt, if set, is the size of request from which history is shortened.
	CompactAt int
	// MaxOutput is the part of Window that is kept for the reply.
	MaxOutput int
	// Blind models take no images.
	Blind bool
	// Free models are a subscription's, or run on a local network and not behind a proxy to their vendor.
	Free bool
}

// Spend describes one call of the model.
func (i Info) Spend(purpose string, used Usage) Spend {
	return Spend{Profile: i.Profile, Model: i.Name, Purpose: purpose, Usage: used, Free: i.Free}
}

// Delta is the next piece of the visible answer, or of the reasoning.
type Delta struct{ Text, Reasoning string }

// Request is what the model sees. Equal requests give equal bytes on the wire,
// so that providers' prompt caches hit.
type Request struct {
	System   string
	Tools    []Tool
	Messages []Message
	// MaxTokens, if set, lowers the limit on the reply.
	MaxTokens int
}

// Tool declares a tool to the model.
type Tool struct {
	Name, Description string
	// Schema is the JSON Schema of the arguments.
	Schema json.RawMessage
}

// Role says who a message is from.
type Role string

// The roles of a conversation.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	// ToolResult answers one call of the assistant message before it.
	ToolResult Role = "tool"
)

// Message is one message of a conversation.
type Message struct {
	Role Role
	Text string
	// Images belong to a User message or a ToolResult.
	Images []Image
	// Calls and Opaque belong to an Assistant message.
	Calls  []Call
	Opaque *Opaque
	// CallID and Failed belong to a ToolResult.
	CallID string
	Failed bool
}

// Image is a picture, with a media type such as "image/png".
type Image struct {
	MediaType string
	Data      []byte
}

// Call is the model's request to run a tool.
type Call struct {
	// ID is as the provider gave it, so it may be empty or used before. The
	// loop makes it unique before the call is stored.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Args is the text the model wrote, which need not be valid JSON.
	Args string `json:"args"`
}

// Opaque is data that a provider wants back with the message it came with, such
// as reasoning and signatures. Providers ignore formats other than their own.
type Opaque struct {
	Format string          `json:"format"`
	Data   json.RawMessage `json:"data"`
}

// Response is the model's next message.
type Response struct {
	Text   string
	Calls  []Call
	Opaque *Opaque
	Usage  Usage
	// Cut means that the provider ended the message early, at its output limit
	// or by a filter. Declined means that it was the filter, or the model's own refusal.
	Cut, Declined bool
	// Truncated means that the provider counted far fewer tokens than the request held, so it has
	// probably dropped some.
	Truncated bool
}

// Usage counts tokens. Cached and CacheWritten are the parts of Input that were
// read from and written to a prompt cache. Output includes reasoning.
type Usage struct {
	Input        int `json:"input,omitempty"`
	Cached       int `json:"cached,omitempty"`
	CacheWritten int `json:"cache_written,omitempty"`
	Output       int `json:"output,omitempty"`
}

// Spend is one call of a model, for the accounts.
type Spend struct {
	Profile, Model string
	// Purpose is a word such as "turn", "summary" or "vision".
	Purpose string
	Usage   Usage
	// Fee is what the call costs beyond its tokens, in US dollars, as for a search or a minute of sound.
	Fee float64
	// Free is as in [Info]. A price that the user has set still applies.
	Free bool
}
