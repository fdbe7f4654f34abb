package openai

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/clients"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	// These are the limits of the console's chat.
	maxBodyBytes = 72 << 20
	maxTextBytes = 1 << 20
	maxFiles     = 10
	// The router keeps 16 KB of a quotation.
	maxInstructionBytes, maxHistoryBytes = 4_000, 11_000
)

// completionRequest has the fields that matter to an agent, which has its own model, tools and settings.
type completionRequest struct {
	Model         string    `json:"model"`
	Messages      []message `json:"messages"`
	N             int       `json:"n"`
	Stream        bool      `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	ResponseFormat struct {
		Type string `json:"type"`
	} `json:"response_format"`
}

type message struct {
	Role    string  `json:"role"`
	Content content `json:"content"`
}

type content []part

type part struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	ImageURL struct {
		URL string `json:"url"`
	} `json:"image_url"`
	File struct {
		Name string `json:"filename"`
		Data string `json:"file_data"`
	} `json:"file"`
	Audio struct {
		Data   string `json:"data"`
		Format string `json:"format"`
	} `json:"input_audio"`
}

// UnmarshalJSON takes a string as one part.
func (c *content) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, (*[]part)(c))
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

func textOf(messages []message) string {
	var texts []string
	for _, m := range messages {
		for _, p := range m.Content {
			if p.Type == "text" {
				texts = append(texts, p.Text)
			}
		}
	}
	return strings.TrimSpace(strings.Join(texts, "\n\n"))
}

// cutLast splits off the messages of one role at the end.
func cutLast(messages []message, role string) (before, last []message) {
	i := len(messages)
	for i > 0 && messages[i-1].Role == role {
		i--
	}
	return messages[:i], messages[i:]
}

// question is what a request adds to its conversation.
type question struct {
	text  string
	files []file
	// earlier is the rest of the request's messages, and instructions its system messages.
	earlier, instructions []message
}

type file struct {
	kind, name string
	data       []byte
}

func (r completionRequest) question() (q question, err error) {
	var dialogue []message
	for _, m := range r.Messages {
		if m.Role == "system" || m.Role == "developer" {
			q.instructions = append(q.instructions, m)
		} else {
			dialogue = append(dialogue, m)
		}
	}
	var own []message
	q.earlier, own = cutLast(dialogue, "user")
	q.text = textOf(own)
	for _, m := range own {
		for _, p := range m.Content {
			if p.Type != "text" {
				f, partErr := p.file()
				q.files, err = append(q.files, f), cmp.Or(err, partErr)
			}
		}
	}
	switch {
	case r.N > 1:
		return q, errors.New("n must be 1, since the agent acts as it answers")
	case r.ResponseFormat.Type != "" && r.ResponseFormat.Type != "text":
		return q, errors.New("response_format must be text; ask for another form in the message")
	case q.text == "" && len(q.files) == 0:
		return q, errors.New("messages must end with one from the user that is not empty")
	case len(q.text) > maxTextBytes || len(q.files) > maxFiles:
		return q, fmt.Errorf("a message may have %d bytes of text and %d files", maxTextBytes, maxFiles)
	}
	return q, err
}

func (p part) file() (f file, err error) {
	var encoded string
	switch p.Type {
	case "image_url":
		f, encoded = file{kind: channels.Photo}, p.ImageURL.URL
	case "file":
		f, encoded = file{kind: "file", name: p.File.Name}, p.File.Data
	case "input_audio":
		f, encoded = file{kind: channels.VoiceNote, name: "voice." + p.Audio.Format}, p.Audio.Data
	default:
		return f, fmt.Errorf("a message cannot have a part of the type %q", clip.Line(p.Type, 40))
	}
	if header, data, isURL := strings.Cut(encoded, ";base64,"); isURL {
		encoded = data
		if endings, _ := mime.ExtensionsByType(strings.TrimPrefix(header, "data:")); f.name == "" && len(endings) > 0 { // Any other type has no ending.
			f.name = f.kind + endings[len(endings)-1]
		}
	}
	if f.data, err = base64.StdEncoding.DecodeString(encoded); err != nil || len(f.data) == 0 {
		return f, fmt.Errorf("a part of the type %s must hold its content in base64, and no address or id; to have the agent fetch an address, put it in the text", p.Type)
	}
	return f, nil
}

// exchange names a question and its answer in one client's conversations. Clients change their system
// messages, drop old messages and trim the answers, so only the latest exchanges tell which goes on.
func exchange(client, question, answer string) string {
	return clients.Digest(client, strings.TrimSpace(question), strings.TrimSpace(answer))[:32]
}

// history returns the whole exchanges that q goes on from, latest first.
func (q question) history(client string) (exchanges []string) {
	for rest := q.earlier; len(exchanges) <= clients.RecentExchanges; {
		var asked, answer []message
		rest, answer = cutLast(rest, "assistant")
		if rest, asked = cutLast(rest, "user"); len(asked) == 0 || len(answer) == 0 {
			break
		}
		exchanges = append(exchanges, exchange(client, textOf(asked), textOf(answer)))
	}
	return exchanges
}

// background is what a new conversation is told of the client's instructions and earlier messages.
func (q question) background() string {
	var history strings.Builder
	for _, m := range q.earlier {
		fmt.Fprintf(&history, "%s: %s\n", clip.Line(m.Role, 20), textOf([]message{m}))
	}
	text := history.String()
	text = strings.ToValidUTF8(text[max(0, len(text)-maxHistoryBytes):], "")
	if instructions := textOf(q.instructions); instructions != "" {
		text = "their app's instructions: " + clip.Head(instructions, maxInstructionBytes) + "\n" + text
	}
	return strings.TrimSpace(text)
}
