package snapshot

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/atomicfile"
)

type message struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	MediaType string          `json:"media_type,omitempty"`
	Data      string          `json:"data,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	CallID    string          `json:"tool_use_id,omitempty"`
	Content   *string         `json:"content,omitempty"`
	Failed    bool            `json:"is_error,omitempty"`
}

// Input returns a call's arguments as a JSON object, which a model need not have written.
func Input(args string) json.RawMessage {
	if strings.HasPrefix(strings.TrimSpace(args), "{") && json.Valid([]byte(args)) {
		return json.RawMessage(args)
	}
	return json.RawMessage("{}")
}

// toMessages leaves out pictures and marks, which our own entries keep.
func toMessages(entries []harness.Entry) []message {
	messages := []message{}
	add := func(role string, b block) {
		if last := len(messages) - 1; last >= 0 && messages[last].Role == role {
			messages[last].Content = append(messages[last].Content, b)
		} else {
			messages = append(messages, message{role, []block{b}})
		}
	}
	for _, e := range entries {
		switch {
		case e.Kind == harness.ResultEntry:
			add("user", block{Type: "tool_result", CallID: e.CallID, Content: &e.Text, Failed: e.Outcome != harness.Succeeded})
		case e.Kind == harness.UserEntry && e.Text != "":
			add("user", block{Type: "text", Text: e.Text})
		case e.Kind == harness.AssistantEntry && e.Text != "":
			add("assistant", block{Type: "text", Text: e.Text})
		}
		for _, call := range e.Calls {
			add("assistant", block{Type: "tool_use", ID: call.ID, Name: call.Name, Input: Input(call.Args)})
		}
	}
	return messages
}

// toEntries drops what no provider accepts: empty messages, calls with no result
// and results with no call. Pictures go to files in a folder, if one is given.
func toEntries(messages []message, pictures string) (entries []harness.Entry, err error) {
	for i, m := range messages {
		e := harness.Entry{Kind: harness.UserEntry}
		var results []harness.Entry
		for _, b := range m.Content {
			switch {
			case b.Type == "text":
				e.Text = strings.TrimSpace(e.Text + "\n\n" + b.Text)
			case b.Type == "image" && pictures != "":
				if e.Images, err = keepPicture(e.Images, pictures, b); err != nil {
					return nil, err
				}
			case b.Type == "tool_use" && m.Role == "assistant" && i+1 < len(messages):
				if result, ok := resultOf(b.ID, messages[i+1]); ok {
					e.Calls, results = append(e.Calls, model.Call{ID: b.ID, Name: b.Name, Args: string(Input(string(b.Input)))}), append(results, result)
				}
			}
		}
		if m.Role == "assistant" {
			if e.Kind = harness.AssistantEntry; len(e.Calls) == 0 {
				e.Ending = harness.Answered
			}
		}
		if e.Text != "" || len(e.Calls)+len(e.Images) > 0 {
			entries = append(append(entries, e), results...)
		}
	}
	return entries, nil
}

func resultOf(call string, next message) (harness.Entry, bool) {
	i := slices.IndexFunc(next.Content, func(b block) bool { return b.Type == "tool_result" && b.CallID == call })
	if i < 0 {
		return harness.Entry{}, false
	}
	e := harness.Entry{Kind: harness.ResultEntry, CallID: call, Outcome: harness.Succeeded, Text: cmp.Or(*cmp.Or(next.Content[i].Content, new("")), "(no output)")}
	if next.Content[i].Failed {
		e.Outcome = harness.Failed
	}
	return e, true
}

func keepPicture(paths []string, dir string, b block) ([]string, error) {
	data, _ := base64.StdEncoding.DecodeString(b.Data)
	kind := strings.TrimPrefix(b.MediaType, "image/")
	if len(data) == 0 || !plainName.MatchString(kind) {
		return paths, nil
	}
	path := filepath.Join(dir, fmt.Sprintf("%.8x.%s", sha256.Sum256(data), kind))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return append(paths, path), atomicfile.Write(path, data, 0o600)
}
