package approval

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/clip"
	"github.com/ohmo-dev/ohmo/internal/md"
)

const (
	// Detail up to inlineBytes shares a message with the buttons, on every platform.
	inlineBytes = 1_200
	// Detail over fileBytes goes as a file, where there are files.
	fileBytes     = 10_000
	shortIDLength = 4
	maxLabel      = 60
	// A phone may cut a button's label after safeLabel characters.
	safeLabel     = 40
	maxScopeBytes = 240
)

func shortID(a store.Approval) string { return a.Token[:shortIDLength] }

// prompt returns the letters that show all of a request. The last has the
// buttons, and its last paragraph gives way to the verdict.
func (d *Desk) prompt(a store.Approval, requester store.Person, target store.Target) []store.Letter {
	var letters []store.Letter
	title, detail, file := describe(a.Request)
	if len(detail) > inlineBytes {
		ahead := store.Letter{Target: target, Text: detail, Silent: true}
		if len(detail) > fileBytes && file != nil && d.Outbox.SendsFiles(target.To) {
			file.Data = []byte(d.Outbox.Secrets.Remove(string(file.Data)))
			ahead.Text, ahead.File = "", file
		}
		letters, detail = append(letters, ahead), "(It is shown in full above.)"
	}
	if a.ForOwner {
		title = md.Text(requester.Name) + " asks: " + title
	}
	paragraphs := []string{title, detail, cautions[a.Request.Caution], scopeNote(a.Request.Needs), instructions(a)}
	text := strings.Join(slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" }), "\n\n")
	return append(letters, store.Letter{Target: target, Text: text, Buttons: buttons(a)})
}

// describe returns a request's heading, and its substance as Markdown and as a file.
func describe(req harness.Request) (title, detail string, file *channels.File) {
	block := func(language, name, text string) (string, *channels.File) {
		return md.Block(language, text), &channels.File{Name: name, Data: []byte(md.Visible(text))}
	}
	switch {
	case req.Question != nil:
		// Kept as text, so that a question cannot pass for another kind of prompt.
		lines := strings.Split(req.Question.Text, "\n")
		for i, line := range lines {
			lines[i] = md.Text(line)
		}
		for i, choice := range req.Question.Choices {
			if clip.Line(choice, maxLabel) != choice {
				lines = append(lines, fmt.Sprintf("(%d) %s", i+1, md.Text(choice)))
			}
		}
		return "**A question**", strings.Join(lines, "\n"), nil
	case req.Command != "":
		detail, file = block("sh", "command.txt", req.Command)
		return "**Run this command** in " + md.Code(req.Dir) + "?", detail, file
	case req.Path != "":
		detail, file = block("diff", "change.diff", req.Diff)
		return "**Change this file?** " + md.Code(req.Path), detail, file
	}
	detail, file = block("json", "arguments.json", req.Call.Args)
	return "**Call this tool?** " + md.Code(req.Call.Name), detail, file
}

var cautions = map[harness.Caution]string{
	harness.Changed:    "⚠️ The target changed after you allowed this, so I am asking again.",
	harness.MayHaveRun: "⚠️ This was started before and then interrupted. It may already have run.",
}

// scopeNote spells out grants that a button's label would not show in full.
func scopeNote(needs []permission.Grant) string {
	if len(needs) == 0 || len(alwaysLabel(needs)) <= safeLabel {
		return ""
	}
	var scopes []string
	for _, g := range needs {
		scopes = append(scopes, md.Code(g.Label()))
	}
	return "“For this task” and “Always” cover: " + strings.Join(scopes, ", ") + "."
}

func alwaysLabel(needs []permission.Grant) string {
	var scopes []string
	for _, g := range needs {
		scopes = append(scopes, g.Label())
	}
	return "Always allow " + md.Visible(strings.Join(scopes, ", "))
}

func instructions(a store.Approval) string {
	switch q := a.Request.Question; {
	case q == nil:
		return fmt.Sprintf("Or type `/approve %[1]s` or `/deny %[1]s`.", shortID(a))
	case len(q.Choices) > 0:
		return "Tap a choice, or type your own answer."
	}
	return "Type your answer."
}

func buttons(a store.Approval) [][]channels.Button {
	button := func(label, choice string) channels.Button {
		return channels.Button{Label: clip.Line(label, maxLabel), Data: a.Token + ":" + choice}
	}
	if q := a.Request.Question; q != nil {
		var rows [][]channels.Button
		for i, choice := range q.Choices {
			rows = append(rows, []channels.Button{button(choice, strconv.Itoa(i))})
		}
		return rows
	}
	once, deny := button("Allow once", string(store.AllowedOnce)), button("Deny", string(store.Denied))
	if len(a.Request.Needs) == 0 {
		// No grant could cover this call, so none is offered.
		return [][]channels.Button{{once, deny}}
	}
	return [][]channels.Button{
		{once, button("Allow for this task", string(store.AllowedForTask))},
		{button(alwaysLabel(a.Request.Needs), string(store.AllowedAlways))},
		{deny},
	}
}

func withoutLastParagraph(text string) string { return text[:strings.LastIndex(text, "\n\n")+2] }

func verdict(a store.Approval, by store.Person) string {
	name := md.Text(by.Name)
	switch a.Ruling {
	case store.AllowedOnce:
		return "✅ Allowed once by " + name
	case store.AllowedForTask:
		return "✅ Allowed for this task by " + name
	case store.AllowedAlways:
		return "✅ Always allowed by " + name + ". /grants takes it back."
	case store.Replied:
		return "💬 " + name + " answered: " + md.Text(clip.Line(a.Answer, 200))
	case store.Withdrawn:
		return "↩️ Withdrawn by " + name
	case store.Expired:
		return "⌛ Denied, since nobody answered"
	}
	return "🚫 Denied by " + name
}
