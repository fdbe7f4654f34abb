// Package ollama speaks Ollama's own chat format. Only there can a request set the window, and have
// a prompt that does not fit refused: Ollama's other formats drop the excess without a word.
package ollama

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelapi"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/wire"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

// New returns a client that has the model loaded with the endpoint's window.
func New(e settings.Endpoint, httpClient *http.Client) (*wire.Client, error) {
	return wire.New(e, httpClient, wire.Format{
		Name: "ollama-chat", Path: "api/chat", ModelsPath: "v1/models", Lines: true, Presumed: wire.ImagesApart | wire.LowerEffort,
		Dial:    modelapi.Root,
		TakesID: func(string) bool { return true },
		Encode:  func(req wire.Request) any { return encode(req, e.Window) },
		Decode:  func(draft *wire.Draft) wire.Decoder { return &answer{draft: draft} },
	})
}

type request struct {
	Model string `json:"model"`
	// Truncate and Shift are stated, since left out they allow the start of the prompt to be dropped.
	Truncate bool   `json:"truncate"`
	Shift    bool   `json:"shift"`
	Think    string `json:"think,omitempty"`
	Options  struct {
		Window    int `json:"num_ctx"`
		MaxTokens int `json:"num_predict,omitempty"`
	} `json:"options"`
	Tools    []declaration `json:"tools,omitempty"`
	Messages []message     `json:"messages"`
}

type declaration struct {
	Type     string `json:"type"`
	Function struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		Parameters  json.RawMessage `json:"parameters"`
	} `json:"function"`
}

type message struct {
	Role     model.Role `json:"role"`
	Content  string     `json:"content"`
	Thinking *string    `json:"thinking,omitempty"`
	Images   [][]byte   `json:"images,omitempty"`
	Calls    []call     `json:"tool_calls,omitempty"`
	ToolName string     `json:"tool_name,omitempty"`
	CallID   string     `json:"tool_call_id,omitempty"`
}

type call struct {
	ID       string `json:"id,omitempty"`
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
}

func encode(req wire.Request, window int) request {
	body := request{Model: req.Model, Think: req.Effort}
	body.Options.Window, body.Options.MaxTokens = window, req.MaxTokens
	for _, t := range req.Tools {
		d := declaration{Type: "function"}
		d.Function.Name, d.Function.Description, d.Function.Parameters = t.Name, t.Description, t.Schema
		body.Tools = append(body.Tools, d)
	}
	if req.System != "" {
		body.Messages = append(body.Messages, message{Role: "system", Content: req.System})
	}
	toolOf := map[string]string{}
	for _, m := range req.Messages {
		out := message{Role: m.Role, Content: m.Text, Thinking: m.Kept.Reasoning, CallID: m.CallID, ToolName: toolOf[m.CallID]}
		for _, image := range m.Images {
			out.Images = append(out.Images, image.Data)
		}
		for _, c := range m.Calls {
			sent := call{ID: c.ID}
			sent.Function.Name, sent.Function.Arguments = c.Name, json.RawMessage(c.Args)
			out.Calls, toolOf[c.ID] = append(out.Calls, sent), c.Name
		}
		body.Messages = append(body.Messages, out)
	}
	return body
}

type answer struct {
	draft    *wire.Draft
	thinking strings.Builder
}

func (a *answer) Add(data []byte) (wire.Progress, error) {
	var line struct {
		Message message         `json:"message"`
		Done    bool            `json:"done"`
		Reason  string          `json:"done_reason"`
		Input   int             `json:"prompt_eval_count"`
		Output  int             `json:"eval_count"`
		Error   json.RawMessage `json:"error"`
	}
	if err := json.Unmarshal(data, &line); err != nil {
		return wire.Partial, fmt.Errorf("decode a line: %w", err)
	}
	if !wire.IsNull(line.Error) {
		return wire.Partial, wire.Reported(data)
	}
	if thought := line.Message.Thinking; thought != nil {
		a.draft.Think(*thought)
		a.thinking.WriteString(*thought)
	}
	a.draft.Say(line.Message.Content)
	for _, c := range line.Message.Calls {
		a.draft.AddCall(model.Call{ID: c.ID, Name: c.Function.Name, Args: readable(c.Function.Arguments)}, "")
	}
	if !line.Done {
		return wire.Partial, nil
	}
	a.draft.Usage, a.draft.Cut = model.Usage{Input: line.Input, Output: line.Output}, line.Reason == "length"
	return wire.Over, nil
}

// readable undoes the escapes that Ollama adds for HTML, since a prompt may show the arguments.
func readable(arguments json.RawMessage) string {
	return strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&").Replace(string(arguments))
}

func (a *answer) Finish() {
	if a.thinking.Len() > 0 {
		a.draft.Kept.Reasoning = new(a.thinking.String())
	}
}
