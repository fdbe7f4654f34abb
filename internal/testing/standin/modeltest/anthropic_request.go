package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

// anthropicRequest has every field that is accepted. Any other is refused.
type anthropicRequest struct {
	Model     string
	MaxTokens int `json:"max_tokens"`
	Stream    bool
	Thinking  struct {
		Type, Display string
		Budget        int `json:"budget_tokens"`
	}
	Output struct{ Effort string } `json:"output_config"`
	Tools  []struct {
		Name, Description string
		Schema            json.RawMessage        `json:"input_schema"`
		Cache             *struct{ Type string } `json:"cache_control"`
	}
	System   blocks
	Messages []struct {
		Role    string
		Content blocks
	}
}

type block struct {
	Type, Text, ID, Name string
	Thinking             *string
	Signature            string
	Source               struct {
		Type, Data string
		MediaType  string `json:"media_type"`
	}
	Input   json.RawMessage
	CallID  string `json:"tool_use_id"`
	Content blocks
	Failed  bool                   `json:"is_error"`
	Cache   *struct{ Type string } `json:"cache_control"`
	raw     string
}

// blocks may be written as a string.
type blocks []block

func (b *blocks) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = fmt.Appendf(nil, `[{"type":"text","text":%s}]`, data)
	}
	var list []json.RawMessage
	err := json.Unmarshal(data, &list)
	for _, raw := range list {
		next := block{raw: string(raw)}
		err = errors.Join(err, loopback.DecodeStrictly(raw, &next))
		*b = append(*b, next)
	}
	return err
}

var claudeVersion = regexp.MustCompile(`^claude-(?:[a-z]+-)?(\d)(?:-(\d)\b)?`)

// generation is 46 for Claude 4.6, and 0 for a model of another vendor.
func generation(model string) int {
	found := claudeVersion.FindStringSubmatch(model)
	if found == nil {
		return 0
	}
	n, _ := strconv.Atoi((found[1] + found[2] + "0")[:2]) // They are digits.
	return n
}

func (r *Request) parseAnthropic(body []byte, rules rules) error {
	var wire anthropicRequest
	if err := loopback.DecodeStrictly(body, &wire); err != nil {
		return err
	}
	r.Model, r.Stream, r.IncludeUsage, r.MaxTokens = wire.Model, wire.Stream, true, wire.MaxTokens
	r.Effort, r.Thinking, r.Budget = wire.Output.Effort, wire.Thinking.Type, wire.Thinking.Budget
	for i, t := range wire.Tools {
		if t.Schema == nil {
			return fmt.Errorf("tools.%d: input_schema is required", i)
		}
		r.Tools, r.RawTools[i] = append(r.Tools, Tool{t.Name, t.Description, t.Schema}), r.unmarked(r.RawTools[i], t.Cache != nil)
	}
	for _, b := range wire.System {
		if err := r.addBlock("system", b, rules); err != nil {
			return fmt.Errorf("system: %w", err)
		}
	}
	for i, m := range wire.Messages {
		if len(m.Content) == 0 || m.Role != []string{"user", "assistant"}[i%2] {
			return fmt.Errorf("messages.%d: messages must have content, and alternate from the user's", i)
		}
		for j, b := range m.Content {
			if err := r.addBlock(m.Role, b, rules); err != nil {
				return fmt.Errorf("messages.%d.content.%d: %w", i, j, err)
			}
		}
	}
	return errors.Join(r.checkAnthropicOptions(), r.checkThinking(), wire.checkTurn())
}

func (r *Request) unmarked(raw string, marked bool) string {
	if !marked {
		return raw
	}
	r.Breakpoints++
	return strings.Replace(raw, `,"cache_control":{"type":"ephemeral"}}`, "}", 1)
}

