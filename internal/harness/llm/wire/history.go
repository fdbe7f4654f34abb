package wire

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// What the model reads where a history has a gap.
const (
	opening     = "(The conversation so far follows.)"
	goOn        = "(Go on.)"
	unseenImage = "(An image was left out, as this model takes none.)"
	movedImage  = "(Its images follow in the next message.)"
	imagesFrom  = "(The images from the tool results above.)"
)

// repairHistory returns a history that the endpoint accepts, whichever model wrote it. It never
// changes req. A message is repaired without regard to later ones, so that prompt caches hit.
func (c *Client) repairHistory(req model.Request, quirks Quirks) []Message {
	messages := c.open(req.Messages, quirks.Has(Unsigned))
	c.repairCalls(messages)
	out := make([]Message, 0, len(messages)+2)
	var held []model.Image
	for i, m := range messages {
		if len(m.Images) > 0 && (c.endpoint.Blind || quirks.Has(NoImages)) {
			m.Text, m.Images = paragraphs(m.Text, unseenImage), nil
		}
		if len(req.Tools) == 0 && quirks.Has(CallsAsText) {
			m = callsAsText(m)
		}
		if m.Role == model.ToolResult && len(m.Images) > 0 && quirks.Has(ImagesApart) {
			held = append(held, m.Images...)
			m.Text, m.Images = paragraphs(m.Text, movedImage), nil
		}
		out = join(out, m, quirks)
		if held != nil && (i+1 == len(messages) || messages[i+1].Role != model.ToolResult) {
			out, held = join(out, fromUser(imagesFrom, held...), quirks), nil
		}
	}
	if len(out) == 0 || out[len(out)-1].Role == model.Assistant {
		out = append(out, fromUser(goOn))
	}
	if out[0].Role != model.User {
		out = slices.Insert(out, 0, fromUser(opening))
	}
	return out
}

func fromUser(text string, images ...model.Image) Message {
	return Message{Message: model.Message{Role: model.User, Text: text, Images: images}}
}

// join appends m, or merges it with a last message of the same role.
func join(messages []Message, m Message, quirks Quirks) []Message {
	if isBlank(m.Text) {
		m.Text = ""
	}
	switch last := len(messages) - 1; {
	case m.Role == model.ToolResult:
	case m.Text == "" && len(m.Images)+len(m.Calls) == 0:
		return messages
	case m.Role == model.User && !quirks.Has(Alternate):
	case last >= 0 && messages[last].Role == m.Role:
		before := messages[last]
		m.Text, m.Images, m.Calls = paragraphs(before.Text, m.Text), slices.Concat(before.Images, m.Images), slices.Concat(before.Calls, m.Calls)
		messages = messages[:last]
	}
	return append(messages, m)
}

func paragraphs(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}

// callsAsText rewrites a message's calls, or its result, as plain text.
func callsAsText(m Message) Message {
	if m.Role == model.ToolResult {
		outcome := "returned"
		if m.Failed {
			outcome = "failed"
		}
		return fromUser(paragraphs(fmt.Sprintf("(The call %s %s:)", m.CallID, outcome), m.Text), m.Images...)
	}
	for _, call := range m.Calls {
		m.Text = paragraphs(m.Text, fmt.Sprintf("(Call %s to the tool %s, with %s)", call.ID, call.Name, call.Args))
	}
	m.Calls = nil
	return m
}

// repairCalls replaces the ids, names and arguments that one model can write but
// another's endpoint, or its own, will not take back.
func (c *Client) repairCalls(messages []Message) {
	taken, renamed := map[string]bool{}, map[string][]string{}
	for i := range messages {
		m := &messages[i]
		if ids := renamed[m.CallID]; m.Role == model.ToolResult && len(ids) > 0 {
			renamed[m.CallID], m.CallID = ids[1:], ids[0]
		}
		if m.Role == model.Assistant {
			clear(renamed)
		}
		m.Calls = slices.Clone(m.Calls)
		for j, call := range m.Calls {
			id := call.ID
			for id == "" || taken[id] || !c.format.TakesID(id) {
				id = "call_" + Digest(id)
			}
			taken[id], renamed[call.ID] = true, append(renamed[call.ID], id)
			if !IsObject(call.Args) {
				call.Args = "{}"
			}
			m.Calls[j] = model.Call{ID: id, Name: cmp.Or(clip.Head(strings.Map(inName, call.Name), 64), "unnamed"), Args: clip.Valid(call.Args)}
		}
	}
}

// IsName reports whether text is up to 64 letters, digits, hyphens and underscores.
func IsName(text string) bool { return len(text) <= 64 && strings.Map(inName, text) == text }

func inName(r rune) rune {
	if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
		return r
	}
	return '_'
}
