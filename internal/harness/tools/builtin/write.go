package builtin

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

//go:embed write_file.md
var writeDoc string

type writeArgs struct {
	Path              string `json:"path"`
	Content           string `json:"content"`
	CreateDirectories *bool  `json:"create_directories,omitempty" jsonschema:"default true"`
}

func prepareWrite(ctx context.Context, env tool.Env, a writeArgs) (tool.Action, error) {
	file, err := takeSnapshot(env, a.Path)
	if err != nil {
		return tool.Action{}, err
	}
	if !valueOr(a.CreateDirectories, true) {
		if _, err := os.Stat(filepath.Dir(file.path)); err != nil {
			return tool.Action{}, fmt.Errorf("cannot write %s: its folder does not exist, and create_directories is false", a.Path)
		}
	}
	text, err := file.rewritten(a.Content)
	if err != nil {
		return tool.Action{}, err
	}
	return file.change(env, lang.From(ctx).T("Writing %s", file.name()), text, fmt.Sprintf("Wrote %d bytes to %s.", len(a.Content), a.Path))
}

// rewritten gives new content what read_file does not show of the old: the byte order
// mark, the line ends, and the letters of an older encoding. A line that was there
// before keeps its bytes, and a new one ends as most lines do.
func (s snapshot) rewritten(content string) (string, error) {
	var out strings.Builder
	old, marked := strings.CutPrefix(s.text, byteOrderMark)
	if marked {
		out.WriteString(byteOrderMark)
		content = strings.TrimPrefix(content, byteOrderMark)
	}
	usualEnd, known := "\n", linesAsShown(old)
	if 2*strings.Count(old, "\r\n") > strings.Count(old, "\n") {
		usualEnd = "\r\n"
	}
	legacy := !utf8.ValidString(old)
	for line := range strings.Lines(content) {
		text, end := cutLineEnd(line)
		keptEnd := ""
		if same := known[text]; len(same) > 0 {
			// Equal lines are taken in order, and the last serves for any more.
			known[text] = same[min(1, len(same)-1):]
			text, keptEnd = cutLineEnd(same[0])
		} else if legacy && !isASCII(text) {
			return "", failure("write", s.written, errors.New("it is not in UTF-8 or UTF-16, so a line with other than ASCII text "+
				"cannot be changed or added without loss; use edit_file on its ASCII parts, or convert it first, as with iconv"))
		}
		if end == "\n" {
			end = cmp.Or(keptEnd, usualEnd)
		}
		out.WriteString(text + end)
	}
	return out.String(), nil
}

// linesAsShown lists a text's lines under the form in which the model sees them.
// A form that stands for different letters has no lines.
func linesAsShown(text string) map[string][]string {
	lines := map[string][]string{}
	for line := range strings.Lines(text) {
		letters, _ := cutLineEnd(line)
		shown := clip.Valid(letters)
		switch same, seen := lines[shown]; {
		case !seen:
			lines[shown] = []string{line}
		case len(same) > 0:
			if first, _ := cutLineEnd(same[0]); first == letters {
				lines[shown] = append(same, line)
			} else {
				lines[shown] = nil
			}
		}
	}
	return lines
}

func cutLineEnd(line string) (text, end string) {
	if text, ended := strings.CutSuffix(line, "\n"); ended {
		text = strings.TrimSuffix(text, "\r")
		return text, line[len(text):]
	}
	return line, ""
}

func isASCII(text string) bool { return utf8.RuneCountInString(text) == len(text) }
