package process

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// Terminal is a [Shell.Live] that gives the command a terminal. It gets the output as plain text.
// Being the writer, it passes through every sandbox unchanged.
type Terminal interface {
	io.Writer
	// Keys waits for the next thing to type. Its error ends the command.
	Keys(ctx context.Context) (string, error)
}

// terminalEnviron asks programs for plain lines, since nothing here draws a screen.
var terminalEnviron = []string{"TERM=dumb", "PAGER=cat", "GIT_PAGER=cat"}

// typeInto is a [Shell.Watch] that writes a terminal's keys to the command.
func typeInto(device *os.File, t Terminal) func(context.Context, int) error {
	return func(ctx context.Context, _ int) error {
		// A write waits for as long as the command reads nothing.
		defer context.AfterFunc(ctx, func() { _ = device.SetWriteDeadline(time.Now()) })()
		for {
			keys, err := t.Keys(ctx)
			if err != nil {
				return err
			}
			_, _ = device.WriteString(keys) // It fails only once the command has ended.
		}
	}
}

// plainText passes on what a terminal shows, less its colours and the movements of its cursor.
// A line that is written over, as a progress bar's is, becomes a new line.
type plainText struct {
	to     io.Writer
	parser *ansi.Parser
	text   []byte
	// inLine is set once the line has text, and returned once the cursor has gone back to its start.
	inLine, returned bool
}

func newPlainText(to io.Writer) *plainText {
	p := &plainText{to: to, parser: ansi.NewParser()}
	p.parser.SetHandler(ansi.Handler{Print: p.print, Execute: func(control byte) {
		switch control {
		case '\n':
			p.text, p.inLine, p.returned = append(p.text, '\n'), false, false
		case '\r':
			p.returned = p.inLine
		case '\t':
			p.print('\t')
		}
	}})
	return p
}

func (p *plainText) print(r rune) {
	if p.returned {
		p.text = append(p.text, '\n')
	}
	p.text, p.inLine, p.returned = append(p.text, string(r)...), true, false
}

func (p *plainText) Write(output []byte) (int, error) {
	p.text = p.text[:0]
	for _, b := range output {
		p.parser.Advance(b)
	}
	if len(p.text) == 0 {
		return len(output), nil
	}
	_, err := p.to.Write(p.text)
	return len(output), err
}
