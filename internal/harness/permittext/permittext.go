// Package permittext words permits, and what a request says of its boundary, for chat and the
// terminal. All is Markdown, made from what will be enforced and never from the model's text.
package permittext

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// Describe completes "It may …".
func Describe(l lang.Lang, p permit.Permit) string {
	var parts []string
	if len(p.Folders) > 0 {
		parts = append(parts, l.T("edit files and run any command in %s, %s", list(l, p.Folders), network(l, p.Hosts)))
	} else if len(p.Hosts) > 0 {
		parts = append(parts, l.T("reach %s", hostList(l, p.Hosts)))
	}
	if len(p.Secrets) > 0 {
		parts = append(parts, l.T("use the secret %s without seeing it", list(l, p.Secrets)))
	}
	if len(p.Revealed) > 0 {
		parts = append(parts, l.T("give commands the value of the secret %s", list(l, p.Revealed)))
	}
	if len(p.Sites) > 0 {
		parts = append(parts, l.T("open any page of %s, which can send data there", list(l, p.Sites)))
	}
	if len(p.Acts) > 0 {
		parts = append(parts, l.T("click, type and upload on %s, with your sign-in and that site's secrets (a step that pays, sends or deletes still asks)", list(l, p.Acts)))
	}
	for _, push := range p.Pushes {
		parts = append(parts, l.T("push %s and open its pull request", describePush(l, push)))
	}
	text := ""
	for i, part := range parts {
		if i > 0 {
			part = l.T("%s; and %s", text, part)
		}
		text = part
	}
	return text
}

func describePush(l lang.Lang, push permit.Push) string {
	if push.Remote == "" || push.Remote == push.URL {
		return l.T("the branch %s to %s", md.Code(push.Branch), md.Code(push.URL))
	}
	return l.T("the branch %s to %s (%s)", md.Code(push.Branch), md.Code(push.Remote), md.Code(push.URL))
}

func network(l lang.Lang, hosts []string) string {
	switch {
	case len(hosts) == 0:
		return l.T("with no network")
	case slices.Contains(hosts, permit.AnyHost):
		return l.T("with the whole network, so data can go anywhere")
	}
	return l.T("reaching only %s (data can go there)", hostList(l, hosts))
}

func hostList(l lang.Lang, hosts []string) string {
	names := make([]string, len(hosts))
	for i, host := range hosts {
		if names[i] = md.Code(host); host == permit.Registries {
			names[i] = l.T("the usual package registries")
		}
	}
	return join(l, names)
}

func list(l lang.Lang, items []string) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = md.Code(item)
	}
	return join(l, names)
}

func join(l lang.Lang, names []string) string {
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return l.T("%s and %s", strings.Join(names[:last], ", "), names[last])
}

// Notes returns the paragraphs that say what one call uses, however it is allowed.
func Notes(l lang.Lang, req harness.Request) (notes []string) {
	uses := req.Uses
	switch {
	case req.Job != "" && len(uses.Folders)+len(uses.Sites)+len(uses.Acts) > 0:
		notes = append(notes, l.T("Each run may, without asking, %s.", Describe(l, uses)))
	case len(uses.Secrets) > 0:
		notes = append(notes, l.T("It uses the secret %s without seeing it, and asks to reach %s.", list(l, uses.Secrets), hostList(l, uses.Hosts)))
	case len(uses.Hosts) > 0:
		notes = append(notes, l.T("It asks to reach %s.", hostList(l, uses.Hosts)))
	}
	if len(uses.Revealed) > 0 {
		notes = append(notes, l.T("⚠️ The command gets the value of the secret %s, and could pass it on.", list(l, uses.Revealed)))
	}
	for _, push := range uses.Pushes {
		notes = append(notes, l.T("This concerns %s, and uses your git credentials.", describePush(l, push)))
	}
	if req.NoSandbox {
		notes = append(notes, l.T("⚠️ There is no sandbox, so this runs with all your rights on this machine."))
	}
	return notes
}

// Offer returns the sentence that says what allowing a request for the task gives, or "" if that is
// neither a permit nor a command's list of tools.
func Offer(l lang.Lang, req harness.Request) string {
	if listed := req.ListOnOffer(); listed != nil {
		return l.T("“Allow for this task” lets me use what %s asks for, until this task is done: %s.", md.Code("/"+listed.Command), list(l, listed.Tools))
	}
	offer, _ := req.ForTask()
	if offer.IsZero() {
		return ""
	}
	text := l.T("“Allow for this task” lets me, until this task is done, %s.", Describe(l, offer))
	for i, step := range req.Calls() {
		if step.Permit == nil {
			text += " " + l.T("Step %d is not bound by that, and is allowed only once.", i+1)
		}
	}
	if req.Hooks {
		text += " " + l.T("⚠️ Your hooks are not bound by that, and may run what I change there.")
	}
	if len(req.NoUndo) > 0 {
		text += " " + l.T("⚠️ /undo cannot take back what commands change in %s, which is too large.", list(l, req.NoUndo))
	}
	return text
}

// SiteLabels completes "Always allow …" for the sites of a permit, in plain text.
func SiteLabels(l lang.Lang, p permit.Permit) []string {
	labels := slices.Clone(p.Sites)
	for _, site := range p.Acts {
		labels = append(labels, l.T("acting on %s", site))
	}
	return labels
}

// Step says what a call that acts on a site would do. A summary cuts long text, so such a call is shown whole too.
func Step(req harness.Request) string {
	if strings.Contains(req.Summary, "…") {
		return md.Text(req.Summary) + "\n" + md.Block("json", md.Visible(req.Call.Args))
	}
	return md.Text(req.Summary)
}

var bareYes = regexp.MustCompile(`(?i)^\s*(yes|好|好的)[.!。！]?\s*$`)

// IsYes reports whether a message says nothing but yes.
func IsYes(text string) bool { return bareYes.MatchString(text) }
