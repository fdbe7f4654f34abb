package tui

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/rivo/uniseg"
)

// editor is the draft. Bubbles' text area would turn a pasted tab into spaces,
// split emoji, and hide the offsets that completion and vim mode work with.
type editor struct {
	text string
	// at is the cursor, as an offset in text.
	at     int
	killed string
	undos  []revision
	// pastes has a label and its text for each long paste.
	pastes []string
}

type revision struct {
	text string
	at   int
}

func (e *editor) set(text string) { e.text, e.at = text, len(text) }

func (e *editor) replace(from, to int, with string) {
	e.text, e.at = e.text[:from]+with+e.text[to:], from+len(with)
}

func (e *editor) insert(s string) { e.replace(e.at, e.at, s) }

func (e *editor) remember() { e.undos = append(e.undos, revision{e.text, e.at}) }

func (e *editor) undo() {
	if n := len(e.undos) - 1; n >= 0 {
		e.text, e.at, e.undos = e.undos[n].text, e.undos[n].at, e.undos[:n]
	}
}

func (e *editor) kill(from, to int) {
	if from < to {
		e.remember()
		e.killed = e.text[from:to]
		e.replace(from, to, "")
	}
}

// paste puts a label in the place of a long text.
func (e *editor) paste(s string) {
	s = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(s)
	if lines := strings.Count(strings.TrimSuffix(s, "\n"), "\n") + 1; lines > 8 || len(s) > 2000 {
		label := fmt.Sprintf("[paste %d: %s]", len(e.pastes)/2+1, plural(lines, "line"))
		e.pastes, s = append(e.pastes, label, s), label
	}
	e.remember()
	e.insert(s)
}

// expand puts long pastes back.
func (e *editor) expand(s string) string { return strings.NewReplacer(e.pastes...).Replace(s) }

func (e *editor) lineStart(at int) int { return strings.LastIndexByte(e.text[:at], '\n') + 1 }

func (e *editor) lineEnd(at int) int {
	line, _, _ := strings.Cut(e.text[at:], "\n")
	return at + len(line)
}

func (e *editor) next(at int) int {
	cluster, _, _, _ := uniseg.FirstGraphemeClusterInString(e.text[at:], -1)
	return at + len(cluster)
}

func (e *editor) previous(at int) int {
	p := e.lineStart(max(at-1, 0))
	for n := p; n < at; n = e.next(n) {
		p = n
	}
	return p
}

// class tells spaces (0), the letters of words (1) and the rest (2) apart.
func (e *editor) class(at int) int {
	switch r, _ := utf8.DecodeRuneInString(e.text[at:]); {
	case at == len(e.text) || unicode.IsSpace(r):
		return 0
	case r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
		return 1
	}
	return 2
}

// over skips characters of a class.
func (e *editor) over(at, class int) int {
	for at < len(e.text) && e.class(at) == class {
		at = e.next(at)
	}
	return at
}

func (e *editor) wordEnd(at int) int {
	at = e.over(at, 0)
	return e.over(at, e.class(at))
}

func (e *editor) wordStart(at int) int {
	for at > 0 && e.class(e.previous(at)) == 0 {
		at = e.previous(at)
	}
	for class := e.class(e.previous(at)); at > 0 && e.class(e.previous(at)) == class; {
		at = e.previous(at)
	}
	return at
}

// key does what readline does.
func (e *editor) key(name, text string) {
	switch name {
	case "left", "ctrl+b":
		e.at = e.previous(e.at)
	case "right", "ctrl+f":
		e.at = e.next(e.at)
	case "alt+left", "ctrl+left", "alt+b":
		e.at = e.wordStart(e.at)
	case "alt+right", "ctrl+right", "alt+f":
		e.at = e.wordEnd(e.at)
	case "home", "ctrl+a":
		e.at = e.lineStart(e.at)
	case "end", "ctrl+e":
		e.at = e.lineEnd(e.at)
	case "backspace", "shift+backspace", "ctrl+h":
		from := e.previous(e.at)
		for i := 0; i < len(e.pastes); i += 2 {
			if strings.HasSuffix(e.text[:e.at], e.pastes[i]) {
				from = e.at - len(e.pastes[i])
			}
		}
		e.replace(from, e.at, "")
	case "delete", "ctrl+d":
		e.replace(e.at, e.next(e.at), "")
	case "ctrl+w", "alt+backspace":
		e.kill(e.wordStart(e.at), e.at)
	case "alt+d":
		e.kill(e.at, e.wordEnd(e.at))
	case "ctrl+u":
		e.kill(e.lineStart(e.at), e.at)
	case "ctrl+k":
		e.kill(e.at, e.lineEnd(e.at))
	case "ctrl+y":
		e.insert(e.killed)
	case "ctrl+_", "ctrl+/":
		e.undo()
	case "ctrl+j", "alt+enter", "shift+enter":
		e.insert("\n")
	default:
		e.insert(text)
	}
}

// cell is where on screen the character at an offset is.
type cell struct{ offset, row, column int }

// layout wraps the draft between words. The last cell is for the end of the text.
func (e *editor) layout(width int) (rows []string, cells []cell) {
	var row strings.Builder
	column, wordBegins := 0, true
	newRow := func() {
		rows, column = append(rows, row.String()), 0
		row.Reset()
	}
	for at := 0; at < len(e.text); {
		end := e.next(at)
		shown := clean(e.text[at:end])
		needed := ansi.StringWidth(shown)
		if wordBegins {
			word := e.text[at : at+strings.IndexAny(e.text[at:min(len(e.text), at+4*width)]+" ", " \n")]
			if w := ansi.StringWidth(word); w < width/2 {
				needed = max(needed, w)
			}
		}
		if column > 0 && column+needed > width {
			newRow()
		}
		cells = append(cells, cell{at, len(rows), column})
		if at, wordBegins = end, shown == " "; strings.HasSuffix(shown, "\n") {
			newRow()
			continue
		}
		row.WriteString(shown)
		column += ansi.StringWidth(shown)
	}
	return append(rows, row.String()), append(cells, cell{len(e.text), len(rows), column})
}

func (e *editor) cursor(cells []cell) (c cell) {
	for _, c = range cells {
		if c.offset >= e.at {
			break
		}
	}
	return c
}

// moveRow reports whether there was a row to move to.
func (e *editor) moveRow(by, width int) (moved bool) {
	_, cells := e.layout(width)
	from := e.cursor(cells)
	for _, c := range cells {
		if c.row == from.row+by && c.column <= from.column {
			e.at, moved = c.offset, true
		}
	}
	return moved
}
