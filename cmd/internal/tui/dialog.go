package tui

import (
	"fmt"
	"reflect"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
)

// armingDelay is how long no key must be pressed, with a request on screen, before a
// key can answer it. That keeps someone who is typing a message from answering by accident.
const armingDelay = 600 * time.Millisecond

// dialog shows the oldest open request.
type dialog struct {
	entry *entry
	// item is what the user sees. If the entry changes, there is a new dialog.
	item backend.Item
	menu
	// firstTimer was started as the dialog opened. When it fires the dialog counts as
	// seen, and when the latest timer fires it is armed, and takes keys.
	firstTimer  idleTimer
	seen, armed bool

	layout layout
	body   []string
	offset int
	// page is how many lines of the body were last shown.
	page int
}

// idleTimer is the number of a timer, sent as a message when it fires. Each key starts a new one.
type idleTimer int

// syncDialog opens, changes or closes the dialog, to match the open requests.
func (m *model) syncDialog() tea.Cmd {
	if len(m.transcript.openRequests) == 0 {
		m.dialog = nil
		return nil
	}
	e := m.transcript.openRequests[0]
	if m.dialog != nil && m.dialog.entry == e && reflect.DeepEqual(m.dialog.item, e.Item) {
		return nil
	}
	m.dialog, m.picker, m.showingHelp = &dialog{entry: e, item: e.Item, menu: menu{rows: e.Choices}, firstTimer: m.latestTimer + 1}, nil, false
	return m.disarm()
}

func (m *model) disarm() tea.Cmd {
	if m.dialog == nil {
		return nil
	}
	m.dialog.armed = false
	m.latestTimer++
	n := m.latestTimer
	return tea.Tick(armingDelay, func(time.Time) tea.Msg { return n })
}

// choosing reports whether keys go to the choices. With a draft they never do, however long the writer thinks.
func (m *model) choosing() bool { return m.dialog != nil && m.dialog.armed && m.editor.text == "" }

// dialogKey reports whether the key was for the dialog.
func (m *model) dialogKey(key string) (tea.Cmd, bool) {
	d := m.dialog
	switch {
	case m.choosing() && d.move(key):
		return nil, true
	case key == "enter" && !d.seen, m.editor.text == "" && new(menu).move(key):
		return m.disarm(), true
	}
	number := int(key[0]) - '1'
	numbered := len(key) == 1 && number >= 0 && number < min(len(d.rows), 9) && !d.item.FreeText
	if !m.choosing() || key != "enter" && !numbered {
		return nil, false
	}
	if numbered {
		d.at = number
	}
	m.conversation.Choose(d.item.ID, d.rows[d.at])
	d.entry.answered = true
	m.transcript.changed(d.entry)
	return m.syncDialog(), true
}

// view keeps the choices on screen, and scrolls the rest.
func (d *dialog) view(l layout, height, waiting int, choosing bool) []string {
	width := l.width - 2
	if d.layout != l {
		d.layout, d.body = l, plainMarkdown(d.entry.titled(), width, l.Palette)
		if d.item.Diff != "" {
			d.body = append(append(d.body, ""), diffLines(clean(d.item.Diff), width, l.Palette)...)
		}
	}
	var choices []string
	selected := 0
	for i, c := range d.rows {
		label, mark, style := oneLine(c.Label), "  ", textStyle(l.faint)
		if !d.item.FreeText {
			label = fmt.Sprintf("%d. %s", i+1, label)
		}
		if choosing {
			style = plain
		}
		if i == d.at {
			if selected = len(choices); choosing {
				mark, style = l.strong("❯ "), l.strong
			}
		}
		if label = style(label); c.Detail != "" {
			label += "  " + l.faint(oneLine(c.Detail))
		}
		choices = append(choices, indent(wrap(label, width-2), mark, "     ")...)
	}
	if room := max(1, height-2-min(len(d.body), height/3)); len(choices) > room {
		from := min(selected, len(choices)-room)
		choices = choices[from : from+room]
	}
	d.page = min(len(d.body), max(1, height-2-len(choices)))
	d.offset = max(0, min(d.offset, len(d.body)-d.page))
	between := ""
	if d.page < len(d.body) {
		between = l.warn(fmt.Sprintf("lines %d–%d of %d · pgup/pgdn for the rest", d.offset+1, d.offset+d.page, len(d.body)))
	}
	lines := append(append(append([]string{}, d.body[d.offset:d.offset+d.page]...), between), choices...)
	top := ""
	if waiting > 1 {
		top = l.faint(fmt.Sprintf("1 of %d requests", waiting))
	}
	return append([]string{top}, indent(lines, l.warn("┃ "), l.warn("┃ "))...)
}
