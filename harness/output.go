package harness

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ohmo-dev/ohmo/internal/clip"
)

const (
	maxOutputBytes = 16_000
	// Of longer output the model sees both ends: errors tend to come last.
	keptHeadBytes = 3_000
	keptTailBytes = 3_000
)

// bound makes tool output fit for the transcript. Secrets go first, because a
// cut through one would hide it from the redactor.
func (a *Agent) bound(output string) string {
	output = a.redact(clip.Valid(output))
	if len(output) <= maxOutputBytes {
		return output
	}
	head, tail := clip.Head(output, keptHeadBytes), clip.Tail(output, keptTailBytes)
	note := fmt.Sprintf("%d of %d bytes left out", len(output)-len(head)-len(tail), len(output))
	if path, err := a.save(output); err == nil {
		note += "; the whole output is in " + path
	} else {
		note += "; not saved: " + err.Error()
	}
	return head + "\n[… " + note + " …]\n" + tail
}

// save names the file by its content, so that equal outputs give equal results.
func (a *Agent) save(output string) (string, error) {
	if a.OutputDir == "" {
		return "", errors.New("there is no folder for output")
	}
	if err := os.MkdirAll(a.OutputDir, 0o700); err != nil {
		return "", err
	}
	path := filepath.Join(a.OutputDir, digest(output)[:16]+".txt")
	return path, os.WriteFile(path, []byte(output), 0o600)
}

func (a *Agent) redact(text string) string {
	if a.Redact == nil {
		return text
	}
	return a.Redact(text)
}
