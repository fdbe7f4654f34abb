package editor

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	acp "github.com/coder/acp-go-sdk"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// readPrompt joins an editor's blocks. A mention stays where it stands, and the content of one that has it follows the text.
func readPrompt(blocks []acp.ContentBlock, redact func(string) string) (text string, pictures [][]byte, _ error) {
	var words, attached strings.Builder
	for _, b := range blocks {
		switch {
		case b.Text != nil:
			words.WriteString(b.Text.Text)
		case b.ResourceLink != nil:
			words.WriteString(" " + nameOf(b.ResourceLink.Uri) + " ")
		case b.Resource != nil && b.Resource.Resource.TextResourceContents != nil:
			r := b.Resource.Resource.TextResourceContents
			words.WriteString(" " + nameOf(r.Uri) + " ")
			fmt.Fprintf(&attached, "\n\n%s, as the editor has it:\n%s", nameOf(r.Uri), md.Block("", redact(r.Text)))
		case b.Resource != nil && b.Resource.Resource.BlobResourceContents != nil:
			words.WriteString(" " + nameOf(b.Resource.Resource.BlobResourceContents.Uri) + " ")
		case b.Image != nil:
			data, err := base64.StdEncoding.DecodeString(b.Image.Data)
			if err != nil {
				return "", nil, errors.New("an image's data must be in base64")
			}
			pictures = append(pictures, data)
		default:
			return "", nil, errors.New("a prompt may hold text, images and resources")
		}
	}
	if text = strings.TrimSpace(words.String() + attached.String()); text == "" && len(pictures) == 0 {
		return "", nil, errors.New("the prompt is empty")
	}
	return cmp.Or(text, "[A picture.]"), pictures, nil
}

// nameOf gives a file's path, with any lines that are selected, and any other address as it is.
func nameOf(uri string) string {
	if u, err := url.Parse(uri); err == nil && u.Scheme == "file" {
		uri = strings.TrimSuffix(u.Path+"#"+u.Fragment, "#")
	}
	return md.Code(uri)
}

// change is a file as it was when a call that has been allowed began to edit it.
type change struct {
	call, path, before string
	isNew              bool
}

// beforeChange returns nil for any other call, and for a file that cannot be read as text.
func beforeChange(call model.Call, dir string) *change {
	var args struct{ Path string }
	if kindOf(call.Name) != acp.ToolKindEdit || json.Unmarshal([]byte(call.Args), &args) != nil {
		return nil
	}
	home, _ := os.UserHomeDir() // Without one, "~" is an ordinary name.
	path := paths.Absolute(args.Path, dir, home)
	text, err := textfile.Read(path)
	if err != nil {
		return nil
	}
	return &change{call.ID, path, text.Content, !paths.Exists(path)}
}

func (c change) unified() string {
	from := c.path
	if c.isNew {
		from = "/dev/null"
	}
	after, _ := textfile.Read(c.path) // The call has just written it.
	return udiff.Unified(from, c.path, c.before, after.Content)
}

// diffsOf gives each hunk of a unified diff as the texts before and after, which is how editors take a change.
func diffsOf(path, unified string) (diffs []acp.ToolCallContent) {
	header, hunks, _ := strings.Cut(unified, "\n@@")
	for hunk := range strings.SplitSeq(hunks, "\n@@") {
		_, hunk, _ = strings.Cut(hunk+"\n", "\n")
		var before, after strings.Builder
		for line := range strings.Lines(hunk) {
			if line[0] == ' ' || line[0] == '-' {
				before.WriteString(line[1:])
			}
			if line[0] == ' ' || line[0] == '+' {
				after.WriteString(line[1:])
			}
		}
		if strings.HasPrefix(header, "--- /dev/null") {
			return []acp.ToolCallContent{acp.ToolDiffContent(path, after.String())}
		}
		diffs = append(diffs, acp.ToolDiffContent(path, after.String(), before.String()))
	}
	return diffs
}

// kindOf chooses the icon that an editor shows for a tool.
func kindOf(tool string) acp.ToolKind {
	switch tool {
	case "read_file":
		return acp.ToolKindRead
	case "write_file", "edit_file", "notebook_edit":
		return acp.ToolKindEdit
	case "glob", "grep", "lsp", "tool_search":
		return acp.ToolKindSearch
	case "bash", "task_create":
		return acp.ToolKindExecute
	case "web_fetch", "web_search":
		return acp.ToolKindFetch
	case "enter_plan_mode", "exit_plan_mode":
		return acp.ToolKindSwitchMode
	}
	return acp.ToolKindOther
}
