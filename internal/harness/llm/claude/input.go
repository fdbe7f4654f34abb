package claude

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
)

//go:embed transcript.md
var transcriptNote string

func systemPrompt(system string) string { return strings.TrimSpace(system + "\n\n" + transcriptNote) }

type input struct {
	Type    string `json:"type"`
	Message struct {
		Role    string       `json:"role"`
		Content []inputBlock `json:"content"`
	} `json:"message"`
	Parent *string `json:"parent_tool_use_id"`
	// Verbatim turns slash commands and @file mentions off.
	Verbatim bool `json:"client_composed"`
}

type inputBlock struct {
	Type   string      `json:"type"`
	Text   string      `json:"text,omitempty"`
	Source imageSource `json:"source,omitzero"`
}

type imageSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// encodeInput puts the conversation into one user message, the only kind that the
// program is documented to take. Each message is a block of its own, so that a
// step starts with the blocks of the one before and the prompt cache can hit.
// Every block starts with a tag, so none reads as a slash command.
func encodeInput(messages []model.Message) ([]byte, error) {
	in := input{Type: "user", Verbatim: true}
	in.Message.Role = "user"
	for _, m := range messages {
		// Pictures go first: the program takes the last block for the prompt.
		for _, image := range m.Images {
			in.Message.Content = append(in.Message.Content, inputBlock{Type: "image", Source: imageSource{"base64", image.MediaType, image.Data}})
		}
		in.Message.Content = append(in.Message.Content, inputBlock{Type: "text", Text: tagged(m)})
	}
	line, err := json.Marshal(in)
	return append(line, '\n'), err
}

func tagged(m model.Message) string {
	pictures := ""
	if len(m.Images) > 0 {
		pictures = fmt.Sprintf(` pictures="the %d just above"`, len(m.Images))
	}
	switch m.Role {
	case model.ToolResult:
		return element("result", fmt.Sprintf(` call=%q failed="%t"%s`, m.CallID, m.Failed, pictures), m.Text)
	case model.Assistant:
		text := element("assistant", "", m.Text)
		if m.Text == "" && len(m.Calls) > 0 {
			text = ""
		}
		for _, c := range m.Calls {
			text += element("call", fmt.Sprintf(" id=%q tool=%q", c.ID, toolPrefix+c.Name), c.Args)
		}
		return text
	}
	return element("user", pictures, m.Text)
}

var ownTag = regexp.MustCompile(`(?i)<(\s*/?\s*ohmo:)`)

// element wraps text in a tag. It escapes our own tags within the text, or a web page could speak
// as the user.
func element(name, attributes, text string) string {
	return fmt.Sprintf("<ohmo:%s%s\n</ohmo:%[1]s>\n", name, ownTag.ReplaceAllString(attributes+">\n"+text, "&lt;$1"))
}
