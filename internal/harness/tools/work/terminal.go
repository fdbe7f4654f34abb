package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/network/backoff"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// Terminals carries what an agent types to the commands that it started with a terminal.
type Terminals interface {
	// Terminal and Type are for the agent that started the task, and fail for any other.
	Terminal(ctx context.Context, id string) (Terminal, error)
	Type(ctx context.Context, id, keys string) error
	// OpenTerminal and TakeKeys are for the command's own task. TakeKeys does not wait, and returns each key at most once.
	OpenTerminal(ctx context.Context, opened Opened) error
	TakeKeys(ctx context.Context) (string, error)
}

// Opened is a command that has started with a terminal. Its JSON form is stored.
type Opened struct {
	Command string `json:"command"`
	Dir     string `json:"dir"`
	// Uses is what its call named, and Bound the permit that it is held to, which is zero if there is none.
	Uses  permit.Permit `json:"uses,omitzero"`
	Bound permit.Permit `json:"bound,omitzero"`
}

// ReachesOutside reports whether strangers may have written some of the command's output.
func (o Opened) ReachesOutside() bool {
	return slices.ContainsFunc(o.Uses.With(o.Bound).Hosts, func(host string) bool {
		return !(permit.Permit{Hosts: []string{permit.Registries}}).Covers(permit.Permit{Hosts: []string{host}})
	})
}

// IsUnder reports whether the command is held to a permit, and one of these covers that.
func (o Opened) IsUnder(held ...permit.Permit) bool {
	need := o.Bound.With(permit.Permit{Secrets: o.Uses.Secrets, Revealed: o.Uses.Revealed})
	return !o.Bound.IsZero() && slices.ContainsFunc(held, func(p permit.Permit) bool { return p.Covers(need) })
}

// Terminal is how a task's terminal stands. Its Command is empty until the command has started.
type Terminal struct {
	Opened
	State State
	// Log is the file with its output.
	Log string
	// Permitted is as in [tool.Input]. Outside means that the output may hold outside text.
	Permitted, Outside bool
}

const (
	inputDoc = "Type into a background command that has a terminal, and see what it then prints."

	// maxInputBytes is under the longest line that Linux's terminals take.
	maxInputBytes = 4000
	maxShownBytes = 12_000

	// A call returns once the command has shown a prompt for promptQuiet, or after PromptWait.
	promptQuiet = 600 * time.Millisecond
	PromptWait  = 5 * time.Second
)

type inputArgs struct {
	ID    string `json:"task_id"`
	Text  string `json:"text" jsonschema:"\\u0003 is Ctrl-C, and \\u0004 ends the input"`
	Enter *bool  `json:"enter,omitempty" jsonschema:"press Enter after it; default true, but for a control key"`
}

// keys spells Enter as a keyboard does.
func (a inputArgs) keys() string {
	text := strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(a.Text)
	isControlKey := len(text) == 1 && unicode.IsControl(rune(text[0])) || strings.HasPrefix(text, "\x1b")
	if *cmp.Or(a.Enter, new(!isControlKey)) && !strings.HasSuffix(text, "\r") {
		text += "\r"
	}
	return text
}

func (s taskTools) prepareInput(ctx context.Context, env tool.Env, a inputArgs) (tool.Action, error) {
	keys := a.keys()
	if keys == "" || len(a.Text) > maxInputBytes {
		return tool.Action{}, fmt.Errorf(`invalid arguments: "text" must have from 1 to %d bytes; put a longer one in a file`, maxInputBytes)
	}
	task, err := Find(ctx, s.tasks, a.ID)
	if err != nil {
		return tool.Action{}, err
	} else if !task.Terminal {
		return tool.Action{}, errors.New(`that task has no terminal; task_create gives a command one with "terminal"`)
	}
	t, err := s.tasks.Terminal(ctx, task.ID)
	switch {
	case err != nil:
		return tool.Action{}, err
	case t.State != Running:
		return tool.Action{}, fmt.Errorf("the command is not running: it is %s", t.State)
	case t.Command == "":
		return tool.Action{}, errors.New("the command has not started yet")
	}
	// The user sees each line break that is sent, but for the last.
	shown := strings.ReplaceAll(cmp.Or(strings.TrimSuffix(keys, "\r"), "⏎"), "\r", "\n")
	return tool.Action{
		Summary: lang.From(ctx).T("Typing into %s", clip.Line(t.Command, 60)),
		Input:   &tool.Input{Text: shown, Into: t.Command, Permitted: t.Permitted}, Dir: t.Dir, Uses: t.Uses,
		Run: func(ctx context.Context) (string, error) {
			before, _ := Prompting(t.Log, 0)
			if err := s.tasks.Type(ctx, task.ID, keys); err != nil {
				return "", err
			}
			return s.awaitPrompt(ctx, env, task.ID, before)
		},
	}, nil
}

// awaitPrompt returns a command's output from an offset on, once it waits for input or has ended, or after [PromptWait].
func (s taskTools) awaitPrompt(ctx context.Context, env tool.Env, id string, from int64) (string, error) {
	for deadline := time.Now().Add(PromptWait); ; {
		if err := backoff.Sleep(ctx, promptQuiet/2); err != nil {
			return "", err
		}
		t, err := s.tasks.Terminal(ctx, id)
		if err != nil {
			return "", err
		}
		size, prompting := Prompting(t.Log, promptQuiet)
		if t.State == Running && (!prompting || size == from) && time.Now().Before(deadline) {
			continue
		}
		if t.Outside && env.Outside != nil {
			env.Outside()
		}
		return "[" + string(t.State) + "]\n" + cmp.Or(readFrom(t.Log, from, size), "(Nothing new yet. You are woken if it stops at a question, or ends.)"), nil
	}
}

// readFrom returns the last of a log's output between two offsets.
func readFrom(log string, from, to int64) string {
	file, err := os.Open(log)
	if err != nil {
		return "" // There is none until the command writes.
	}
	defer file.Close()
	if from > to {
		from = 0 // The log has started over.
	}
	from = max(from, to-2*maxShownBytes)
	text, _ := io.ReadAll(io.NewSectionReader(file, from, to-from)) // What was read is shown.
	return LastLines(clip.Valid(string(text)), maxShownBytes)
}

// Prompting returns a log's size, and reports whether it has stood in the middle of a line for a
// while, as it does when its command waits for input.
func Prompting(log string, while time.Duration) (size int64, _ bool) {
	info, err := os.Stat(log)
	if err != nil {
		return 0, false
	}
	size = info.Size()
	return size, size > 0 && time.Since(info.ModTime()) >= while && readFrom(log, size-1, size) != "\n"
}
