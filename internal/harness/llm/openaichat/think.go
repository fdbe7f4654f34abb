package openaichat

import "strings"

const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
)

// thinkFilter removes <think> spans from text that arrives in pieces. What it
// returns does not depend on where the pieces are split.
type thinkFilter struct {
	// onThought, if set, gets what is removed.
	onThought func(string)
	// held may turn out to be the start of a tag.
	held             string
	inside, anySpans bool
	// last is the latest byte shown, or 0 if there is none.
	last byte
}

// write returns what can be shown now.
func (f *thinkFilter) write(piece string) string {
	text, shown := f.held+piece, ""
	for {
		tag := thinkOpen
		if f.inside {
			tag = thinkClose
		}
		before, after, found := strings.Cut(text, tag)
		if !found {
			end := len(text) - partialTag(text, tag)
			f.held = text[end:]
			return shown + f.pass(text[:end])
		}
		shown, text = shown+f.pass(before), after
		if !f.inside && f.last == '`' {
			// An answer that talks about the tag must not lose its remainder.
			shown += f.pass(tag)
			continue
		}
		f.inside, f.anySpans = !f.inside, true
	}
}

// flush returns what was held back, once the text has ended.
func (f *thinkFilter) flush() string {
	held := f.held
	f.held = ""
	return f.pass(held)
}

func (f *thinkFilter) pass(text string) string {
	if f.inside && f.onThought != nil {
		f.onThought(text)
	}
	if f.anySpans && f.last == 0 {
		text = strings.TrimLeft(text, " \t\r\n")
	}
	if f.inside || text == "" {
		return ""
	}
	f.last = text[len(text)-1]
	return text
}

// partialTag is the length of the ending of text with which tag starts.
func partialTag(text, tag string) int {
	if i := strings.LastIndexByte(text, '<'); i >= 0 && strings.HasPrefix(tag, text[i:]) {
		return len(text) - i
	}
	return 0
}
