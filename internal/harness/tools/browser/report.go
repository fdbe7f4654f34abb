package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	// partBytes leaves room for the rest of a result within what the gate passes on whole.
	partBytes = 13_000
	// maxGone is how many of the lines that have gone are shown.
	maxGone = 8
)

// failure returns why the tab shows no page, if it does not. It notes the other hosts that the rules refused.
func (w *window) failure() error {
	now, failures := w.tab.state(), w.browser.network.takeFailures()
	// For a page without https, the proxy's own answer stands in the page's place.
	if reason := failures[proxyName(now.url)]; reason != nil && (now.failed || now.status == 403 || now.status == 502) {
		return reason
	}
	if now.failed {
		return errors.New(cmp.Or(now.loadError, "the page could not be loaded"))
	}
	for _, host := range slices.Sorted(maps.Keys(failures)) {
		if _, refused := errors.AsType[refusal](failures[host]); refused && len(w.notes) < maxAlerts {
			w.notes = append(w.notes, "A part of the page was refused: "+failures[host].Error()+".")
		}
	}
	return nil
}

// view is how much of a page a result shows.
type view struct {
	// whole is set for the page itself, and not what changed. part counts from 1.
	whole bool
	part  int
	// matching keeps only the lines with this text.
	matching string
}

// report returns a step's result. Downloads are moved to a folder.
func (w *window) report(ctx context.Context, v view, downloads string) (string, error) {
	w.notes = append(w.notes, w.browser.collectDownloads(ctx, w, downloads)...)
	if w.followTabs(); w.tab == nil {
		return w.takeNotes() + "No page is open.", nil
	}
	if err := w.failure(); err != nil {
		w.restart("")
		return w.takeNotes(), fmt.Errorf("cannot open %s: %w", clip.Line(w.masker(ctx)(parse(w.tab.state().url).Redacted()), maxName), err)
	}
	if w.tab.state().url == "about:blank" && len(w.tabs()) > 1 {
		// It was opened for a download.
		w.abandonTab()
	}
	w.noteEvents()
	var body string
	switch err := w.look(ctx); {
	case errors.Is(err, errDialog):
		d := w.tab.state().dialog
		body = fmt.Sprintf("A %s dialog is open: %q\nUse accept or dismiss.", cmp.Or(d, &dialog{}).Type, cmp.Or(d, &dialog{}).Message)
	case err != nil:
		return w.takeNotes(), err
	case v.matching != "":
		body = paged(matches(w.page, v.matching), v.part)
	case v.whole || w.shown == "":
		body, w.shown = paged(cmp.Or(w.page, "(The page shows nothing.)"), v.part), w.page
	default:
		body, w.shown = paged(changes(w.shown, w.page), 1), w.page
	}
	return w.masker(ctx)(w.heading() + w.takeNotes() + "\n" + body), nil
}

func (w *window) noteEvents() {
	w.browser.locked(func() {
		t := w.tab
		for _, alert := range t.alerts {
			w.notes = append(w.notes, fmt.Sprintf("The page said: %q", alert))
		}
		if t.writes.held != "" {
			w.notes = append(w.notes, fmt.Sprintf("The page's request %s was held back, since it seems to pay, send or delete. "+
				"If it is wanted, repeat the step with confirm set, and the user is asked.", clip.Line(t.writes.held, maxName)))
		}
		t.alerts, t.writes.held = nil, ""
	})
}

func (w *window) takeNotes() (text string) {
	for _, note := range w.notes {
		text += note + "\n"
	}
	w.notes = nil
	return text
}

func (w *window) heading() string {
	now := w.tab.state()
	text := "URL: " + clip.Head(parse(now.url).Redacted(), maxValue) + "\n"
	if w.Title != "" {
		text += "Title: " + w.Title + "\n"
	}
	if now.status >= 400 {
		text += fmt.Sprintf("The server answered HTTP %d.\n", now.status)
	}
	if tabs := w.tabs(); len(tabs) > 1 {
		text += "Tabs:"
		for i, t := range tabs {
			address := parse(t.state().url)
			if text += fmt.Sprintf(" (%d) %s", i+1, clip.Line(address.Host+address.Path, 60)); t == w.tab {
				text += " (this one)"
			}
		}
		text += "\n"
	}
	return text
}

// changes returns the lines that came and went, or the new outline if that is shorter.
func changes(before, after string) string {
	if before == after {
		return "Nothing changed."
	}
	var came, gone []string
	_, hunks, _ := strings.Cut(udiff.Unified("", "", before+"\n", after+"\n"), "\n@@")
	for line := range strings.Lines(hunks) {
		switch line[0] {
		case '+':
			came = append(came, line[1:])
		case '-':
			gone = append(gone, line[1:])
		}
	}
	// A line whose first control is in a new line has only changed.
	refs := map[string]bool{}
	for _, line := range came {
		refs[firstRef(line)] = true
	}
	gone = slices.DeleteFunc(gone, func(line string) bool { return firstRef(line) != "" && refs[firstRef(line)] })
	var text string
	if len(came) > 0 {
		text = "New or changed:\n" + strings.Join(came, "")
	}
	if len(gone) > 0 {
		text += "Gone:\n"
		for _, line := range gone[:min(len(gone), maxGone)] {
			text += clip.Line(line, 80) + "\n"
		}
		if len(gone) > maxGone {
			text += fmt.Sprintf("and %d more lines\n", len(gone)-maxGone)
		}
	}
	if len(text) > len(after) && len(came)*2 > strings.Count(after, "\n") {
		return after
	}
	return strings.TrimSuffix(text, "\n")
}

func firstRef(line string) string {
	_, rest, _ := strings.Cut(line, "[e")
	number, _, _ := strings.Cut(rest, " ")
	return number
}

func matches(page, text string) string {
	var found strings.Builder
	for line := range strings.Lines(page) {
		if strings.Contains(strings.ToLower(line), strings.ToLower(text)) {
			found.WriteString(line)
		}
	}
	return cmp.Or(found.String(), "No line has that text.")
}

// paged returns one part of a long text, cut at a line's end where it can be.
func paged(text string, part int) string {
	var parts []string
	for len(text) > partBytes {
		head := clip.Head(text, partBytes)
		if i := strings.LastIndexByte(head, '\n'); i > partBytes/2 {
			head = head[:i+1]
		}
		parts, text = append(parts, head), text[len(head):]
	}
	parts, part = append(parts, text), max(part, 1)
	switch {
	case part > len(parts):
		return fmt.Sprintf("There is no part %d; the last is %d.", part, len(parts))
	case len(parts) == 1:
		return text
	}
	return fmt.Sprintf("%s\n[Part %d of %d. read takes part, or text to find.]", strings.TrimRight(parts[part-1], "\n"), part, len(parts))
}
