package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/ohmo-dev/ohmo/internal/commands/slash"
)

// completion offers commands after a leading /, and files after an @.
type completion struct {
	menu
	// word is the one before the cursor, if it can be completed.
	word  string
	files files
}

// complete brings the offers up to date with the draft.
func (m *model) complete() (load tea.Cmd) {
	c, before := &m.completion, m.editor.text[:m.editor.at]
	word := before[strings.LastIndexAny(before, " \t\n")+1:]
	isCommand := word == m.editor.text && strings.HasPrefix(word, "/")
	if !isCommand && !strings.HasPrefix(word, "@") || m.vim.normal {
		word = ""
	}
	if word == c.word {
		return nil
	}
	switch {
	case word == "" || m.recalled():
		c.rows, word = nil, ""
	case isCommand:
		var choices []slash.Choice
		for _, command := range m.conversation.Commands() {
			choices = append(choices, slash.Choice{Label: "/" + command.Name, Detail: command.Description, Value: command.Usage})
		}
		c.filter(choices, word, false)
	default:
		// Files are listed anew for each @, since the agent makes some.
		if dir := m.status.Dir; !strings.HasPrefix(c.word, "@") {
			load = func() tea.Msg { return listFiles(dir) }
		}
		c.filter(c.files, word[1:], false)
	}
	c.word = word
	return load
}

// recalled reports whether the draft is from the history and unchanged. A menu would then take its arrow keys.
func (m *model) recalled() bool {
	h := &m.history
	return h.back > 0 && h.back <= len(h.lines) && h.lines[len(h.lines)-h.back] == m.editor.text
}

// completionKey reports whether the key was for the offers.
func (m *model) completionKey(key string) bool {
	c, e := &m.completion, &m.editor
	if len(c.rows) == 0 {
		return false
	}
	switch label := c.rows[c.at].Label; {
	case key == "esc":
		c.rows = nil
	case key != "tab" && key != "enter":
		return c.move(key)
	case c.word[0] == '@':
		if strings.ContainsAny(label, " \t\n") {
			label = `"` + label + `"`
		}
		if !strings.HasSuffix(label, "/") || key == "enter" {
			label += " "
		}
		e.replace(e.at-len(c.word), e.at, "@"+label)
	// Enter runs no command that only resembles what was typed.
	case key == "enter" && (c.at > 0 || strings.HasPrefix(label, c.word)):
		e.set(label)
		m.submit()
	case key == "enter":
		return false
	default:
		e.set(label + " ")
	}
	return true
}

// usage returns the arguments of the command that is being typed.
func (m *model) usage() string {
	if name, _, ok := strings.Cut(m.editor.text, " "); ok && strings.HasPrefix(name, "/") {
		for _, c := range m.conversation.Commands() {
			if c.Name == name[1:] && c.Usage != "" {
				return name + " " + strings.TrimSpace(strings.TrimPrefix(c.Usage, name))
			}
		}
	}
	return ""
}
