package builtin

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
)

const (
	pdfTimeout = time.Minute
	pdfMemory  = 1 << 30
)

// readPDF reads pdftotext's output as it comes, and ends it once it has enough.
func readPDF(ctx context.Context, env tool.Env, file io.Reader, p *page) (string, error) {
	program := process.Find(process.OwnEnviron(env.Environ, env.Dir), "pdftotext")
	if program == "" {
		return "", errors.New("it is a PDF, and pdftotext is not installed; it comes with poppler-utils (on macOS, poppler)")
	}
	ctx, cancel := context.WithTimeoutCause(ctx, pdfTimeout, fmt.Errorf("pdftotext took more than %s", pdfTimeout))
	defer cancel()
	cmd, stderr := process.Command(ctx, program, []string{"-layout", "-enc", "UTF-8", "-", "-"}, env.Dir, env.Environ)
	cmd.Stdin = file // Its path may lead elsewhere by now.
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", err
	}
	process.LimitMemory(cmd, pdfMemory)
	pages := &pageReader{source: bufio.NewReader(pipe)}
	text, err := readText(ctx, unicode.UTF8.NewDecoder().Reader(pages), nil, p)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if !pages.ended {
		cancel()
	}
	exit, failed := errors.AsType[*exec.ExitError](cmd.Wait())
	switch {
	case err != nil:
		return "", err
	case pages.ended && failed && strings.Contains(stderr.String(), "Incorrect password"):
		return "", errors.New("it is encrypted with a password; ask for a copy saved without one")
	case pages.ended && failed:
		return "", fmt.Errorf("it may be damaged, since pdftotext failed with %w: %s", exit, stderr)
	case pages.ended && !pages.hasText:
		return "(The PDF has no text; it may be a scan.)", nil
	}
	return text, nil
}

// pageReader spells out the form feeds that end pages.
type pageReader struct {
	source         *bufio.Reader
	pending        strings.Reader
	pages          int
	hasText, ended bool
}

func (r *pageReader) Read(p []byte) (int, error) {
	for r.pending.Len() == 0 {
		chunk, err := r.source.ReadSlice('\f')
		if len(chunk) == 0 {
			r.ended = true
			return 0, err
		}
		r.hasText = r.hasText || len(bytes.TrimSpace(chunk)) > 0
		text, endsPage := strings.CutSuffix(string(chunk), "\f")
		if endsPage {
			r.pages++
			text += fmt.Sprintf("[End of page %d]\n", r.pages)
		}
		r.pending.Reset(text)
	}
	return r.pending.Read(p)
}
