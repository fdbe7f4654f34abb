package builtin

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// maxComparedLines bounds the comparison of two texts, which takes over 100 bytes of memory for each line.
const maxComparedLines = 400_000

// unifiedDiff shows very long texts as one hunk, from the first line that differs to the last.
func unifiedDiff(from, to, before, after string) string {
	if strings.Count(before, "\n")+strings.Count(after, "\n") <= maxComparedLines {
		return udiff.Unified(from, to, before, after)
	}
	first := 1
	for line := range strings.Lines(before) {
		if !strings.HasSuffix(line, "\n") || !strings.HasPrefix(after, line) {
			break
		}
		before, after, first = before[len(line):], after[len(line):], first+1
	}
	for before != "" && lastLine(before) == lastLine(after) {
		n := len(lastLine(before))
		before, after = before[:len(before)-n], after[:len(after)-n]
	}
	var lines strings.Builder
	write := func(mark byte, text string) (span string) {
		n := 0
		for line := range strings.Lines(text) {
			lines.WriteByte(mark)
			lines.WriteString(line)
			if n++; !strings.HasSuffix(line, "\n") {
				lines.WriteString("\n\\ No newline at end of file\n")
			}
		}
		return fmt.Sprintf("%c%d,%d", mark, first-1+min(n, 1), n) // An empty span is named by the line before it.
	}
	removed, added := write('-', before), write('+', after)
	return fmt.Sprintf("--- %s\n+++ %s\n@@ %s %s @@\n", from, to, removed, added) + lines.String()
}

func lastLine(text string) string {
	return text[strings.LastIndexByte(strings.TrimSuffix(text, "\n"), '\n')+1:]
}
