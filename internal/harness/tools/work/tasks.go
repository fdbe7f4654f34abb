package work

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const agentDoc = `Hand work to a background subagent, which sees only your prompt. Its report wakes you: do not poll.`

type agentArgs struct {
	Description string `json:"description" jsonschema:"a few words"`
	Prompt      string `json:"prompt"`
	Type        string `json:"subagent_type,omitempty" jsonschema:"default general-purpose"`
	Model       string `json:"model,omitempty"`
	Name        string `json:"name,omitempty"`
	Team        string `json:"team,omitempty"`
}

type taskCreateArgs struct {
	Type        string `json:"type,omitempty" jsonschema:"local_bash (default) or local_agent"`
	Description string `json:"description"`
	Command     string `json:"command,omitempty"`
	Cwd         string `json:"cwd,omitempty"`
	Terminal    bool   `json:"terminal,omitempty" jsonschema:"for a REPL or a program that asks questions; task_input types into it"`
	Prompt      string `json:"prompt,omitempty"`
	Model       string `json:"model,omitempty"`
	Access
}

type taskArgs struct {
	ID string `json:"task_id"`
}

type taskListArgs struct {
	Status State `json:"status,omitempty" jsonschema:"running, completed, failed, killed or lost"`
}

type taskOutputArgs struct {
	ID       string `json:"task_id"`
	MaxBytes int    `json:"max_bytes,omitempty" jsonschema:"default 12000"`
}

type taskUpdateArgs struct {
	ID          string `json:"task_id"`
	Description string `json:"description,omitempty"`
	Progress    *int   `json:"progress,omitempty" jsonschema:"0 to 100"`
	Note        string `json:"status_note,omitempty"`
}

type sendArgs struct {
	ID      string `json:"task_id" jsonschema:"an id, name@team, or parent"`
	Message string `json:"message"`
}

// TaskTools returns agent, and then the tools for tasks, messages and teams.
func TaskTools(tasks Tasks, types func() []Definition) []tool.Tool {
	s := taskTools{tasks, types}
	tools := []tool.Tool{
		tool.New("agent", agentDoc, s.prepareAgent),
		tool.New("task_create", "Run a long shell command, or an agent, in the background. You are woken when it ends.", s.prepareTask),
		tool.New("task_get", "Show a background task's state.", func(ctx context.Context, _ tool.Env, a taskArgs) (tool.Action, error) {
			return reading(ctx, func(ctx context.Context) (string, error) {
				task, err := Find(ctx, s.tasks, a.ID)
				return describeTasks(task), err
			})
		}),
		tool.New("task_list", "List background tasks and subagents.", func(ctx context.Context, _ tool.Env, a taskListArgs) (tool.Action, error) {
			if !slices.Contains([]State{"", Running, Completed, Failed, Killed, Lost}, a.Status) {
				return tool.Action{}, errors.New(`invalid arguments: "status" must be running, completed, failed, killed or lost`)
			}
			return reading(ctx, func(ctx context.Context) (string, error) {
				tasks, err := s.tasks.List(ctx)
				return describeTasks(slices.DeleteFunc(tasks, func(t Task) bool { return a.Status != "" && t.State != a.Status })...), err
			})
		}),
		tool.New("task_output", "Show the end of a background task's output.", s.prepareOutput),
		tool.New("task_input", inputDoc, s.prepareInput),
		tool.New("task_stop", "Stop a background task or subagent.", func(ctx context.Context, _ tool.Env, a taskArgs) (tool.Action, error) {
			return s.onTask(ctx, a.ID, "Stopped.", func(ctx context.Context, t Task) error { return s.tasks.Stop(ctx, t.ID) })
		}),
		tool.New("task_update", "Set a background task's description, progress or note.", s.prepareUpdate),
		tool.New("send_message", "Send a message to a subagent, which wakes it if it has finished.", s.prepareSend),
		tool.New("team_create", "Create a team, whose subagents can message each other as name@team.", func(ctx context.Context, _ tool.Env, a nameArgs) (tool.Action, error) {
			if a.Name == "" || len(a.Name) > maxNameBytes || strings.ContainsAny(a.Name, "@\n") {
				return tool.Action{}, errors.New("a team needs a short name with no @")
			}
			return own(lang.From(ctx).T("Managing tasks"), "Created.", func(ctx context.Context) error { return s.tasks.CreateTeam(ctx, a.Name) })
		}),
		tool.New("team_delete", "Delete a team of subagents, and stop its members.", func(ctx context.Context, _ tool.Env, a nameArgs) (tool.Action, error) {
			return own(lang.From(ctx).T("Managing tasks"), "Deleted.", func(ctx context.Context) error { return s.tasks.DeleteTeam(ctx, a.Name) })
		}),
	}
	if tasks == nil {
		for i, t := range tools {
			tools[i] = unavailable{t}
		}
	}
	return tools
}

