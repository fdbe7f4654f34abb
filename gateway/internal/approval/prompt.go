package approval

import (
	"cmp"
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
	"github.com/ohmo-dev/ohmo/internal/harness/permittext"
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
	// groupFolder is set if the prompt is shown in a group, to whose people the path of their folder says nothing.
	groupFolder string
}

// messages show all of the request. The last has the buttons, and its last
// paragraph gives way to the verdict.
func (p prompt) messages(out *outbox.Outbox) (messages []store.OutboxMessage) {
	title, detail, file := p.describe()
	if picture := p.Request.Picture; len(picture) > 0 && out.SendsFiles(p.target.To) {
		messages = append(messages, store.OutboxMessage{Target: p.target, File: &channels.File{Name: "page.jpg", Data: picture}, Silent: true})
	}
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
	paragraphs := []string{title, detail}
	for _, req := range p.Request.Calls() {
		one := p.about(req)
		for _, note := range append(permittext.Notes(p.Lang, req), one.caution(), one.secretsNote(), one.privateNote()) {
			if note = p.nameGroupFolder(note); !slices.Contains(paragraphs, note) {
				paragraphs = append(paragraphs, note)
			}
		}
	}
	paragraphs = append(paragraphs, p.nameGroupFolder(permittext.Offer(p.Lang, p.Request)), p.scopeNote())
	return strings.Join(slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" }), "\n\n")
}

// about returns the prompt as if it were for one of its calls alone.
func (p prompt) about(req harness.Request) prompt {
	p.Request, p.Request.Also = req, nil
	return p
}

// describeAll is describe for a prompt with several calls.
func (p prompt) describeAll() (title, detail string, file *channels.File) {
	var steps []string
	for i, req := range p.Request.Calls() {
		title, detail, _ := p.about(req).describe()
		steps = append(steps, fmt.Sprintf("(%d) %s\n\n%s", i+1, title, detail))
	}
	detail = strings.Join(steps, "\n\n")
	return p.T("**Allow these %d steps?**", len(steps)), detail, &channels.File{Name: "steps.md", Data: []byte(detail)}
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
	case len(req.Also) > 0:
		return p.describeAll()
	case req.Question != nil:
		// It is text or a quotation, so that it cannot pass for another kind of prompt. Only the model writes Markdown.
		if detail = md.Lines(req.Question.Text); req.Call.Name == "ask_user_question" && detail != req.Question.Text {
			detail = "> " + strings.ReplaceAll(md.Visible(req.Question.Text), "\n", "\n> ") + "\n"
		}
		for i, choice := range req.Question.Choices {
			if clip.Line(choice, maxLabel) != choice {
				detail += fmt.Sprintf("\n(%d) %s", i+1, md.Text(choice))
			}
		}
		return p.T("**A question**"), strings.TrimSuffix(detail, "\n"), nil
	case req.Proposal != "":
		if title = p.T("**Do you agree to this?**"); req.Heading != "" {
			title = "**" + md.Text(req.Heading) + "**"
		}
		return title, md.Lines(req.Proposal), &channels.File{Name: "proposal.md", Data: []byte(md.Visible(req.Proposal))}
	case req.Job != "":
		if detail = md.Lines(req.Job); req.Command != "" {
			detail += "\n" + p.T("Command, in %s:", p.path(req.Dir)) + "\n" + md.Block("sh", req.Command)
		}
		return p.T("**Schedule this job?**"), detail, &channels.File{Name: "job.md", Data: []byte(detail)}
	case req.Fetches != "" && req.Call.Name != "web_search":
		detail, file = block("", "address.txt", req.Fetches)
		return p.T("**Open this address?**"), detail, file
	case req.ActsOn != "":
		detail = permittext.Step(req)
		return p.T("**Act on this site?** %s", md.Code(req.ActsOn)), detail, &channels.File{Name: "step.md", Data: []byte(detail)}
	case req.Input != nil:
		detail, file = block("", "input.txt", req.Input.Text)
		return p.T("**Type this** into %s?", md.Code(clip.Line(req.Input.Into, maxScopeBytes))), detail, file
	case req.Command != "":
		detail, file = block("sh", "command.txt", req.Command)
		if title = p.T("**Run this command** in %s?", p.path(cmp.Or(req.RunsIn, req.Dir))); req.Call.Name != "bash" {
			title += " " + md.Text(req.Summary)
		}
		return title, detail, file
	case req.Path != "":
		// The title has the path, which a phone would otherwise show three times. A file keeps a whole diff.
		_, file = block("diff", "change.diff", req.Diff)
		hunks := req.Diff
		for _, old := range []string{req.Path, "/dev/null"} {
			hunks = strings.TrimPrefix(hunks, "--- "+old+"\n+++ "+req.Path+"\n")
		}
		detail = md.Block("diff", hunks)
		return p.T("**Change this file?** %s", p.path(req.Path)), detail, file
	default:
		detail, file = block("json", "arguments.json", req.Call.Args)
		return p.T("**Call this tool?** %s", md.Code(req.Call.Name)), detail, file
	}
}

