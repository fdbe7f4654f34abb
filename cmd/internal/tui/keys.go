package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"
)

// shortcuts send the commands that open pickers.
var shortcuts = map[string]string{"shift+tab": "/permissions", "ctrl+l": "/model", "ctrl+r": "/resume"}

var keyHelp = [][2]string{
	{"enter", "send, or steer a turn"},
	{"ctrl+j", "new line"},
	{"esc", "interrupt"},
	{"↑ ↓", "history"},
	{"/", "commands"},
	{"@", "files"},
	{"shift+tab", "permission mode"},
	{"ctrl+l", "model"},
	{"ctrl+r", "earlier sessions"},
	{"ctrl+o", "unfold tool output"},
	{"pgup pgdn", "scroll"},
	{"ctrl+d", "quit"},
}

// key gives a key to the first part of the screen that wants it.
func (m *model) key(key, text string) tea.Cmd {
	leaving, helping := m.confirmingExit, m.showingHelp
	m.confirmingExit, m.showingHelp = false, false
	if key == "" || m.viewKey(key) {
		return nil
	}
	if m.picker != nil {
		m.pickerKey(key, text)
		return m.disarm()
	}
	if m.dialog != nil {
		if cmd, taken := m.dialogKey(key); taken {
			return cmd
		}
	}
	empty := m.editor.text == ""
	switch {
	case m.completionKey(key):
	case key == "ctrl+z":
		return tea.Batch(tea.Suspend, m.disarm())
	case key == "ctrl+d" && empty, key == "ctrl+c" && leaving:
		return tea.Quit
	case key == "ctrl+c":
		if m.confirmingExit = true; !empty {
			m.editor.kill(0, len(m.editor.text))
		} else {
			m.interrupt()
		}
	case key == "esc":
		if !helping {
			m.escape()
		}
	case key == "?" && empty && m.dialog == nil && !helping:
		m.showingHelp = true
	case shortcuts[key] != "":
		m.conversation.Send(shortcuts[key])
	default:
		m.draftKey(key, text)
	}
	return m.disarm()
}

// viewKey reports whether the key only changes what is in view.
func (m *model) viewKey(key string) bool {
	page := m.page
	if d := m.dialog; d != nil && d.page < len(d.body) {
		page = d.page
	}
	switch key {
	case "pgup":
		m.scroll(-max(1, page-1))
	case "pgdown":
		m.scroll(max(1, page-1))
	case "shift+up":
		m.scroll(-1)
	case "shift+down":
		m.scroll(1)
	case "ctrl+home":
		m.transcript.top = &position{}
		m.loadEarlier()
	case "ctrl+end":
		m.transcript.top = nil
	case "ctrl+o":
		m.unfolded = !m.unfolded
	default:
		return false
	}
	return true
}

func (m *model) interrupt() {
	if m.status.Busy || m.dialog != nil {
		m.conversation.Interrupt()
	}
}

func (m *model) escape() {
	switch working := m.status.Busy || m.dialog != nil; {
	case m.vim.pending != "" || m.vim.count > 0:
		m.vim.pending, m.vim.count = "", 0
	case m.status.Vim && !m.vim.normal && (m.editor.text != "" || !working):
		m.vim.leaveInsert(&m.editor)
	default:
		m.transcript.top = nil
		m.interrupt()
	}
}

func (m *model) pickerKey(key, text string) {
	switch p := m.picker; {
	case p.move(key):
	case key == "esc", key == "ctrl+c":
		m.picker = nil
	case key != "enter":
		p.edit(key, text)
	case len(p.rows) > 0:
		m.picker = nil
		m.conversation.Send(p.rows[p.at].Value)
	}
}

func (m *model) draftKey(key, text string) {
	e := &m.editor
	if m.vim.normal && m.vim.pending == "" && (key == "j" || key == "k") {
		key, m.vim.count = map[string]string{"j": "down", "k": "up"}[key], 0
	}
	switch {
	case key == "enter" && strings.HasSuffix(e.text[:e.at], `\`):
		e.replace(e.at-1, e.at, "\n")
	case key == "enter":
		m.submit()
	case key == "up", key == "ctrl+p":
		if !e.moveRow(-1, m.draftWidth()) {
			m.history.step(1, e)
		}
	case key == "down", key == "ctrl+n":
		if !e.moveRow(1, m.draftWidth()) {
			m.history.step(-1, e)
		}
	case m.vim.normal && text != "":
		m.vim.key(e, text)
	default:
		e.key(key, text)
	}
}
