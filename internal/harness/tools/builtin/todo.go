package builtin

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

//go:embed todo_write.md
var todoDoc string

type todoArgs struct {
	Item    string `json:"item"`
	Checked bool   `json:"checked,omitempty"`
	Path    string `json:"path,omitempty" jsonschema:"default TODO.md"`
}

func prepareTodo(ctx context.Context, env tool.Env, a todoArgs) (tool.Action, error) {
	item := oneLine(a.Item)
	if item == "" {
		return tool.Action{}, emptyField("item")
	}
	file, err := takeSnapshot(env, cmp.Or(a.Path, "TODO.md"))
	if err == nil {
		err = file.refuseMixing(item)
	}
	if err != nil {
		return tool.Action{}, err
	}
	text := withItem(cmp.Or(file.text, "# TODO\n"), item, a.Checked)
	return file.change(env, lang.From(ctx).T("Editing %s", file.name()), text, fmt.Sprintf("Updated %s.", file.written))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// withItem sets the box of the first such item that differs, or adds the item if it is new.
func withItem(list, item string, checked bool) string {
	box, end, listed := "[ ]", 0, false
	if checked {
		box = "[x]"
	}
	for line := range strings.Lines(list) {
		end += len(line)
		rest := strings.TrimLeft(line, byteOrderMark+" \t-*+0123456789.)")
		if len(rest) < 3 || rest == line || oneLine(rest[3:]) != item {
			continue
		}
		switch found := strings.ToLower(rest[:3]); found {
		case box:
			listed = true
		case "[ ]", "[x]":
			return list[:end-len(rest)] + box + list[end-len(rest)+3:]
		}
	}
	if listed {
		return list
	}
	lineEnd := "\n"
	if strings.Contains(list, "\r\n") {
		lineEnd = "\r\n"
	}
	if !strings.HasSuffix(list, "\n") {
		list += lineEnd
	}
	return list + "- " + box + " " + item + lineEnd
}
