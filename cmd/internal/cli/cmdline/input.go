package cmdline

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/ohmo-dev/ohmo/internal/files/textfile"
)

// maxInput is the most that a command reads from standard input.
const maxInput = 10 << 20

// Input reads the text that "-" stands for. A Windows shell may give it a byte-order mark.
func Input(stdin io.Reader) (string, error) {
	raw, err := io.ReadAll(io.LimitReader(stdin, maxInput+1))
	if err != nil {
		return "", err
	}
	if len(raw) > maxInput {
		return "", fmt.Errorf("standard input has over %d MB; save it to a file, and name that in the prompt", maxInput>>20)
	}
	if text, err := textfile.Decode(raw); err == nil {
		return text.Content, nil
	}
	return string(raw), nil // A log with a few stray bytes is still worth reading.
}

// Value returns an argument or, if that is "-", the [Input].
func Value(argument string, stdin io.Reader) (string, error) {
	if argument == "-" {
		return Input(stdin)
	}
	return argument, nil
}

// HasTerminal reports whether there is one to ask on.
func HasTerminal() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd()))
}
