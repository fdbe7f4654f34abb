package session

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/harness/permittext"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

var cautions = map[harness.Caution]string{
	harness.Changed:     "This has changed since you allowed it.",
	harness.MayHaveRun:  "The same call was interrupted earlier, and may have run.",
	harness.OutsideText: "Text from outside may have led to this call.",
	harness.NewSite:     "The model composed this address after reading files or text from outside, so it could carry some of that to the site.",
	harness.Unconfined:  "This would run outside the sandbox.",
	harness.HookAsked:   "A hook wants you to decide this.",
}

func secretsNote(req harness.Request) string {
	if len(req.Secrets) == 0 {
		return ""
	}
	return "This reads " + md.Code(strings.Join(req.Secrets, ", ")) + ", which may hold secrets."
}

// denialAdvice tells a script's author how to allow a call.
func denialAdvice(req harness.Request) string {
	text := "Denied, since nobody can be asked: " + md.Code(cmp.Or(req.Command, req.Summary)) + ". "
	switch {
	case req.Question != nil:
		return "Not answered, since nobody can be asked: " + md.Text(clip.Line(req.Question.Text, 200)) + " Run oh without -p to answer it."
	case req.Caution == harness.SecretFile && req.Proposal == "":
		return text + secretsNote(req) + " Only --permission-mode full_auto allows that."
	case req.Caution == harness.NewSite && req.Permit != nil:
		site, _, _ := strings.Cut(slices.Concat(req.Permit.Sites, req.Permit.Acts)[0], ":")
		return text + cautions[req.Caution] + " Allow it with --allowed-tools " + md.Code("'WebFetch(domain:"+site+")'") + "."
	case req.Caution != "" || req.Proposal != "" || len(req.Uses.Revealed) > 0:
		return text + strings.TrimSpace(cautions[req.Caution]+" No flag allows it; run oh without -p.")
	}
	return text + "Allow it with --allowed-tools " + req.Call.Name + ", or everything with --permission-mode full_auto."
}

// toItem returns a request as the terminal shows it.
func (r *request) toItem(id string, redact func(string) string) backend.Item {
	item := backend.Item{ID: id, Kind: backend.Request, Title: redact(cmp.Or(r.Heading, r.Summary))}
	if r.Question != nil {
		item.Text, item.FreeText = redact(md.Lines(r.Question.Text)), true
		for _, choice := range r.Question.Choices {
			item.Choices = append(item.Choices, slash.Choice{Label: choice, Value: "=" + choice})
		}
		item.Choices = append(item.Choices, slash.Choice{Label: "Do not answer", Value: deny})
		return item
	}
	var parts, notes []string
	if o := r.from.task; o != nil {
		parts = append(parts, "The task "+md.Code(o.ID)+" ("+md.Text(o.Description)+") asks.")
	}
	if len(r.Also) > 0 {
		item.Title = fmt.Sprintf("%d steps", len(r.Calls()))
	}
	for _, req := range r.Calls() {
		parts, item.Diff = append(parts, describeCall(req)...), item.Diff+redact(req.Diff)
		for _, note := range append(permittext.Notes(lang.English, req), cautions[req.Caution], secretsNote(req)) {
			if note != "" && !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	if r.picture != "" {
		parts = append(parts, "A picture of the page is in "+md.Code(r.picture))
	}
	item.Text = redact(strings.TrimSpace(strings.Join(slices.Concat(parts, notes, []string{permittext.Offer(lang.English, r.Request)}), "\n\n")))
	item.Choices = choicesFor(r.Request, redact)
	return item
}

func describeCall(req harness.Request) []string {
	switch {
	case req.Command != "":
		return []string{md.Block("sh", md.Visible(req.Command)), "In " + md.Code(cmp.Or(req.RunsIn, req.Dir))}
	case req.Input != nil:
		return []string{md.Block("", md.Visible(req.Input.Text)), "Into " + md.Code(req.Input.Into)}
	case req.Proposal != "":
		return []string{md.Lines(req.Proposal)}
	case req.Path != "":
		return []string{md.Code(req.Path)}
	case req.Fetches != "" && req.Call.Name != "web_search":
		return []string{md.Block("", req.Fetches)}
	case req.ActsOn != "":
		return []string{"On " + md.Code(req.ActsOn) + ": " + permittext.Step(req)}
	}
	return []string{md.Code(req.Call.Name), md.Block("json", md.Visible(req.Call.Args))}
}

// ChoiceOf tells whether one of a request's choices allows it, and whether it allows later calls too.
func ChoiceOf(c slash.Choice) (allows, lasts bool) {
	return c.Value != deny, c.Value == allowTask || c.Value == allowAlways
}

func choicesFor(req harness.Request, redact func(string) string) []slash.Choice {
	choices := []slash.Choice{{Label: "Allow once", Value: allowOnce}}
	if p, grants := req.ForTask(); !p.IsZero() || len(grants) > 0 {
		choices = append(choices, slash.Choice{Label: "Allow for this task", Value: allowTask})
	}
	sites, grants := req.ForAlways()
	labels := permittext.SiteLabels(lang.English, sites)
	for _, g := range grants {
		labels = append(labels, g.Label())
	}
	if len(labels) > 0 {
		choices = append(choices, slash.Choice{Label: "Always allow " + redact(strings.Join(labels, ", ")), Value: allowAlways})
	}
	return append(choices, slash.Choice{Label: "Deny", Value: deny})
}

// savePicture returns the file in which the user can see a request's picture, or "" if there is none.
func (r *Runtime) savePicture(picture []byte) string {
	dir := filepath.Join(r.data, "tool_artifacts")
	path := filepath.Join(dir, "page-"+strings.ToLower(rand.Text()[:8])+".jpg")
	if len(picture) == 0 || os.MkdirAll(dir, 0o700) != nil || os.WriteFile(path, picture, 0o600) != nil {
		return ""
	}
	return path
}
