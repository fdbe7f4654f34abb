package builtin

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/files/mailtext"
	"github.com/ohmo-dev/ohmo/internal/files/office"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	maxOutlineBytes = 2000
	maxMailBytes    = 100 << 20
)

// readOffice ends a long file's first page with the offsets of its sheets or chapters, which takes reading to the end.
func readOffice(ctx context.Context, file *os.File, p *page) (string, error) {
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	var outline strings.Builder
	err = office.Read(ctx, file, info.Size(), func(line office.Line) bool {
		room := p.add(line.Text)
		if !room && line.Section && outline.Len() < maxOutlineBytes {
			if fmt.Fprintf(&outline, "\nAt offset %d: %s", p.lines-1, clip.Line(line.Text, 60)); outline.Len() >= maxOutlineBytes {
				outline.WriteString("\n…")
			}
		}
		return room || p.offset == 0 && p.visit == nil
	})
	switch {
	case err != nil && (p.last == 0 || ctx.Err() != nil):
		return "", err
	case err != nil:
		return fmt.Sprintf("%s\n[Nothing after line %d can be read: %v.]", p, p.lines, err), nil
	case p.lines == 0:
		return "(The document has no text.)", nil
	case p.full && p.offset == 0:
		return fmt.Sprintf("%s\n[There are %d lines in all.%s]", p, p.lines, &outline), nil
	}
	return p.String(), nil
}

func readMail(file *os.File, source io.Reader, p *page) (string, error) {
	if info, err := file.Stat(); err == nil && info.Size() > maxMailBytes {
		return "", fmt.Errorf("it is over the limit of %d MB for a mail message", maxMailBytes>>20)
	}
	message, err := mailtext.Read(source)
	if err != nil {
		return "", err
	}
	for line := range strings.SplitSeq(message.String(), "\n") {
		// Many mail programs write a whole message as one line.
		for more := true; more; more = line != "" {
			piece := clip.Head(line, maxLineBytes)
			if line = line[len(piece):]; !p.add(piece) {
				return p.String(), nil
			}
		}
	}
	return p.String(), nil
}
