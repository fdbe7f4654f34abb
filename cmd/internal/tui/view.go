package tui

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

const (
	menuRows  = 8
	draftRows = 10
)

var spinnerFrames = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// draftWidth leaves room for the prompt and the cursor.
func (m *model) draftWidth() int { return max(m.width-3, 2) }

// View has, from the top: the transcript, a panel, the draft between two rules, the status and the hints.
func (m *model) View() tea.View {
	l := layout{paletteOf(m.status.Theme, m.dark), m.width, m.unfolded}
	m.transcript.look = l
	spinner := l.accent(string(spinnerFrames[m.frame%len(spinnerFrames)]))

	draft, cursor := m.draft(l)
	rule := l.faint(strings.Repeat("─", m.width))
	panel := m.panel(l, m.height-len(draft)-4, spinner)
	m.page = max(0, m.height-len(draft)-4-len(panel))
	if m.dialog != nil {
		spinner = l.warn("?")
	}
	lines := m.transcript.view(m.page, spinner)
	if len(m.transcript.entries) == 0 {
		lines = m.greeting(l)
		lines = lines[:min(len(lines), m.page)]
	}
	lines = slices.Concat(lines, make([]string, m.page-len(lines)), panel, []string{rule})
	cursor.Y += len(lines)
	lines = slices.Concat(lines, draft, []string{rule, m.statusLine(l), l.faint(m.hints())})
	over := max(0, len(lines)-m.height)
	lines, cursor.Y = lines[over:], max(0, cursor.Y-over)
	for i, line := range lines {
		lines[i] = cut(line, m.width)
	}

	v := tea.NewView(strings.Join(lines, "\n"))
	v.AltScreen, v.MouseMode, v.Cursor = true, tea.MouseModeCellMotion, cursor
	if m.status.Vim && !m.vim.normal {
		cursor.Shape = tea.CursorBar
	}
	return v
}

func (m *model) greeting(l layout) []string {
	text := "Ask for anything. Type / for commands, or @ to name a file."
	lines := append([]string{"", l.strong(cmp.Or(m.name, "Ready"))}, wrap(l.faint(text), l.width-2)...)
	return indent(lines, "", "  ")
}

// draft returns the rows around the cursor.
func (m *model) draft(l layout) ([]string, *tea.Cursor) {
	e, placeholder, most := &m.editor, "", min(draftRows, m.height/3)
	switch {
	case m.picker != nil:
		e, placeholder = &m.picker.query, "Type to search"
	case m.dialog != nil && m.dialog.item.FreeText:
		placeholder, most = "Or type an answer", 2
	case m.dialog != nil:
		placeholder, most = "Or say what to do instead", 2
	case m.status.Busy:
		placeholder = "Type to steer"
	}
	rows, cells := e.layout(m.draftWidth())
	if e.text == "" {
		rows[0] = l.faint(placeholder)
	}
	at, most := e.cursor(cells), max(most, 1)
	from := max(0, min(at.row-most/2, len(rows)-most))
	rows = indent(rows, l.strong("❯ "), "  ")
	return rows[from:min(len(rows), from+most)], tea.NewCursor(2+at.column, at.row-from)
}

func (m *model) panel(l layout, height int, spinner string) []string {
	switch p := m.picker; {
	case p != nil:
		rows := p.view(l, min(2*menuRows, height-2))
		if len(rows) == 0 {
			rows = []string{l.faint("  Nothing matches.")}
		}
		return append([]string{"", bold(oneLine(p.Title))}, rows...)
	case len(m.completion.rows) > 0:
		return append([]string{""}, m.completion.view(l, min(menuRows, height-1))...)
	case m.dialog != nil:
		return m.dialog.view(l, height, len(m.transcript.openRequests), m.choosing())
	case m.showingHelp:
		lines := []string{""}
		for keys := range slices.Chunk(keyHelp, max(1, min(3, l.width/36))) {
			line := "  "
			for _, k := range keys {
				line += l.accent(pad(k[0], 11)) + pad(k[1], 23)
			}
			lines = append(lines, line)
		}
		return lines
	case m.status.Busy:
		return []string{"", spinner + l.faint(" Working… "+time.Since(m.busySince).Truncate(time.Second).String())}
	}
	return []string{""}
}

// statusLine shortens the folder first, since the mode and the cost matter more.
func (m *model) statusLine(l layout) string {
	s := m.status
	var parts []string
	add := func(text string, style textStyle) {
		if text != "" {
			parts = append(parts, style(oneLine(text)))
		}
	}
	if m.vim.normal {
		add(strings.TrimSpace("NORMAL "+m.vim.pending), l.strong)
	} else if s.Vim {
		add("INSERT", l.faint)
	}
	if s.Mode == "default" {
		add(s.Mode, l.faint)
	} else {
		add(s.Mode, l.warn)
	}
	add(s.Model, l.accent)
	if s.Window > 0 {
		used, style := 100*s.Tokens/s.Window, textStyle(l.faint)
		if used >= 80 {
			style = l.warn
		}
		add(fmt.Sprintf("%d%% of %s", used, thousands(s.Window)), style)
	} else if s.Tokens > 0 {
		add(thousands(s.Tokens)+" tokens", l.faint)
	}
	add(s.Cost, l.faint)
	left, dir := strings.Join(parts, l.faint(" · ")), oneLine(s.Dir)
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(dir+"/", home+"/") {
		dir = "~" + dir[len(home):]
	}
	room := m.width - ansi.StringWidth(left) - 2
	if room < 8 {
		return left
	}
	if excess := ansi.StringWidth(dir) - room; excess > 0 {
		dir = ansi.TruncateLeft(dir, excess+2, "…")
	}
	return pad(left, m.width-ansi.StringWidth(dir)) + l.faint(dir)
}

func thousands(n int) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%.2gM", float64(n)/1e6)
	case n >= 1000:
		return fmt.Sprintf("%dk", n/1000)
	}
	return fmt.Sprint(n)
}

func (m *model) hints() string {
	switch usage := m.usage(); {
	case m.confirmingExit:
		return "ctrl+c again to quit"
	case m.picker != nil:
		return "↑↓ move · enter pick · esc close"
	case len(m.completion.rows) > 0:
		return "↑↓ move · tab complete · enter pick · esc close"
	case m.choosing():
		return "↑↓ move · enter choose · esc interrupt"
	case m.dialog != nil && m.editor.text != "":
		return "enter send this instead · ctrl+c clear it, to choose · esc interrupt"
	case m.dialog != nil:
		return "esc interrupt"
	case usage != "":
		return oneLine(usage)
	case m.transcript.top != nil:
		return "scrolled back · pgdn or ctrl+end for the latest"
	case m.status.Busy:
		return "esc interrupt · enter steer · ctrl+o unfold"
	}
	return "enter send · ctrl+j new line · / commands · @ files · ? keys"
}
