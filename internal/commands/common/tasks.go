package common

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// Tasks is the conversation's subagents and background commands.
type Tasks interface {
	Definitions() []work.Definition
	// List returns the oldest first.
	List() ([]work.Task, error)
	// Output returns as much of the end of a task's output as suits one answer.
	Output(id string) (string, error)
	Stop(id string) error
}

// TaskRequest is apart from [Request] because in the gateway a feature supplies the tasks.
type TaskRequest struct {
	slash.Input
	Tasks Tasks
}

// listedTasks is how many of the latest tasks are listed, besides all that still run.
const listedTasks = 20

// TaskCommands lists /tasks and /agents.
func TaskCommands(l lang.Lang) []slash.Handler[TaskRequest] {
	return []slash.Handler[TaskRequest]{
		slash.Handle(manageTasks, slash.Command{Name: "tasks", Usage: "[output|stop ID]", Description: l.T("List, read or stop background tasks")}),
		slash.Handle(listAgents, slash.Command{
			Name: "agents", Aliases: []string{"subagents"}, Usage: "[show ID]", Description: l.T("List the types of subagent, and those at work"), ReadOnly: true,
		}),
	}
}

func manageTasks(r TaskRequest) (string, error) {
	if r.Rest != "" && slices.Contains([]string{"show", "output", "stop"}, r.Verb) {
		return onTask(r)
	}
	if !slash.OnlyShows(r.Args) {
		return "", r.Misuse()
	}
	tasks, err := r.Tasks.List()
	if len(tasks) == 0 {
		return r.T("There are no tasks here."), err
	}
	var lines []string
	for i, t := range tasks {
		if t.State == work.Running || i >= len(tasks)-listedTasks {
			lines = append(lines, DescribeTask(t))
		}
	}
	return strings.Join(append(lines, "", r.T("Add `output` or `stop`, and an id.")), "\n"), err
}

func onTask(r TaskRequest) (string, error) {
	task, err := FindTask(r, r.Rest)
	if err != nil {
		return "", err
	}
	if r.Verb == "stop" {
		return r.T("Stopped."), r.Tasks.Stop(task.ID)
	}
	text, err := r.Tasks.Output(task.ID)
	return DescribeTask(task) + "\n" + md.Block("", text), err
}

// FindTask returns the task with an id, or the latest with a name or name@team.
func FindTask(r TaskRequest, address string) (work.Task, error) {
	tasks, err := r.Tasks.List()
	if err != nil {
		return work.Task{}, err
	}
	for _, t := range slices.Backward(tasks) {
		if strings.EqualFold(t.ID, address) || t.Name != "" && (t.Name == address || t.Name+"@"+t.Team == address) {
			return t, nil
		}
	}
	return work.Task{}, slash.Refusal(r.T("There is no task %s. /tasks lists them.", md.Code(clip.Line(address, 100))))
}

// DescribeTask is a task's line in /tasks.
func DescribeTask(t work.Task) string {
	line := fmt.Sprintf("%s %s (%s, %s)", md.Code(t.ID), md.Text(t.Description), t.Kind, t.State)
	if t.Progress > 0 {
		line += fmt.Sprintf(" %d%%", t.Progress)
	}
	return strings.TrimSpace(line + " " + md.Text(t.Note))
}

func listAgents(r TaskRequest) (string, error) {
	if r.Verb == "show" && r.Rest != "" {
		return onTask(r)
	}
	var lines []string
	for _, d := range r.Tasks.Definitions() {
		lines = append(lines, md.Code(d.Name)+": "+md.Text(clip.Line(d.Description, 120)))
	}
	tasks, err := r.Tasks.List()
	for _, t := range tasks {
		if t.Kind == work.AgentWork && t.State == work.Running {
			lines = append(lines, "", DescribeTask(t))
		}
	}
	return strings.Join(lines, "\n"), err
}
