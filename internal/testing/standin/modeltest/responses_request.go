package modeltest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

// responsesRequest has every field that is accepted. Any other is refused.
type responsesRequest struct {
	Model        string   `json:"model"`
	Store        *bool    `json:"store"`
	Stream       bool     `json:"stream"`
	MaxTokens    *int     `json:"max_output_tokens"`
	Include      []string `json:"include"`
	Reasoning    struct{ Effort, Summary string }
	Text         struct{ Verbosity string }
	CacheKey     string `json:"prompt_cache_key"`
	ToolChoice   string `json:"tool_choice"`
	Parallel     bool   `json:"parallel_tool_calls"`
	Instructions string `json:"instructions"`
	Tools        []struct {
		Tool
		Type   string `json:"type"`
		Strict bool   `json:"strict"`
	} `json:"tools"`
	Input []inputItem `json:"input"`
}

type inputItem struct {
	Type, ID, Role, Phase, Name string
	Content, Output             *content
	Arguments                   string
	CallID                      string `json:"call_id"`
	Summary                     []struct{ Type, Text string }
	Encrypted                   string `json:"encrypted_content"`
}

func (r *Request) parseResponses(body []byte, top fields, rules rules) error {
	var wire responsesRequest
	if err := loopback.DecodeStrictly(body, &wire); err != nil {
		return err
	}
	r.Model, r.Effort, r.Stream, r.IncludeUsage, r.MaxTokens = wire.Model, wire.Reasoning.Effort, wire.Stream, true, orZero(wire.MaxTokens)
	r.encrypts = slices.Contains(wire.Include, "reasoning.encrypted_content")
	if err := wire.checkOptions(r.Format, top); err != nil {
		return err
	}
	for _, t := range wire.Tools {
		if t.Type != "function" {
			return fmt.Errorf("tool %q must be a function", t.Name)
		}
		r.Tools = append(r.Tools, t.Tool)
	}
	if wire.Instructions != "" {
		r.Messages, r.RawMessages = []Message{{Role: "system", Text: wire.Instructions}}, []string{string(top["instructions"])}
	}
	r.RawMessages = append(r.RawMessages, top.list("input")...)
	for i, item := range wire.Input {
		if err := errors.Join(r.addItem(item, rules), checkLinks(wire.Input, i)); err != nil {
			return fmt.Errorf("input[%d]: %w", i, err)
		}
	}
	return nil
}

func (r responsesRequest) checkOptions(format Format, top fields) error {
	switch {
	case len(r.Input) == 0:
		return errors.New("input must not be empty")
	case r.Store == nil || *r.Store:
		return errors.New("store must be set to false")
	case r.MaxTokens != nil && *r.MaxTokens < 16:
		return errors.New("max_output_tokens must be at least 16")
	case strings.HasPrefix(r.Model, "gpt-4") && (top["reasoning"] != nil || r.Include != nil):
		return errors.New("reasoning is not supported with this model")
	case format == Codex && (r.MaxTokens != nil || r.Instructions == "" || !r.Stream):
		return errors.New("this backend takes only streams, with instructions and without max_output_tokens")
	}
	return nil
}

var idPrefixes = map[string]string{"message": "msg_", "function_call": "fc_", "reasoning": "rs_"}

func (r *Request) addItem(item inputItem, rules rules) error {
	body := orZero(item.Content)
	switch {
	case item.ID != "" && !strings.HasPrefix(item.ID, idPrefixes[item.Type]):
		return fmt.Errorf("the id %q must begin with %q", item.ID, idPrefixes[item.Type])
	case strings.HasPrefix(item.Type, "function_call") && !validName.MatchString(item.CallID):
		return fmt.Errorf("the call_id %q must match %s", item.CallID, validName)
	case item.Type == "function_call":
		step := r.step()
		step.Calls = append(step.Calls, Call{ID: item.CallID, Name: item.Name, Args: item.Arguments})
	case item.Type == "function_call_output" && item.Output != nil:
		r.Messages = append(r.Messages, Message{Role: "tool", CallID: item.CallID, Text: item.Output.text, Images: item.Output.images})
		return item.Output.only("input_text", "input_image")
	case item.Type == "reasoning":
		return r.addReasoning(item, rules)
	case item.Type != "message" && item.Type != "" || item.Content == nil:
		return fmt.Errorf("an item of type %q is not known, or lacks its content", item.Type)
	case item.Role == "assistant":
		r.step().Text += body.text
		return body.only("output_text")
	case item.Role == "user", item.Role == "developer", item.Role == "system" && r.Format != Codex:
		r.Messages = append(r.Messages, Message{Role: item.Role, Text: body.text, Images: body.images})
		return body.only("input_text", "input_image")
	default:
		return fmt.Errorf("%q is not a role", item.Role)
	}
	return nil
}

func (r *Request) addReasoning(item inputItem, rules rules) error {
	switch genuine, current := rules.verify(item.Encrypted, r.Model, item.ID); {
	case item.Summary == nil:
		return errors.New("reasoning must have a summary")
	case !genuine:
		return fmt.Errorf("the encrypted content of %q is missing, changed or another model's", item.ID)
	case !current:
		return declined("invalid_encrypted_content", "The encrypted content for item %s could not be verified.", item.ID)
	}
	text := ""
	for _, part := range item.Summary {
		text += part.Text
	}
	r.step().Reasoning = &text
	return nil
}

// checkLinks keeps reasoning and the items that came after it together. The ids
// of those end in that of the reasoning.
func checkLinks(items []inputItem, i int) error {
	id := items[i].ID
	if items[i].Type == "reasoning" {
		if i+1 == len(items) || !strings.HasSuffix(items[i+1].ID, id) {
			return fmt.Errorf("item %q of type 'reasoning' was provided without its required following item", id)
		}
	} else if at := strings.Index(id, "rs_"); at >= 0 && !slices.ContainsFunc(items[:i], func(it inputItem) bool { return it.ID == id[at:] }) {
		return fmt.Errorf("item %q was provided without its required 'reasoning' item", id)
	}
	return nil
}