// path shows a file or a folder.
func (p prompt) path(path string) string {
	if name, inside := strings.CutPrefix(path, p.groupFolder+string(filepath.Separator)); inside && p.groupFolder != "" {
		return md.Code(name)
	}
	return p.nameGroupFolder(md.Code(path))
}

func (p prompt) nameGroupFolder(markdown string) string {
	if p.groupFolder == "" {
		return markdown
	}
	return strings.ReplaceAll(markdown, md.Code(p.groupFolder), p.T("the group's folder"))
}

func (p prompt) caution() string {
	switch p.Request.Caution {
	case harness.Changed:
		return p.T("⚠️ The target changed after you allowed this, so I am asking again.")
	case harness.MayHaveRun:
		return p.T("⚠️ This was started before and then interrupted. It may already have run.")
	case harness.OutsideText:
		return p.T("⚠️ I am asking because I have read text from outside, such as a web page or someone else's message, which could have led me to this.")
	case harness.NewSite:
		return p.T("⚠️ I composed this address after reading files or text from outside, so it could carry some of that to the site.")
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

// scopeNote spells out grants that a button's label would not show in full. "Allow for this task" shows none.
func (p prompt) scopeNote() string {
	_, forTask := p.Request.ForTask()
	if p.Request.ListOnOffer() != nil {
		forTask = nil // The offer has spelt that out.
	}
	always := mayGrantAlways(p.Approval, p.decider)
	switch covered := alwaysScopes(p.Lang, p.Request, p.groupFolder); {
	case covered == "", len(forTask) == 0 && (!always || len(p.alwaysLabel()) <= safeLabel):
		return ""
	case len(forTask) == 0:
		return p.T("“Always allow” covers: %s", md.Code(covered))
	default:
		return p.T("Allowing more than once covers: %s", md.Code(covered))
	}
}

func (p prompt) alwaysLabel() string {
	return p.T("Always allow %s", alwaysScopes(p.Lang, p.Request, p.groupFolder))
}

// alwaysScopes lists what "Always allow" would cover, and is empty if that is not offered.
func alwaysScopes(l lang.Lang, req harness.Request, groupFolder string) string {
	sites, grants := req.ForAlways()
	labels := permittext.SiteLabels(l, sites)
	for _, g := range grants {
		label := Label(l, g)
		if g.Tool == "edit" && g.Scope == "" && g.Dir == groupFolder {
			label = l.T("edits in %s", l.T("the group's folder"))
		}
		labels = append(labels, label)
	}
	return md.Visible(strings.Join(labels, ", "))
}

func offersTask(req harness.Request) bool {
	p, grants := req.ForTask()
	return !p.IsZero() || len(grants) > 0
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
	if makesJob(p.Request) {
		once.Label = p.T("Allow")
	}
	if p.Hold != nil {
		return [][]channels.Button{{button(p.goOnLabel(), store.AllowedOnce), button(p.T("Stop"), store.Denied)}}
	}
	if !offersTask(p.Request) {
		return [][]channels.Button{{once, deny}}
	}
	rows = [][]channels.Button{{once, button(p.T("Allow for this task"), store.AllowedForTask)}}
	if mayGrantAlways(p.Approval, p.decider) && alwaysScopes(p.Lang, p.Request, p.groupFolder) != "" {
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
		if makesJob(a.Request) {
			return l.T("✅ Allowed by %s. /cron lists the job.", name)
		}
		return l.T("✅ Allowed once by %s", name)
	case store.AllowedForTask:
		return l.T("✅ Allowed for this task by %s", name)
	case store.AllowedAlways:
		if _, grants := a.Request.ForAlways(); len(grants) == 0 {
			return l.T("✅ Always allowed by %s. /permit takes it back.", name)
		}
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

// makesJob reports whether allowing a request makes a job, and so holds for each of its runs.
func makesJob(req harness.Request) bool {
	return slices.ContainsFunc(req.Calls(), func(one harness.Request) bool { return one.Job != "" })
}
