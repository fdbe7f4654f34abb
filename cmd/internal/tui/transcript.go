package tui

import (
	"slices"

	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
)

// transcript is the conversation. Only the items on screen are ever drawn, so
// neither its length nor a change of size costs anything.
type transcript struct {
	entries []*entry
	index   map[string]*entry
	// openRequests are the open requests, oldest first.
	openRequests []*entry
	// top is the first line on screen while the user has scrolled back. If it is nil, the end is followed.
	top *position

	look     layout
	markdown renderer
}

type position struct{ entry, line int }

func (t *transcript) clear() { t.entries, t.index, t.openRequests, t.top = nil, nil, nil, nil }

// put reports whether the item is new.
func (t *transcript) put(item backend.Item) bool {
	e, known := t.index[item.ID]
	if !known {
		if t.index == nil {
			t.index = map[string]*entry{}
		}
		e = &entry{}
		t.entries = append(t.entries, e)
		if item.ID != "" {
			t.index[item.ID] = e
		}
	}
	e.Item, e.answered = item, false
	t.changed(e)
	return !known
}

// prepend puts items before all others, and leaves a screen of the given height as it is.
func (t *transcript) prepend(items []backend.Item, height int) {
	top, later := t.first(height), t.entries
	t.entries = nil
	for _, item := range items {
		t.put(item)
	}
	if t.top != nil {
		t.top = &position{top.entry + len(t.entries), top.line}
	}
	t.entries = append(t.entries, later...)
}

func (t *transcript) changed(e *entry) {
	e.lines = nil
	if i := slices.Index(t.openRequests, e); i < 0 && e.open() {
		t.openRequests = append(t.openRequests, e)
	} else if i >= 0 && !e.open() {
		t.openRequests = slices.Delete(t.openRequests, i, i+1)
	}
}

func (t *transcript) lines(i int) []string { return t.entries[i].draw(t.look, t.markdown) }

// back returns the position n lines above p, or the start.
func (t *transcript) back(p position, n int) position {
	for p.line -= n; p.line < 0 && p.entry > 0; {
		p.entry--
		p.line += len(t.lines(p.entry))
	}
	p.line = max(p.line, 0)
	return p
}

// first returns the top line of a screen of the given height.
func (t *transcript) first(height int) position {
	last := t.back(position{entry: len(t.entries)}, height)
	if t.top == nil || t.top.entry > last.entry || t.top.entry == last.entry && t.top.line >= last.line {
		t.top = nil
		return last
	}
	return position{t.top.entry, min(t.top.line, len(t.lines(t.top.entry)))}
}

// scroll moves down by n lines, or up if n is negative.
func (t *transcript) scroll(n, height int) {
	p := t.back(t.first(height), -n)
	for p.entry < len(t.entries) && p.line >= len(t.lines(p.entry)) {
		p = position{p.entry + 1, p.line - len(t.lines(p.entry))}
	}
	t.top = &p
	t.first(height)
}

// view returns at most height lines.
func (t *transcript) view(height int, spinner string) (out []string) {
	for p := t.first(height); p.entry < len(t.entries) && len(out) < height; p = (position{entry: p.entry + 1}) {
		e, lines := t.entries[p.entry], t.lines(p.entry)
		for i := p.line; i < len(lines) && len(out) < height; i++ {
			if i == 1 && e.Kind == backend.Tool && e.Working {
				out = append(out, spinner+lines[i])
			} else {
				out = append(out, lines[i])
			}
		}
	}
	return out
}