func (r *Request) addBlock(role string, b block, rules rules) error {
	var err error
	switch kind := role + " " + b.Type; kind {
	case "system text", "user text":
		r.Messages = append(r.Messages, Message{Role: role})
		err = b.addTo(&r.Messages[len(r.Messages)-1])
	case "user image":
		if len(r.Messages) == 0 || r.Last().Role != "user" {
			r.Messages = append(r.Messages, Message{Role: "user"})
		}
		err = b.addTo(&r.Messages[len(r.Messages)-1])
	case "user tool_result":
		result := Message{Role: "tool", CallID: b.CallID, Failed: b.Failed}
		for _, inner := range b.Content {
			err = errors.Join(err, inner.addTo(&result))
		}
		if r.Messages = append(r.Messages, result); b.Failed && len(b.Content) == 0 {
			err = errors.New("content cannot be empty if is_error is true")
		}
	case "assistant text":
		err = b.addTo(r.step())
	case "assistant tool_use":
		step := r.step()
		step.Calls = append(step.Calls, Call{ID: b.ID, Name: b.Name, Args: string(b.Input)})
		if !validName.MatchString(b.ID) || !strings.HasPrefix(string(b.Input), "{") || len(r.Tools) == 0 {
			err = fmt.Errorf("a tool_use needs an id that matches %s, an object as input, and declared tools", validName)
		}
	case "assistant thinking":
		err = r.addThinking(b, rules)
	default:
		err = fmt.Errorf("%q is not a kind of block", kind)
	}
	r.RawMessages = append(r.RawMessages, fmt.Sprintf(`{"role":%q,"content":[%s]}`, role, r.unmarked(b.raw, b.Cache != nil)))
	return err
}

func (b block) addTo(m *Message) error {
	if b.Type == "image" && b.Source.Type == "base64" {
		image, err := decodeImage(b.Source.MediaType, b.Source.Data)
		m.Images = append(m.Images, image)
		return err
	}
	if m.Text += b.Text; b.Type != "text" || strings.TrimSpace(b.Text) == "" {
		return errors.New("text content blocks must contain non-whitespace text")
	}
	return nil
}

func (r *Request) addThinking(b block, rules rules) error {
	r.step().Reasoning = b.Thinking
	switch genuine, current := rules.verify(b.Signature, r.Model, orZero(b.Thinking), r.boundPrefix()...); {
	case b.Thinking == nil || b.Cache != nil:
		return errors.New("a thinking block must have thinking, and no cache_control")
	case generation(r.Model) == 0 && b.Signature == "":
		return nil
	case !genuine:
		return errors.New("invalid signature in thinking block")
	case !current:
		return declined("", "Invalid `signature` in `thinking` block. The block is bound to a different conversation.")
	}
	return nil
}

// boundPrefix is what thinking is tied to from Claude 5.1 on: all that came before it.
func (r Request) boundPrefix() []string {
	if generation(r.Model) < 51 {
		return nil
	}
	return slices.Concat(r.RawTools, r.RawMessages)
}

func (r Request) checkAnthropicOptions() error {
	switch {
	case r.Header.Get("Anthropic-Version") == "":
		return errors.New("the anthropic-version header is required")
	case r.MaxTokens < 1:
		return errors.New("max_tokens must be at least 1")
	case strings.ContainsAny(r.Model, "[]"):
		return fmt.Errorf("%q is not a model", r.Model)
	case r.Breakpoints > 4:
		return errors.New("a maximum of 4 blocks with cache_control may be provided")
	}
	return nil
}

func (r Request) checkThinking() error {
	g := generation(r.Model)
	var efforts []string
	switch {
	case g >= 47:
		efforts = []string{"low", "medium", "high", "xhigh", "max"}
	case g == 46:
		efforts = []string{"low", "medium", "high", "max"}
	case strings.HasPrefix(r.Model, "claude-opus-4-5"):
		efforts = []string{"low", "medium", "high"}
	}
	switch {
	case r.Effort != "" && !slices.Contains(efforts, r.Effort):
		return fmt.Errorf("this model does not support effort %q", r.Effort)
	case r.Thinking == "", r.Thinking == "adaptive" && g >= 46 && r.Budget == 0:
	case r.Thinking != "enabled" || g >= 47 || g > 0 && g < 37:
		return fmt.Errorf("this model does not support thinking of type %q", r.Thinking)
	case r.Budget < 1024 || r.Budget >= r.MaxTokens:
		return errors.New("budget_tokens must be at least 1024, and less than max_tokens")
	}
	return nil
}

// checkTurn looks at the run of calls that the request continues.
func (r anthropicRequest) checkTurn() error {
	last := len(r.Messages) - 1
	if last%2 != 0 {
		return errors.New("messages must not be empty, and must end with the user's")
	}
	start := last
	for start > 0 && r.Messages[start].Content[0].Type == "tool_result" {
		start -= 2
	}
	if r.Thinking.Type == "enabled" && start < last && r.Messages[start+1].Content[0].Type != "thinking" {
		return errors.New("when thinking is enabled, a final assistant message must start with a thinking block")
	}
	return nil
}
