// Package wire is what the wire formats share: a [Client] that repairs the history, makes the
// request, watches the stream and explains failures. A [Format] supplies the shapes.
//
// The bodies are our own structs, because the SDKs' hold a schema as an unordered
// map, and have no place for the fields that compatible services add.
package wire

import (
	"net/http"
	"net/url"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelapi"
)

// Format describes one wire format to a [Client].
type Format struct {
	// Name marks the format's opaque data in users' transcripts.
	Name string
	// VendorURL serves an endpoint that has no base URL.
	VendorURL string
	Dial      func(base url.URL, client *http.Client) modelapi.Service
	// Path is that of a model's reply, and ModelsPath that of the list of models.
	Path, ModelsPath string
	// Lines means that a stream has one JSON value to a line, in place of server-sent events.
	Lines bool
	// Presumed are the quirks to start with. Remedies are tried in order.
	Presumed Quirks
	Remedies []Remedy
	// TakesID reports whether a call's id can be sent as it is.
	TakesID func(id string) bool
	// Encode returns the body, to be written as JSON.
	Encode func(Request) any
	// Decode returns the reader of one response, which writes to the draft.
	Decode func(*Draft) Decoder
}

// Request is a [model.Request] that any endpoint can take. Its messages start
// with the user's and do not end with the assistant's, none is blank, and no
// two in a row are the assistant's.
type Request struct {
	Model, Effort, System string
	// MaxTokens is zero for no limit.
	MaxTokens int
	Tools     []model.Tool
	Messages  []Message
	Quirks    Quirks
}

// Decoder reads the events of one response.
type Decoder interface {
	// Add takes an event, or the whole body of an endpoint that does not stream.
	Add(data []byte) (Progress, error)
	// Finish writes to the draft whatever was held back.
	Finish()
}

// Progress says how far a response has come.
type Progress int

// A Whole message may still be followed by its usage. Nothing follows one that is Over.
const (
	Partial Progress = iota
	Whole
	Over
)

// EndMark is the last event of a chat completion. Proxies add it to other formats.
const EndMark = "[DONE]"

// OpenAIURL is the base URL of OpenAI itself.
const OpenAIURL = "https://api.openai.com/v1"
