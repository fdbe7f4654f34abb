package python

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// Snapshot is a session's file.
type Snapshot struct {
	ID string `json:"session_id"`
	// Key names the chat, and is empty for a terminal's session.
	Key      string    `json:"session_key,omitempty"`
	Dir      string    `json:"cwd"`
	Model    string    `json:"model"`
	System   string    `json:"system_prompt"`
	Messages []Message `json:"messages"`
	Usage    struct {
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
	} `json:"usage"`
	Metadata struct{} `json:"tool_metadata"`
	// SavedAt is in Unix seconds.
	SavedAt float64 `json:"created_at"`
	Summary string  `json:"summary"`
	Count   int     `json:"message_count"`
}

// Message is the user's or the assistant's. Results are blocks of the user's.
type Message struct {
	Role    string  `json:"role"`
	Content []Block `json:"content"`
}

// Block is a text, an image, a tool_use or a tool_result.
type Block struct {
	Type       string          `json:"type"`
	Text       string          `json:"text,omitempty"`
	MediaType  string          `json:"media_type,omitempty"`
	Data       string          `json:"data,omitempty"`
	SourcePath string          `json:"source_path,omitempty"`
	ID         string          `json:"id,omitempty"`
	Name       string          `json:"name,omitempty"`
	Input      json.RawMessage `json:"input,omitempty"`
	CallID     string          `json:"tool_use_id,omitempty"`
	Content    *string         `json:"content,omitempty"`
	IsError    bool            `json:"is_error,omitempty"`
}

// ReadSnapshot parses a session's file.
func ReadSnapshot(path string) (s Snapshot, err error) {
	raw, err := os.ReadFile(path) // With its pictures, a session may be of any size.
	if err != nil {
		return s, err
	}
	text, err := textfile.Decode(raw)
	if err != nil {
		return s, err
	}
	if err := json.Unmarshal([]byte(text.Content), &s); err != nil {
		return s, fmt.Errorf("it is damaged (%w)", err)
	}
	if s.ID == "" {
		return s, errors.New("it has no session_id")
	}
	return s, nil
}

// Transcript returns the messages as turns that have all ended. pictures is as in [Entries].
func (s Snapshot) Transcript(pictures string) ([]harness.Entry, error) {
	entries, err := Entries(s.Messages, pictures)
	if len(entries) > 0 && entries[len(entries)-1].Ending == "" {
		entries = append(entries, harness.Interrupt(entries, nil, "The session ended here.")...)
	}
	return entries, err
}

// keepIn writes a picture into a folder. Its path is empty if it is not kept.
func (b Block) keepIn(dir string) (path string, err error) {
	data, _ := base64.StdEncoding.DecodeString(b.Data) // What is damaged has no type.
	kind, isPicture := strings.CutPrefix(http.DetectContentType(data), "image/")
	if dir == "" || !isPicture {
		return "", nil
	}
	path = filepath.Join(dir, fmt.Sprintf("%.8x.%s", sha256.Sum256(data), kind))
	if err := errors.Join(os.MkdirAll(dir, 0o700), atomicfile.Write(path, data, 0o600)); err != nil {
		return "", err
	}
	return path, nil
}

// Entries drops what no provider accepts: empty messages, calls with no result
// and results with no call. It writes pictures into that folder, if one is given.
// After an error, the entries lack only pictures.
func Entries(messages []Message, pictures string) (entries []harness.Entry, err error) {
	for i, m := range messages {
		var texts []string
		e := harness.Entry{Kind: harness.UserEntry}
		var results []harness.Entry
		for _, b := range m.Content {
			switch {
			case b.Type == "text" && strings.HasPrefix(b.Text, "[Channel speaker]"):
				e.Preface = clip.Valid(b.Text)
			case b.Type == "text":
				texts = append(texts, b.Text)
			case b.Type == "image":
				path, keepErr := b.keepIn(pictures)
				if err = cmp.Or(err, keepErr); path != "" {
					e.Images = append(e.Images, path)
				} else {
					texts = append(texts, strings.TrimSpace("[A picture that was not kept] "+b.SourcePath))
				}
			case b.Type == "tool_use" && m.Role == "assistant":
				if result, ok := resultOf(messages[i+1:min(i+2, len(messages))], b.ID); ok {
					// Some models give every call the same id.
					result.CallID = fmt.Sprintf("call_old%d_%d", i, len(results))
					e.Calls, results = append(e.Calls, model.Call{ID: result.CallID, Name: b.Name, Args: string(Input(string(b.Input)))}), append(results, result)
				}
			}
		}
		if e.Text = clip.Valid(strings.TrimSpace(strings.Join(texts, "\n"))); m.Role == "assistant" {
			if e.Kind = harness.AssistantEntry; len(e.Calls) == 0 {
				e.Ending = harness.Answered
			}
		}
		if e.Text != "" || len(e.Calls)+len(e.Images) > 0 {
			entries = append(append(entries, e), results...)
		}
	}
	return entries, err
}

func resultOf(messages []Message, call string) (harness.Entry, bool) {
	for _, next := range messages {
		for _, b := range next.Content {
			if b.Type == "tool_result" && b.CallID == call {
				result := harness.Entry{Kind: harness.ResultEntry, Outcome: harness.Succeeded, Text: clip.Valid(cmp.Or(*cmp.Or(b.Content, new("")), "(no output)"))}
				if b.IsError {
					result.Outcome = harness.Failed
				}
				return result, true
			}
		}
	}
	return harness.Entry{}, false
}

// Messages leaves out pictures and marks, which our own entries keep.
func Messages(entries []harness.Entry) []Message {
	messages := []Message{}
	add := func(role string, b Block) {
		if last := len(messages) - 1; last >= 0 && messages[last].Role == role {
			messages[last].Content = append(messages[last].Content, b)
		} else {
			messages = append(messages, Message{role, []Block{b}})
		}
	}
	for _, e := range entries {
		switch {
		case e.Kind == harness.ResultEntry:
			add("user", Block{Type: "tool_result", CallID: e.CallID, Content: &e.Text, IsError: e.Outcome != harness.Succeeded})
		case e.Kind == harness.UserEntry && e.Text != "":
			add("user", Block{Type: "text", Text: e.Text})
		case e.Kind == harness.AssistantEntry && e.Text != "":
			add("assistant", Block{Type: "text", Text: e.Text})
		}
		for _, call := range e.Calls {
			add("assistant", Block{Type: "tool_use", ID: call.ID, Name: call.Name, Input: Input(call.Args)})
		}
	}
	return messages
}

// Input returns a call's arguments as a JSON object, which a model need not have written.
func Input(args string) json.RawMessage {
	if strings.HasPrefix(strings.TrimSpace(args), "{") && json.Valid([]byte(args)) {
		return json.RawMessage(args)
	}
	return json.RawMessage("{}")
}
