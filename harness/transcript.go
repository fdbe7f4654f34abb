package harness

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// Context returns what the model knows of a transcript whose turns have all
// ended, as a transcript of its own: any summary first, and no other marks.
func Context(transcript []Entry) (entries []Entry) {
	v := history(transcript).view()
	shown := v.positions()
	for i := v.start; i < len(v.entries); i++ {
		if v.entries[i].Kind == StartEntry || i != v.summary && slices.Contains(shown, i) {
			e := v.entries[i]
			e.Usage.Input = 0 // It measured a request that no longer exists.
			entries = append(entries, e)
		}
	}
	if v.summary < 0 {
		return entries
	}
	summary := v.entries[v.summary]
	summary.changeMark(func(m *Mark) { m.Keep = 0 })
	return append([]Entry{summary}, entries...)
}

// Rewind returns the [Context] of a transcript without its last n turns, and how
// many there were to drop. It does not reach into a summary.
func Rewind(transcript []Entry, n int) (kept []Entry, dropped int) {
	kept = Context(transcript)
	for ; dropped < n && len(kept) > 0 && kept[len(kept)-1].Kind != SummaryEntry; dropped++ {
		start := len(kept) - 1 - len(history(kept[:len(kept)-1]).turn())
		if start == 0 && kept[0].Kind == SummaryEntry {
			start, kept[0].Mark.Task = 1, ""
		}
		kept = kept[:start]
	}
	return kept, dropped
}

// Markdown writes a transcript out for people to read, with nothing shortened.
func Markdown(transcript []Entry) string {
	var out strings.Builder
	for _, e := range transcript {
		switch {
		case e.Kind == UserEntry:
			fmt.Fprintf(&out, "## User\n\n%s\n\n", e.message().Text)
		case e.Kind == AssistantEntry && e.Text != "":
			fmt.Fprintf(&out, "## Agent\n\n%s\n\n", e.Text)
		case e.Kind == SummaryEntry:
			fmt.Fprintf(&out, "## Summary\n\n%s\n\n", e.Text)
		case e.Kind == ResultEntry:
			fmt.Fprintf(&out, "Result (%s):\n\n%s\n\n", e.Outcome, md.Block("", e.Text))
		case e.Kind != StartEntry && e.Kind != CompactEntry && e.Text != "" && e.Ending != RanDirectly:
			fmt.Fprintf(&out, "> %s\n\n", strings.ReplaceAll(e.Text, "\n", "\n> "))
		}
		for _, call := range e.Calls {
			fmt.Fprintf(&out, "Call of %s:\n\n%s\n\n", md.Code(call.Name), md.Block("json", call.Args))
		}
	}
	return out.String()
}
