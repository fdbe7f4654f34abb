package builtin

import (
	"context"
	"time"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/network/backoff"
)

const (
	// keysEvery is how often a command looks for keys, which may have been typed on another replica.
	keysEvery = 200 * time.Millisecond
	// wakeAfter is how long a prompt that the agent has not seen stands before the agent is woken.
	wakeAfter = 3 * time.Second
	// maxWakes bounds the wakes between two inputs, since a stalled progress bar looks like a prompt.
	maxWakes = 5
)

// InTerminal is [Background] for a command with a terminal. tasks are those of the command's own task.
func InTerminal(log string, tasks work.Tasks) tool.Tool {
	return tool.New("bash", shellDoc(), func(ctx context.Context, env tool.Env, a bashArgs) (tool.Action, error) {
		t := &terminal{logFile: logFile{path: log}, tasks: tasks}
		action, err := prepareShell(ctx, env, a, backgroundSeconds, t)
		run, opened := action.Run, work.Opened{Command: action.Command, Dir: action.Dir, Uses: action.Uses}
		action.Run = func(ctx context.Context) (string, error) {
			if bound := env.Permit(); bound != nil {
				opened.Bound = *bound
			}
			if err := tasks.OpenTerminal(ctx, opened); err != nil {
				return "", err
			}
			return run(ctx)
		}
		return action, err
	})
}

// terminal is a [process.Terminal] whose keys come from the agent that started the task.
type terminal struct {
	logFile
	tasks work.Tasks
	// typedAt is the size of the log when the last keys were typed.
	typedAt int64
}

// Keys also wakes that agent for a prompt, unless the call that typed the last keys has shown it.
func (t *terminal) Keys(ctx context.Context) (string, error) {
	// The margin keeps a prompt that comes just as that call returns from being taken as seen.
	shownUntil := time.Now().Add(work.PromptWait - 2*time.Second)
	seen := t.typedAt
	for wakes := 0; ; {
		if err := backoff.Sleep(ctx, keysEvery); err != nil {
			return "", err
		}
		// The database may be back by the next look, and a stopped task's ctx ends.
		if keys, err := t.tasks.TakeKeys(ctx); err == nil && keys != "" {
			t.typedAt, _ = work.Prompting(t.path, 0)
			return keys, nil
		}
		if size, prompting := work.Prompting(t.path, keysEvery); prompting && size != seen && time.Now().Before(shownUntil) {
			seen, shownUntil = size, time.Time{}
		}
		if size, prompting := work.Prompting(t.path, wakeAfter); prompting && size != seen && wakes < maxWakes {
			seen, wakes = size, wakes+1
			_ = t.tasks.Send(ctx, work.Parent, "The command may be waiting for an answer. task_output shows it.") // Past its limit of messages, it only waits.
		}
	}
}