type taskTools struct {
	tasks Tasks
	types func() []Definition
}

// unavailable is a tool in a program that runs no tasks.
type unavailable struct{ tool.Tool }

func (unavailable) Prepare(context.Context, tool.Env, json.RawMessage) (tool.Action, error) {
	return tool.Action{}, errors.New("tasks and schedules are not available here")
}

// prepareAgent counts as a read: the subagent's own calls pass the gate, and a
// repeat starts no second one.
func (s taskTools) prepareAgent(ctx context.Context, env tool.Env, a agentArgs) (tool.Action, error) {
	if strings.TrimSpace(a.Prompt) == "" {
		return tool.Action{}, errors.New(`invalid arguments: "prompt" must not be empty`)
	}
	order := TaskSpec{Task: Task{Kind: AgentWork, Description: clip.Line(cmp.Or(a.Description, a.Prompt), 100), Name: clip.Line(a.Name, 60), Team: a.Team}, Text: a.Prompt}
	var types []string
	for _, d := range s.types() {
		if types = append(types, d.Name+" ("+clip.Line(d.Description, 120)+")"); strings.EqualFold(d.Name, cmp.Or(a.Type, "general-purpose")) {
			order.Agent = d
		}
	}
	if order.Agent.Name == "" {
		return tool.Action{}, fmt.Errorf("there is no subagent_type %q; the types are %s", a.Type, strings.Join(types, ", "))
	}
	if fixed := order.Agent.Model; fixed != "" && a.Model != "" && a.Model != fixed {
		return tool.Action{}, fmt.Errorf(`%s always uses the model %s; leave out "model"`, order.Agent.Name, fixed)
	}
	if a.Model != "inherit" {
		order.Agent.Model = cmp.Or(order.Agent.Model, a.Model)
	}
	if order.Team != "" {
		order.Name = cmp.Or(order.Name, order.Agent.Name)
	}
	action := s.starting(env, order)
	action.Summary, action.ReadOnly = lang.From(ctx).T("Delegating: %s", order.Description), true
	return action, nil
}

func (s taskTools) prepareTask(ctx context.Context, env tool.Env, a taskCreateArgs) (tool.Action, error) {
	switch {
	case a.Type == "local_agent" && len(a.Hosts)+len(a.Secrets) > 0:
		return tool.Action{}, errors.New("an agent takes no hosts or secrets; it asks for those that it needs")
	case a.Type == "local_agent" && (a.Command+a.Cwd != "" || a.Terminal):
		return tool.Action{}, errors.New("an agent takes no command or cwd, and no terminal; say in the prompt what to run, and where")
	case a.Type == "local_agent":
		return s.prepareAgent(ctx, env, agentArgs{Description: a.Description, Prompt: a.Prompt, Model: a.Model})
	case a.Type != "" && a.Type != "local_bash" || strings.TrimSpace(a.Command) == "":
		return tool.Action{}, errors.New("give a command, or the type local_agent and a prompt")
	case a.Prompt+a.Model != "":
		return tool.Action{}, errors.New("a command takes no prompt or model; those are for the type local_agent")
	}
	uses, err := a.Uses()
	if err != nil {
		return tool.Action{}, err
	}
	dir, err := folder(env, a.Cwd)
	order := TaskSpec{Task: Task{Kind: ShellWork, Description: clip.Line(cmp.Or(a.Description, a.Command), 100), Terminal: a.Terminal}, Text: a.Command, Dir: dir, Access: a.Access}
	action := s.starting(env, order)
	action.Uses = uses
	action.Summary, action.Command, action.Dir = lang.From(ctx).T("In the background: %s", order.Description), a.Command, dir
	return action, err
}

