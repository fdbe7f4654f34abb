package tui

import (
	"fmt"
	"reflect"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
)

// pause is how long the keyboard must have been still, with a request on
// screen, before a key can answer it. Keys that were meant for the draft go there.
const pause = 600 * time.Millisecond

// dialog shows the oldest open request.
type dialog struct {
	entry *entry
	// item is what the user sees. If the entry changes, there is a new dialog.
	item backend.Item
	menu
	// opening is the number of the first pause. When that is over the user has
	// seen the dialog, and when the latest is over it is armed.
	opening     still
	seen, armed bool

	look   look
	body   []string
	offset int
	// page is how many lines of the body were last shown.
	page int
}

// still says that no key has come since the pause with this number began.
type still int

// ask opens, changes or closes the dialog, to match the open requests.
func (m *model) ask() tea.Cmd {
	if len(m.transcript.asking) == 0 {
		m.dialog = nil
		return nil
	}
	e := m.transcript.asking[0]
	if m.dialog != nil && m.dialog.entry == e && reflect.DeepEqual(m.dialog.item, e.Item) {
		return nil
	}
	m.dialog, m.picker, m.helping = &dialog{entry: e, item: e.Item, menu: menu{rows: e.Choices}, opening: m.pauses + 1}, nil, false
	return m.disarm()
}

func (m *model) disarm() tea.Cmd {
	if m.dialog == nil {
		return nil
	}
	m.dialog.armed = false
	m.pauses++
	n := m.pauses
	return tea.Tick(pause, func(time.Time) tea.Msg { return n })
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
	m.partner.Choose(d.item.ID, d.rows[d.at])
	d.entry.answered = true
	m.transcript.changed(d.entry)
	return m.ask(), true
}

// view keeps the choices on screen, and scrolls the rest.
func (d *dialog) view(l look, height, waiting int, choosing bool) []string {
	width := l.width - 2
	if d.look != l {
		d.look, d.body = l, lightMarkdown(d.entry.titled(), width, l.Palette)
		if d.item.Diff != "" {
			d.body = append(append(d.body, ""), diffLines(clean(d.item.Diff), width, l.Palette)...)
		}
	}
	var choices []string
	selected := 0
	for i, c := range d.rows {
		label, mark, style := oneLine(c.Label), "  ", ink(l.faint)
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
