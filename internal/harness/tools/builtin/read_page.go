package builtin

import (
	"context"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	maxLineBytes = 8000
	maxReadBytes = 1 << 20
	maxReadLines = 2000
	// documentPageBytes leaves a page and its outline under the size at which the gate cuts the middle from a result.
	documentPageBytes = 13_000
)

// page gathers the numbered lines that one call of read_file shows.
type page struct {
	offset, maxLines, maxBytes int
	// visit, if set, gets each line that is shown.
	visit func(line string)

	text strings.Builder
	// lines counts those that it has been given, and last is the number of the last that it shows.
	lines, last int
	full        bool
}

func textPage(a readArgs) *page {
	return &page{offset: a.Offset, maxLines: valueOr(a.Limit, 200), maxBytes: maxReadBytes}
}

// documentPage is measured in bytes, since a document's line may be a word or a whole paragraph.
func documentPage(a readArgs) *page {
	return &page{offset: a.Offset, maxLines: valueOr(a.Limit, maxReadLines), maxBytes: documentPageBytes}
}

// add takes the file's next line, and reports whether there was room for it.
func (p *page) add(line string) bool {
	if p.lines++; p.lines > p.offset && !p.full {
		p.full = p.lines-p.offset > p.maxLines || p.last > 0 && p.text.Len()+len(line) > p.maxBytes
		if !p.full {
			p.last = p.lines
			if fmt.Fprintf(&p.text, "%6d\t%s\n", p.lines, line); p.visit != nil {
				p.visit(line)
			}
		}
	}
	return !p.full
}

func (p *page) String() string {
	switch {
	case p.lines == 0:
		return "(The file is empty.)"
	case p.last == 0:
		return fmt.Sprintf("(Nothing at offset %d: the file ends at line %d.)", p.offset, p.lines)
	case p.full:
		return fmt.Sprintf("%s[More lines follow: continue with offset %d.]", &p.text, p.last)
	}
	return strings.TrimSuffix(p.text.String(), "\n")
}

// readText takes the text for UTF-8 if charset is nil, and refuses to show a line that is not.
// A byte order mark counts for more than either.
func readText(ctx context.Context, source io.Reader, charset encoding.Encoding, p *page) (string, error) {
	if charset != nil {
		source = transform.NewReader(source, unicode.BOMOverride(charset.NewDecoder()))
	}
	foreign := 0
	err := newLineReader(64<<10).eachIn(ctx, source, func(number int, line []byte, _ bool) bool {
		if number <= p.offset {
			return p.add("")
		}
		room := p.add(shortLine(line, maxLineBytes))
		if room && charset == nil && !startsAsUTF8(line, maxLineBytes) {
			foreign = number
		}
		return room && foreign == 0
	})
	switch {
	case err != nil:
		return "", err
	case foreign > 0:
		return "", fmt.Errorf(`line %d is not UTF-8; call again with the file's "encoding", such as %s, or with utf-8 to pass over damaged bytes`, foreign, commonEncodings)
	case charset != nil && strings.ContainsRune(p.text.String(), utf8.RuneError):
		return p.String() + "\n[Each \uFFFD stands for bytes that this encoding does not have. If there are many, it is the wrong one.]", nil
	}
	return p.String(), nil
}

// startsAsUTF8 checks the characters that begin in a line's first n bytes.
func startsAsUTF8(line []byte, n int) bool {
	for i := 0; i < min(len(line), n); {
		r, size := utf8.DecodeRune(line[i:])
		if i += size; r == utf8.RuneError && size == 1 {
			return false
		}
	}
	return true
}

func shortLine(line []byte, n int) string {
	if len(line) <= n {
		return clip.Valid(string(line))
	}
	return clip.Valid(clip.Head(string(line[:n+1]), n)) + "… [line cut]"
}