func (s taskTools) starting(env tool.Env, order TaskSpec) tool.Action {
	return tool.Action{Run: func(ctx context.Context) (string, error) {
		if env.Permit != nil {
			order.Permitted, order.Shown = env.Permit() != nil, env.Uses()
		}
		task, err := s.tasks.Start(ctx, env.Call, order)
		if err != nil {
			return "", err
		}
		if order.Terminal {
			shown, err := s.awaitPrompt(ctx, env, task.ID, 0)
			return "Started as task " + task.ID + ". Type into it with task_input, and end it when you are done.\n" + shown, err
		}
		return "Started as task " + task.ID + ". You will be woken with its outcome, so end your turn if you have nothing else to do.", nil
	}}
}

// Find returns the task with an id, or the latest with a name or name@team.
func Find(ctx context.Context, tasks Tasks, address string) (Task, error) {
	all, err := tasks.List(ctx)
	for _, t := range slices.Backward(all) {
		if t.ID == address || t.Name != "" && (t.Name == address || t.Name+"@"+t.Team == address) {
			return t, nil
		}
	}
	return Task{}, cmp.Or(err, fmt.Errorf("there is no task %q; task_list shows them", address))
}

func describeTasks(tasks ...Task) string {
	var lines []string
	for _, t := range tasks {
		if line, err := json.Marshal(t); err == nil && t.ID != "" {
			lines = append(lines, string(line))
		}
	}
	return strings.Join(lines, "\n")
}

func reading(ctx context.Context, run func(context.Context) (string, error)) (tool.Action, error) {
	return tool.Action{Summary: lang.From(ctx).T("Looking at tasks"), ReadOnly: true, Run: run}, nil
}

func (s taskTools) onTask(ctx context.Context, address, done string, run func(context.Context, Task) error) (tool.Action, error) {
	task, err := Find(ctx, s.tasks, address)
	if err != nil {
		return tool.Action{}, err
	}
	return own(lang.From(ctx).T("Managing tasks"), done, func(ctx context.Context) error { return run(ctx, task) })
}

func (s taskTools) prepareOutput(ctx context.Context, _ tool.Env, a taskOutputArgs) (tool.Action, error) {
	task, err := Find(ctx, s.tasks, a.ID)
	if err != nil {
		return tool.Action{}, err
	}
	text, outside, err := s.tasks.Output(ctx, task.ID)
	if err != nil {
		return tool.Action{}, err
	}
	action, err := reading(ctx, func(context.Context) (string, error) {
		return "[" + string(task.State) + "]\n" + LastLines(text, max(1, cmp.Or(a.MaxBytes, 12_000))), nil
	})
	action.Outside = outside
	return action, err
}

// LastLines returns up to n bytes from the end of text. It cuts at a line's start
// where it can, since half a secret would escape redaction.
func LastLines(text string, n int) string {
	tail := clip.Tail(text, n)
	if _, rest, _ := strings.Cut(tail, "\n"); len(tail) < len(text) && rest != "" {
		return "…\n" + rest
	}
	return tail
}

func (s taskTools) prepareUpdate(ctx context.Context, _ tool.Env, a taskUpdateArgs) (tool.Action, error) {
	if a.Progress != nil && (*a.Progress < 0 || *a.Progress > 100) {
		return tool.Action{}, errors.New(`invalid arguments: "progress" must be from 0 to 100`)
	}
	return s.onTask(ctx, a.ID, "Updated.", func(ctx context.Context, t Task) error {
		t.Description, t.Note = clip.Line(cmp.Or(a.Description, t.Description), 100), clip.Line(cmp.Or(a.Note, t.Note), 300)
		t.Progress = *cmp.Or(a.Progress, &t.Progress)
		return s.tasks.Update(ctx, t)
	})
}

func (s taskTools) prepareSend(ctx context.Context, _ tool.Env, a sendArgs) (tool.Action, error) {
	if strings.TrimSpace(a.Message) == "" {
		return tool.Action{}, errors.New(`invalid arguments: "message" must not be empty`)
	}
	if a.ID == Parent {
		return own(lang.From(ctx).T("Managing tasks"), "Sent.", func(ctx context.Context) error { return s.tasks.Send(ctx, Parent, a.Message) })
	}
	return s.onTask(ctx, a.ID, "Sent.", func(ctx context.Context, t Task) error { return s.tasks.Send(ctx, t.ID, a.Message) })
}
