package proxy

import (
	"bytes"
	"slices"

	"golang.org/x/text/transform"
)

// scrubber replaces texts in a stream. It holds back only what may be the start of one,
// so that events and progress arrive as they are sent.
type scrubber struct {
	transform.NopResetter
	// replacements has the longest texts first.
	replacements []replacement
}

type replacement struct{ from, to []byte }

func (s *scrubber) add(from, to string) {
	s.replacements = append(s.replacements, replacement{[]byte(from), []byte(to)})
	slices.SortFunc(s.replacements, func(a, b replacement) int { return len(b.from) - len(a.from) })
}

func (s scrubber) text(text string) string {
	scrubbed, _, _ := transform.String(s, text) // It only ever asks for more room or more text.
	return scrubbed
}

// Transform implements [transform.Transformer].
func (s scrubber) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		rest := src[read:]
		out, used := rest[:1], 1
		for _, r := range s.replacements {
			if r.from[0] != rest[0] {
				continue
			}
			if bytes.HasPrefix(rest, r.from) {
				out, used = r.to, len(r.from)
				break
			}
			if !atEOF && bytes.HasPrefix(r.from, rest) {
				return written, read, transform.ErrShortSrc
			}
		}
		if len(out) > len(dst)-written {
			return written, read, transform.ErrShortDst
		}
		written, read = written+copy(dst[written:], out), read+used
	}
	return written, read, nil
}
