package discordtest

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// Shown is a message as Discord's app shows it.
type Shown struct {
	Text string
	// Code holds the code spans and blocks, and Links the targets of links.
	Code, Links []string
}

// Show reads Discord's Markdown. Like the app, it finds the end of a style with
// no regard to code within it, and knows no fence longer than three backticks.
// What the app would swap for something else, such as a mention or the mark of a
// list, comes out as "\ufffd".
func Show(markup string) Shown {
	var r reader
	r.read(markup, true)
	visible := strings.NewReplacer("\u200b", "")
	for i, code := range r.Code {
		r.Code[i] = visible.Replace(code)
	}
	r.Text = visible.Replace(r.text.String())
	return r.Shown
}

type reader struct {
	Shown
	text   strings.Builder
	quoted bool
}

var (
	quote     = regexp.MustCompile(`^ *> +[^\n]*(?:\n *> +[^\n]*)*`)
	quoteMark = regexp.MustCompile(`(?m)^ *> ?`)
	heading   = regexp.MustCompile(`^ *#{1,3}\s+([^\n]+?)#*[ \t]*(\n|$)`)
	lineMark  = regexp.MustCompile(`^ *(?:[*-]|[0-9]+\.|-#|>>>) `)

	escaped  = regexp.MustCompile(`^\\([^0-9A-Za-z\s])`)
	block    = regexp.MustCompile("^```(?:[A-Za-z0-9_+.#-]+?\n)?\n*([^\n](?s:.*?))\n*```")
	padding  = regexp.MustCompile("^ ( *`)|(` *) $")
	masked   = regexp.MustCompile(`^\[([^\[\]\\]+)\]\(<?(https?://[^\s()<>]+)>?\)`)
	address  = regexp.MustCompile(`^(?:<([^: >]+:/[^ >]+)>|(https?://[^\s<]+[^<.,:;"')\]\s]))`)
	replaced = regexp.MustCompile(`^(?:<(?:@[!&]?|#|t:|a?:\w+:|/[\w -]+:)[0-9]+(?::\w)?>|@everyone|@here|:\w+:)`)
)

func (r *reader) read(s string, lineStart bool) {
	for s != "" {
		n := 0
		if lineStart {
			n = r.line(s)
		}
		if n == 0 {
			n = r.inline(s)
		}
		lineStart, s = s[n-1] == '\n', s[n:]
	}
}

// line reads what only counts at the start of a line, and returns its length.
func (r *reader) line(s string) int {
	if found := quote.FindString(s); found != "" && !r.quoted {
		r.quoted = true
		r.read(quoteMark.ReplaceAllString(found, ""), true)
		r.quoted = false
		return len(found)
	}
	if found := heading.FindStringSubmatch(s); found != nil {
		r.read(found[1], false)
		r.text.WriteString(found[2])
		return len(found[0])
	}
	found := lineMark.FindString(s)
	if found != "" {
		r.text.WriteRune(utf8.RuneError)
	}
	return len(found)
}

func (r *reader) inline(s string) int {
	if strings.IndexByte("\\`[<h@:*_~|", s[0]) < 0 {
		r.text.WriteByte(s[0])
		return 1
	}
	if found := escaped.FindStringSubmatch(s); found != nil {
		r.text.WriteString(found[1])
		return len(found[0])
	}
	if code, n := codeAt(s); n > 0 {
		r.Code = append(r.Code, code)
		r.text.WriteString(code)
		return n
	}
	if found := masked.FindStringSubmatch(s); found != nil {
		r.Links = append(r.Links, found[2])
		r.read(found[1], false)
		return len(found[0])
	}
	if found := address.FindStringSubmatch(s); found != nil {
		r.Links = append(r.Links, found[1]+found[2])
		r.text.WriteString(found[1] + found[2])
		return len(found[0])
	}
	if found := replaced.FindString(s); found != "" {
		r.text.WriteRune(utf8.RuneError)
		return len(found)
	}
	for _, mark := range []string{"***", "**", "*", "__", "_", "~~", "||"} {
		if inner := between(s, mark); inner != "" {
			r.read(inner, true)
			return len(inner) + 2*len(mark)
		}
	}
	r.text.WriteByte(s[0])
	return 1
}

func codeAt(s string) (code string, length int) {
	if found := block.FindStringSubmatch(s); found != nil {
		return found[1], len(found[0])
	}
	ticks := s[:len(s)-len(strings.TrimLeft(s, "`"))]
	for end := len(ticks) + 1; ticks != "" && end < len(s); end++ {
		if rest, closes := strings.CutPrefix(s[end:], ticks); closes && s[end-1] != '`' && !strings.HasPrefix(rest, "`") {
			return padding.ReplaceAllString(s[len(ticks):end], "$1$2"), end + len(ticks)
		}
	}
	return "", 0
}

// between returns what a pair of marks at the start of s holds.
func between(s, mark string) string {
	rest, opens := strings.CutPrefix(s, mark)
	for end := 0; opens && end < len(rest); end++ {
		if rest[end] == '\\' {
			end++
		} else if after, closes := strings.CutPrefix(rest[end:], mark); closes && end > 0 && !strings.HasPrefix(after, mark[:1]) {
			if inner := rest[:end]; mark != "*" || strings.TrimSpace(inner) == inner {
				return inner
			}
			break
		}
	}
	return ""
}
