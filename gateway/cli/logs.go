package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

// maxTailBytes is how far back the last lines are looked for.
const maxTailBytes = 16 << 20

func logsCommand(run runner) *cobra.Command {
	cmd := &cobra.Command{Use: "logs", Short: "Print the end of the background gateway's log", Args: cobra.NoArgs}
	lines := cmd.Flags().UintP("lines", "n", 50, "how many `lines`")
	follow := cmd.Flags().BoolP("follow", "f", false, "go on printing what is added, also across restarts")
	cmd.RunE = run(func(in *invocation, ctx context.Context) error {
		log := &logTail{path: in.workspace.LogPath(), out: in.out}
		err := log.printLast(int(*lines))
		if errors.Is(err, fs.ErrNotExist) && !*follow {
			return fmt.Errorf("there is no %s: `ohmo gateway start` writes it, and `ohmo gateway run` logs to its own terminal", log.path)
		}
		for *follow && (err == nil || errors.Is(err, fs.ErrNotExist)) {
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(200 * time.Millisecond):
				err = log.printNew()
			}
		}
		return err
	})
	return cmd
}

// logTail reads a log that may be emptied or replaced at any time.
type logTail struct {
	path   string
	out    io.Writer
	file   fs.FileInfo
	offset int64
}

func (t *logTail) printLast(lines int) error {
	text, err := t.readNew()
	all := strings.SplitAfter(text, "\n")
	if err == nil {
		_, err = io.WriteString(t.out, strings.Join(all[max(0, len(all)-1-lines):], ""))
	}
	return err
}

func (t *logTail) printNew() error {
	text, err := t.readNew()
	if err == nil {
		_, err = io.WriteString(t.out, text)
	}
	return err
}

// readNew returns the whole lines that have been added.
func (t *logTail) readNew() (string, error) {
	file, err := os.Open(t.path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if t.file == nil || !os.SameFile(t.file, info) || info.Size() < t.offset {
		t.file, t.offset = info, 0
	}
	t.offset = max(t.offset, info.Size()-maxTailBytes)
	text, err := io.ReadAll(io.NewSectionReader(file, t.offset, maxTailBytes))
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	t.offset += int64(len(text))
	return string(text), err
}
