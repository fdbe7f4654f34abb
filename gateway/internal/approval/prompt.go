package approval

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/outbox"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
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

// prompt is an approval as it is put to one person.
type prompt struct {
	lang.Lang
	store.Approval
	requester, decider store.Person
	// task is set if a subagent or a job asks.
	task   *store.Task
	target store.Target
	zone   *time.Location
	budget Budget
	config *config.Config
}

// messages show all of the request. The last has the buttons, and its last
// paragraph gives way to the verdict.
func (p prompt) messages(out *outbox.Outbox) (messages []store.OutboxMessage) {
	title, detail, file := p.describe()
	if len(detail) > inlineBytes {
		ahead := store.OutboxMessage{
			Target: p.target, Text: detail, Silent: true, Leads: true,
		}
		if len(detail) > fileBytes && file != nil && out.SendsFiles(p.target.To) {
			file.Data = []byte(out.Secrets.Remove(string(file.Data)))
			ahead.Text, ahead.File = "", file
		}
		messages, detail = append(messages, ahead), p.T("(It is shown in full above.)")
	}
	return append(messages, store.OutboxMessage{Target: p.target, Text: p.compose(title, detail) + "\n\n" + p.instructions(), Buttons: p.buttons()})
}

// compose builds the text of a prompt: who asks, the request, and any warnings.
func (p prompt) compose(title, detail string) string {
	if p.task != nil && p.task.Source == store.FromTask {
		title = p.T("The task “%s” asks: %s", md.Text(p.task.Description), title)
	} else if p.task != nil {
		title = p.T("The job “%s” asks: %s", md.Text(p.task.Description), title)
	}
	if p.ForOwner {
		title = p.T("%s asks: %s", md.Text(p.requester.Name), title)
	}
	paragraphs := []string{title, detail, p.caution(), p.secretsNote(), p.privateNote(), p.scopeNote()}
	return strings.Join(slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" }), "\n\n")
}

// describe returns the request's heading, and its substance as Markdown and as a file.
func (p prompt) describe() (title, detail string, file *channels.File) {
	block := func(language, name, text string) (string, *channels.File) {
		return md.Block(language, text), &channels.File{Name: name, Data: []byte(md.Visible(text))}
	}
	switch req := p.Request; {
	case p.Hold != nil:
		title, detail = p.describeHold()
		return title, detail, nil
	case req.Question != nil:
		// Kept as text, so that a question cannot pass for another kind of prompt.
		detail = md.Lines(req.Question.Text)
		for i, choice := range req.Question.Choices {
			if clip.Line(choice, maxLabel) != choice {
				detail += fmt.Sprintf("\n(%d) %s", i+1, md.Text(choice))
			}
		}
		return p.T("**A question**"), detail, nil
	case req.Proposal != "":
		return p.T("**Do you agree to this?**"), md.Lines(req.Proposal), &channels.File{Name: "proposal.md", Data: []byte(md.Visible(req.Proposal))}
	case req.Command != "":
		detail, file = block("sh", "command.txt", req.Command)
		if title = p.T("**Run this command** in %s?", md.Code(req.Dir)); req.Call.Name != "bash" {
			title += " " + md.Text(req.Summary)
		}
		return title, detail, file
	case req.Path != "":
		// The title has the path, which a phone would otherwise show three times. A file keeps a whole diff.
		_, file = block("diff", "change.diff", req.Diff)
		detail = md.Block("diff", strings.TrimPrefix(req.Diff, "--- "+req.Path+"\n+++ "+req.Path+"\n"))
		return p.T("**Change this file?** %s", md.Code(req.Path)), detail, file
	default:
		detail, file = block("json", "arguments.json", req.Call.Args)
		return p.T("**Call this tool?** %s", md.Code(req.Call.Name)), detail, file
	}
}

func (p prompt) caution() string {
	switch p.Request.Caution {
	case harness.Changed:
		return p.T("⚠️ The target changed after you allowed this, so I am asking again.")
	case harness.MayHaveRun:
		return p.T("⚠️ This was started before and then interrupted. It may already have run.")
	case harness.OutsideText:
		return p.T("⚠️ I am asking because I have read text from outside, such as a web page or someone else's message, which could have led me to this.")
	case harness.Unconfined:
		return p.T("⚠️ This would run outside the sandbox, with all your rights on this machine.")
	case harness.HookAsked:
		return p.T("A hook wants this confirmed.")
	}
	return ""
}

func (p prompt) secretsNote() string {
	if len(p.Request.Secrets) == 0 {
		return ""
	}
	return p.T("⚠️ This reads %s, which may hold secrets. They could reach the model and this chat.", md.Code(clip.Line(strings.Join(p.Request.Secrets, ", "), maxScopeBytes)))
}

func (p prompt) privateNote() string {
	if len(p.Request.Private) == 0 {
		return ""
	}
	return p.T("⚠️ This is for a group chat, where everyone may then see what is in %s.", md.Code(clip.Line(strings.Join(p.Request.Private, ", "), 4*maxScopeBytes)))
}

// scopeNote spells out grants that a button's label would not show in full.
func (p prompt) scopeNote() string {
	if len(p.Request.Needs) == 0 || len(p.alwaysLabel()) <= safeLabel && mayGrantAlways(p.Approval, p.decider) {
		return ""
	}
	return p.T("Allowing more than once covers: %s", md.Code(scopes(p.Lang, p.Request.Needs)))
}

func (p prompt) alwaysLabel() string { return p.T("Always allow %s", scopes(p.Lang, p.Request.Needs)) }

func scopes(l lang.Lang, needs []permission.Grant) string {
	var labels []string
	for _, g := range needs {
		labels = append(labels, Label(l, g))
	}
	return md.Visible(strings.Join(labels, ", "))
}

// Label is [permission.Grant.Label] in a language.
func Label(l lang.Lang, g permission.Grant) string {
	switch {
	case g.Tool != "edit":
		return g.Label()
	case g.Scope == "":
		return l.T("edits in %s", filepath.Base(g.Dir))
	}
	return l.T("edits to %s", g.Scope)
}

// mayGrantAlways leaves lasting grants for members to the owner.
func mayGrantAlways(a store.Approval, by store.Person) bool { return by.Owner || !a.ForOwner }

func (p prompt) instructions() string {
	switch q := p.Request.Question; {
	case q == nil:
		sign := p.config.Sign(p.target.To.Channel)
		return p.T("Or type %s or %s.", md.Code(sign+"approve "+shortID(p.Approval)), md.Code(sign+"deny "+shortID(p.Approval)))
	case len(q.Choices) > 0:
		return p.T("Tap a choice, or type your own answer.")
	}
	return p.T("Type your answer.")
}

func (p prompt) buttons() [][]channels.Button {
	button := func(label string, choice store.Ruling) channels.Button {
		return channels.Button{Label: clip.Line(label, maxLabel), Data: p.Token + ":" + string(choice)}
	}
	var rows [][]channels.Button
	if q := p.Request.Question; q != nil {
		for i, choice := range q.Choices {
			// Some apps take only five rows, so a long list goes in pairs.
			if len(q.Choices) <= 5 || i%2 == 0 {
				rows = append(rows, nil)
			}
			rows[len(rows)-1] = append(rows[len(rows)-1], button(choice, store.Ruling(strconv.Itoa(i))))
		}
		return rows
	}
	once, deny := button(p.T("Allow once"), store.AllowedOnce), button(p.T("Deny"), store.Denied)
	if p.Hold != nil {
		return [][]channels.Button{{button(p.goOnLabel(), store.AllowedOnce), button(p.T("Stop"), store.Denied)}}
	}
	if len(p.Request.Needs) == 0 {
		// No grant could cover this call, so none is offered.
		return [][]channels.Button{{once, deny}}
	}
	rows = [][]channels.Button{{once, button(p.T("Allow for this task"), store.AllowedForTask)}}
	if mayGrantAlways(p.Approval, p.decider) {
		rows = append(rows, []channels.Button{button(p.alwaysLabel(), store.AllowedAlways)})
	}
	return append(rows, []channels.Button{deny})
}

func verdict(l lang.Lang, a store.Approval, by store.Person) string {
	name := md.Text(by.Name)
	if text := holdVerdict(l, a, name); text != "" {
		return text
	}
	switch a.Ruling {
	case store.AllowedOnce:
		return l.T("✅ Allowed once by %s", name)
	case store.AllowedForTask:
		return l.T("✅ Allowed for this task by %s", name)
	case store.AllowedAlways:
		return l.T("✅ Always allowed by %s. /grants takes it back.", name)
	case store.Replied:
		return l.T("💬 %s answered: %s", name, md.Text(clip.Line(a.Answer, 200)))
	case store.Withdrawn:
		return l.T("↩️ Withdrawn by %s", name)
	case store.Expired:
		return l.T("⌛ Denied, since nobody answered")
	}
	return l.T("🚫 Denied by %s", name)
}
