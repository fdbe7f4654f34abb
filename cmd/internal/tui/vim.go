package tui

import "strings"

// vim is the editor's normal mode.
type vim struct {
	normal bool
	// pending is a command so far, such as "d" or "cf", and count its number.
	pending string
	count   int
	// wholeLines says that the editor's killed text is put on lines of its own.
	wholeLines bool
}

func (v *vim) leaveInsert(e *editor) {
	v.normal, v.pending, v.count = true, "", 0
	e.at = max(e.lineStart(e.at), e.previous(e.at))
}

func (v *vim) key(e *editor, key string) {
	if digit := int(key[0]) - '0'; len(key) == 1 && digit >= 0 && digit <= 9 && v.count+digit > 0 && !strings.ContainsAny(v.pending, "ftr") {
		v.count = min(v.count*10+digit, 999)
		return
	}
	command := v.pending + key
	if long, ok := map[string]string{"x": "dl", "X": "dh", "D": "d$", "C": "c$", "s": "cl", "S": "cc", "Y": "yy"}[command]; ok {
		command = long
	}
	operator, motion := "", command
	if strings.ContainsAny(command[:1], "dcy") {
		operator, motion = command[:1], command[1:]
	}
	if motion == "" || len(motion) == 1 && strings.ContainsAny(motion, "gftr") || operator != "" && (motion == "i" || motion == "a") {
		v.pending = command
		return
	}
	count := max(v.count, 1)
	v.pending, v.count = "", 0
	if operator != "" {
		v.operate(e, operator, motion, count)
	} else if to, _, ok := move(e, motion, count); ok {
		e.at = to
	} else {
		v.act(e, command)
	}
	if v.normal && e.at == e.lineEnd(e.at) {
		e.at = max(e.lineStart(e.at), e.previous(e.at))
	}
}

// move returns where a motion leads, and whether an operator takes the character there too.
func move(e *editor, motion string, count int) (at int, inclusive, ok bool) {
	at = e.at
	for range count {
		switch motion {
		case "h":
			at = max(e.lineStart(at), e.previous(at))
		case "l", " ":
			at = min(e.lineEnd(at), e.next(at))
		case "w":
			at = e.over(e.over(at, e.class(at)), 0)
		case "b":
			at = e.wordStart(at)
		case "e":
			at, inclusive = e.previous(e.wordEnd(e.next(at))), true
		case "0":
			at = e.lineStart(at)
		case "^":
			at = min(e.lineEnd(at), e.over(e.lineStart(at), 0))
		case "$":
			at = e.lineEnd(at)
		case "gg":
			at = 0
		case "G":
			at = e.lineStart(len(e.text))
		default:
			from := min(e.next(at), e.lineEnd(at))
			i := strings.Index(e.text[from:e.lineEnd(at)], motion[1:])
			if motion[0] != 'f' && motion[0] != 't' || i < 0 {
				return 0, false, false
			}
			at, inclusive = from+i, true
		}
	}
	if motion[0] == 't' {
		at = e.previous(at)
	}
	return at, inclusive, true
}

// span returns the text that an operator works on. Whole lines come without the last line end.
func span(e *editor, operator, motion string, count int) (from, to int, wholeLines, ok bool) {
	switch motion {
	case operator, "j":
		if to = e.lineEnd(e.at); motion == "j" {
			count++
		}
		for range count - 1 {
			to = e.lineEnd(e.next(to))
		}
		return e.lineStart(e.at), to, true, true
	case "G":
		return e.lineStart(e.at), len(e.text), true, true
	case "gg":
		return 0, e.lineEnd(e.at), true, true
	case "iw", "aw":
		if from, to = e.wordStart(e.next(e.at)), e.wordEnd(e.at); motion == "aw" {
			to = min(e.lineEnd(to), e.over(to, 0))
		}
		return from, to, false, e.class(e.at) != 0
	}
	to, inclusive, ok := move(e, motion, count)
	if inclusive {
		to = e.next(to)
	}
	// The last word does not take the line end with it, and cw leaves the space after it.
	if word := e.text[e.at:max(e.at, to)]; motion == "w" && (operator == "c" || strings.Contains(word, "\n")) {
		to = e.at + len(strings.TrimRight(word, " \t\n"))
	}
	return min(e.at, to), max(e.at, to), false, ok
}

func (v *vim) operate(e *editor, operator, motion string, count int) {
	from, to, wholeLines, ok := span(e, operator, motion, count)
	if !ok {
		return
	}
	e.killed, v.wholeLines = e.text[from:to], wholeLines
	if operator == "y" {
		return
	}
	if wholeLines && operator == "d" {
		if to == len(e.text) {
			from = e.previous(from)
		}
		to = e.next(to)
	}
	e.remember()
	e.replace(from, to, "")
	if v.normal = operator == "d"; wholeLines {
		e.at = e.lineStart(e.at)
	}
}

func (v *vim) act(e *editor, command string) {
	start, end := e.lineStart(e.at), e.lineEnd(e.at)
	if command == "u" {
		e.undo()
		return
	}
	if !strings.ContainsAny(command[:1], "iaIAoOpPr") {
		return
	}
	e.remember()
	v.normal = strings.ContainsAny(command[:1], "pPr")
	switch {
	case command == "a":
		e.at = min(end, e.next(e.at))
	case command == "I":
		e.at = min(end, e.over(start, 0))
	case command == "A":
		e.at = end
	case command == "o":
		e.replace(end, end, "\n")
	case command == "O":
		e.replace(start, start, "\n")
		e.at = start
	case command == "p" && v.wholeLines:
		e.replace(end, end, "\n"+e.killed)
		e.at = end + 1
	case command == "P" && v.wholeLines:
		e.replace(start, start, e.killed+"\n")
		e.at = start
	case command == "p", command == "P":
		if command == "p" {
			e.at = min(end, e.next(e.at))
		}
		e.insert(e.killed)
		e.at = e.previous(e.at)
	case command[0] == 'r' && e.at < end:
		e.replace(e.at, e.next(e.at), command[1:])
		e.at = e.previous(e.at)
	}
}
