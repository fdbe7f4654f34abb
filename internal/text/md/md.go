// Package md puts untrusted text into Markdown so that it stays text.
package md

import (
	"fmt"
	"strings"
	"unicode"
)

// Text escapes s for use within one line.
func Text(s string) string {
	var b strings.Builder
	for _, r := range Visible(strings.Join(strings.Fields(s), " ")) {
		if strings.ContainsRune("\\`*_[]<>&~|#!", r) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}

// Lines is Text for several lines.
func Lines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = Text(line)
	}
	return strings.Join(lines, "\n")
}

// Quote shows s as a quotation that nothing in s can end.
func Quote(s string) string { return "> " + strings.ReplaceAll(Lines(s), "\n", "\n> ") }

// Code shows s as inline code.
func Code(s string) string {
	s = strings.ReplaceAll(Visible(s), "\n", `\n`)
	ticks := Fence(s, 1)
	if len(ticks) > 1 {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

// Block shows s as a code block that nothing in s can end.
func Block(language, s string) string {
	ticks := Fence(s, 3)
	return ticks + language + "\n" + Visible(strings.TrimSuffix(s, "\n")) + "\n" + ticks
}

// Fence returns a run of at least so many backticks, which s does not hold.
func Fence(s string, least int) string {
	for run := range strings.FieldsFuncSeq(s, func(r rune) bool { return r != '`' }) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

// Visible spells out the characters that could hide or reorder what a reader
// sees: controls, direction marks and the like.
func Visible(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case r == '\n' || r == '\t' || r == '\u200d': // the joiner is part of many emoji
			b.WriteRune(r)
		case r == '\r':
			b.WriteRune('␍')
		case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp):
			fmt.Fprintf(&b, "<U+%04X>", r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}
