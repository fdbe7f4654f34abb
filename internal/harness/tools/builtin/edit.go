package builtin

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

//go:embed edit_file.md
var editDoc string

type editArgs struct {
	Path       string `json:"path"`
	OldStr     string `json:"old_str"`
	NewStr     string `json:"new_str"`
	ReplaceAll bool   `json:"replace_all,omitempty"`
}

func prepareEdit(ctx context.Context, env tool.Env, a editArgs) (tool.Action, error) {
	before, after := withLF(a.OldStr), withLF(a.NewStr)
	if before == "" {
		return tool.Action{}, emptyField("old_str")
	}
	if before == after {
		return tool.Action{}, errors.New("old_str and new_str are the same, so there is nothing to change")
	}
	file, err := takeSnapshot(env, a.Path)
	if err != nil {
		return tool.Action{}, err
	}
	if !file.exists {
		return tool.Action{}, fmt.Errorf("cannot edit %s: there is no such file; write_file creates one", a.Path)
	}
	if err := file.refuseMixing(after); err != nil {
		return tool.Action{}, err
	}
	// The model sees neither the byte order mark nor carriage returns.
	body := strings.TrimPrefix(file.text, byteOrderMark)
	plain := withLF(body)
	count := strings.Count(plain, before)
	switch {
	case count == 0 && !utf8.ValidString(plain) && !isASCII(before):
		return tool.Action{}, fmt.Errorf("%s is not in UTF-8 or UTF-16, so only ASCII text can be found in it; convert it first, as with iconv", a.Path)
	case count == 0:
		return tool.Action{}, fmt.Errorf("old_str was not found in %s; %s", a.Path, missHint(plain, before))
	case !a.ReplaceAll && strings.Index(plain, before) != strings.LastIndex(plain, before):
		return tool.Action{}, fmt.Errorf("old_str matches more than one place in %s (lines %s); include more of the text around it, or set replace_all",
			a.Path, matchLines(plain, before))
	case count > 1 && !utf8.ValidString(plain) && maySplitACharacter(plain, before):
		return tool.Action{}, fmt.Errorf("%s is not in UTF-8 or UTF-16, and a match may be the second half of a character; convert it first, as with iconv", a.Path)
	case count*len(after) > maxChangeBytes:
		return tool.Action{}, failure("edit", a.Path, errTooLarge)
	}
	done := fmt.Sprintf("Edited %s.", a.Path)
	if count > 1 {
		done = fmt.Sprintf("Edited %s in %d places.", a.Path, count)
	}
	mark := file.text[:len(file.text)-len(body)]
	return file.change(env, lang.From(ctx).T("Editing %s", file.name()), mark+replaceKeepingLineEnds(body, before, after), done)
}

// maySplitACharacter allows for GBK, Big5 and Shift JIS, in which the byte after one
// that is not ASCII may look like a letter or a backslash.
func maySplitACharacter(text, match string) bool {
	parts := strings.Split(text, match)
	return match[0] >= '@' && slices.ContainsFunc(parts[:len(parts)-1], func(part string) bool { return part != "" && part[len(part)-1] >= utf8.RuneSelf })
}

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// replaceKeepingLineEnds replaces every match of before, whichever line ends it
// has in text. New lines end as the line on which the match starts does, so a
// file that mixes the two kinds keeps each.
func replaceKeepingLineEnds(text, before, after string) string {
	var out strings.Builder
	at, lineEnd := 0, -1
	// skip moves over what is n bytes long once its line ends are LF.
	skip := func(n int) {
		for range n {
			if strings.HasPrefix(text[at:], "\r\n") {
				at++
			}
			at++
		}
	}
	lastLineEnd := strings.LastIndexByte(text, '\n')
	for kept := range strings.SplitSeq(withLF(text), before) {
		start := at
		skip(len(kept))
		out.WriteString(text[start:at])
		if at == len(text) {
			break
		}
		if at > lastLineEnd {
			lineEnd = lastLineEnd
		} else if at > lineEnd {
			lineEnd = at + strings.IndexByte(text[at:], '\n')
		}
		if lineEnd > 0 && text[lineEnd-1] == '\r' {
			out.WriteString(strings.ReplaceAll(after, "\n", "\r\n"))
		} else {
			out.WriteString(after)
		}
		skip(len(before))
	}
	return out.String()
}

// matchLines lists where the first few matches start, overlapping ones too.
func matchLines(text, match string) string {
	var lines []string
	for at := 0; ; at++ {
		i := strings.Index(text[at:], match)
		if i < 0 {
			return strings.Join(lines, ", ")
		}
		if len(lines) == 5 {
			return strings.Join(lines, ", ") + " and more"
		}
		at += i
		lines = append(lines, strconv.Itoa(1+strings.Count(text[:at], "\n")))
	}
}

func missHint(text, wanted string) string {
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), " ") }
	first, _, _ := strings.Cut(strings.TrimSpace(wanted), "\n")
	if first = squeeze(first); first != "" {
		number := 0
		for line := range strings.Lines(text) {
			if number++; strings.Contains(squeeze(line), first) {
				return fmt.Sprintf("line %d is like its start, so read from there and copy the text exactly, with its spaces and tabs", number)
			}
		}
	}
	return "read the file and copy the text exactly, without line numbers"
}
