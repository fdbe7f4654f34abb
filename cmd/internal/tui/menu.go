package tui

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/ohmo-dev/ohmo/internal/commands/slash"
)

// menu is a list that typing narrows: of commands, of files, or a picker's.
type menu struct {
	rows []slash.Choice
	at   int
	// current is the value that is in force.
	current string
}

// filter keeps the choices that match, the best first.
func (m *menu) filter(choices []slash.Choice, query string, detailsToo bool) {
	query = strings.ToLower(query)
	var ranks [6][]slash.Choice
	for _, c := range choices {
		label, rank := strings.ToLower(c.Label), 0
		switch {
		case label == query:
		case strings.HasPrefix(label, query):
			rank = 1
		case strings.HasPrefix(path.Base(label), query):
			rank = 2
		case strings.Contains(label, query):
			rank = 3
		case detailsToo && strings.Contains(strings.ToLower(c.Detail), query):
			rank = 4
		case isSubsequence(label, query):
			rank = 5
		default:
			continue
		}
		ranks[rank] = append(ranks[rank], c)
	}
	m.rows, m.at = slices.Concat(ranks[:]...), 0
}

// isSubsequence reports whether s has the letters of query, in their order.
func isSubsequence(s, query string) (found bool) {
	for _, r := range query {
		if _, s, found = strings.Cut(s, string(r)); !found {
			return false
		}
	}
	return true
}

// move reports whether the key is one that moves in a list.
func (m *menu) move(key string) bool {
	by, ok := map[string]int{"up": -1, "ctrl+p": -1, "down": 1, "ctrl+n": 1}[key]
	if ok && len(m.rows) > 0 {
		m.at = (m.at + by + len(m.rows)) % len(m.rows)
	}
	return ok
}

func (m *menu) view(l layout, height int) (lines []string) {
	if height = max(height, 2); len(m.rows) > height {
		height--
	}
	from := max(0, min(m.at-height/2, len(m.rows)-height))
	rows, widest := m.rows[from:min(len(m.rows), from+height)], 0
	for _, c := range rows {
		widest = max(widest, ansi.StringWidth(oneLine(c.Label)))
	}
	for i, c := range rows {
		label, detail := oneLine(c.Label), oneLine(c.Detail)
		if m.current != "" && c.Value == m.current {
			detail = strings.TrimSpace("(current) " + detail)
		}
		if detail != "" {
			column := min(widest, l.width*3/5)
			label = pad(cut(label, column), column) + "  "
		}
		if from+i == m.at {
			lines = append(lines, l.strong("❯ "+label)+detail)
		} else {
			lines = append(lines, "  "+label+l.faint(detail))
		}
	}
	if len(rows) < len(m.rows) {
		lines = append(lines, l.faint(fmt.Sprintf("  %d of %d", m.at+1, len(m.rows))))
	}
	return lines
}

// picker is a slash.Picker on screen.
type picker struct {
	slash.Picker
	menu
	query editor
}

func newPicker(p slash.Picker) *picker {
	at := slices.IndexFunc(p.Choices, func(c slash.Choice) bool { return c.Value == p.Current })
	return &picker{Picker: p, menu: menu{rows: p.Choices, at: max(at, 0), current: p.Current}}
}

func (p *picker) edit(key, text string) {
	before := p.query.text
	if p.query.key(key, text); p.query.text != before {
		p.filter(p.Choices, p.query.text, true)
	}
}
