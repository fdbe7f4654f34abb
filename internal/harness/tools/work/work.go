// Package work has the tools for subagents, background commands and schedules, and the interfaces
// behind them, which the program that runs the agent implements.
package work

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/harness/tool"
)

// Kind is what a task or a schedule does.
type Kind string

// The kinds of work.
const (
	AgentWork Kind = "agent"
	ShellWork Kind = "shell"
	// Reminder is a schedule that sends its text, with no model.
	Reminder Kind = "reminder"
	// Check is a task that looks at a [Watch], with no model.
	Check Kind = "check"
)

// State is how a task stands.
type State string

// The states of a task.
const (
	Running   State = "running"
	Completed State = "completed"
	Failed    State = "failed"
	Killed    State = "killed"
	// Lost is a command that a restart cut off.
	Lost State = "lost"
)

// Task is a subagent or a background command.
type Task struct {
	ID          string `json:"id"`
	Kind        Kind   `json:"kind"`
	Description string `json:"description"`
	Name        string `json:"name,omitempty"`
	Team        string `json:"team,omitempty"`
	State       State  `json:"status"`
	Progress    int    `json:"progress,omitempty"`
	Note        string `json:"status_note,omitempty"`
	// Terminal marks a command that can be typed into.
	Terminal bool `json:"terminal,omitempty"`
}

// TaskSpec is a task to start.
type TaskSpec struct {
	Task
	// Text is the prompt or the command, and Dir the command's folder.
	Text, Dir string
	Agent     Definition
	// Access is what the command needs. Permitted means that a permit let it start, and so must cover it still.
	Access    Access
	Permitted bool
	// Shown is what the command was found to use when it was allowed.
	Shown permit.Permit
}

// Definition is a type of subagent. Its JSON form is stored.
type Definition struct {
	Name        string `json:"name,omitempty"`
	Description string `json:"-"`
	Prompt      string `json:"prompt,omitempty"`
	// Model is empty for the parent's.
	Model  string `json:"model,omitempty"`
	Effort string `json:"effort,omitempty"`
	// Tools, if not empty, are all that it may use, and Denied what it may not.
	Tools    []string `json:"tools,omitempty"`
	Denied   []string `json:"denied,omitempty"`
	MaxTurns int      `json:"max_turns,omitempty"`
	// Plan keeps it from changing anything.
	Plan bool `json:"plan,omitempty"`
}

// Tasks runs one conversation's tasks. Their errors go to the model. A task never
// has more rights than its parent, which is woken with its outcome.
type Tasks interface {
	// Start starts one task for each call id, however often it is called.
	Start(ctx context.Context, call string, order TaskSpec) (Task, error)
	List(ctx context.Context) ([]Task, error)
	// Output returns the output so far, and whether it may hold outside text.
	Output(ctx context.Context, id string) (text string, outside bool, err error)
	Stop(ctx context.Context, id string) error
	// Update stores a task's description, progress and note.
	Update(ctx context.Context, task Task) error
	// Send puts a message in a subagent's mailbox, or in the parent's if id is [Parent].
	Send(ctx context.Context, id, message string) error
	CreateTeam(ctx context.Context, name string) error
	// DeleteTeam also stops the team's members.
	DeleteTeam(ctx context.Context, name string) error
	Terminals
}

// Parent is the address of whoever started a subagent.
const Parent = "parent"

// Job is a schedule. Its JSON form is stored.
type Job struct {
	Name string `json:"name"`
	When When   `json:"when"`
	Kind Kind   `json:"kind"`
	// Text is the reminder, the prompt or the command.
	Text    string `json:"text"`
	Dir     string `json:"dir,omitempty"`
	Enabled bool   `json:"enabled"`
	Watch   *Watch `json:"watch,omitempty"`
	// To is the person or group that a message for someone else goes to.
	To string `json:"to,omitempty"`
	// Access is what its command names, and Permit what its runs may do unasked.
	Access Access        `json:"access,omitzero"`
	Permit permit.Permit `json:"permit,omitzero"`
	// Next is zero if the job will not run again.
	Next time.Time `json:"next,omitzero"`
	// Last says how its latest run went.
	Last string `json:"last,omitempty"`
}

// Schedules keeps one person's jobs.
type Schedules interface {
	// Now is the time in the person's zone.
	Now() time.Time
	// Save replaces any job of the same name.
	Save(ctx context.Context, call string, job Job) error
	// Namesake returns the job that Save would replace, or nil.
	Namesake(ctx context.Context, name string) (*Job, error)
	Jobs(ctx context.Context) ([]Job, error)
	Delete(ctx context.Context, name string) error
	Toggle(ctx context.Context, name string, enabled bool) error
	// Trigger starts a run now.
	Trigger(ctx context.Context, name string) error
}

// CommandCall returns the arguments of the call of bash with which a task runs its command.
func CommandCall(line, dir string, access Access) string {
	args, _ := json.Marshal(struct { // Strings always encode.
		Command string `json:"command"`
		Cwd     string `json:"cwd"`
		Access
	}{line, dir, access})
	return string(args)
}

// own returns an action that changes only the user's own records, and so needs no consent. Its
// result is done.
func own(summary, done string, run func(context.Context) error) (tool.Action, error) {
	return tool.Action{Summary: summary, Own: true, Run: func(ctx context.Context) (string, error) {
		if err := run(ctx); err != nil {
			return "", err
		}
		return done, nil
	}}, nil
}

func folder(env tool.Env, written string) (string, error) {
	dir, err := env.Resolve(cmp.Or(written, "."))
	if info, statErr := os.Stat(dir); err == nil && (statErr != nil || !info.IsDir()) {
		err = fmt.Errorf("there is no folder %s", dir)
	}
	return dir, err
}
