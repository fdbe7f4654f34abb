package session

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/sandbox"
	"github.com/ohmo-dev/ohmo/internal/harness/loader"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

func (o *invocation) showStatus() (string, error) {
	info := o.agent.Model.Info()
	return list([]string{
		"Session: " + cmp.Or(o.ID(), "new"), "Profile: " + md.Code(cmp.Or(info.Profile, "none")), "Model: " + md.Code(cmp.Or(info.Name, "none")),
		"Mode: " + md.Code(string(o.agent.Policy.Mode)), "Folder: " + md.Code(o.agent.Dir),
	}, ""), nil
}

func (o *invocation) showContext() (string, error) {
	if o.verb == "prompt" {
		return md.Block("", o.agent.System), nil
	}
	size := o.agent.Measure(o.ctx, o.t.history())
	return fmt.Sprintf("About %d of %d tokens are in use: %d for the system prompt, %d for tools and %d for messages.",
		size.Total(), o.agent.Model.Info().Window, size.System, size.Tools, size.Messages), nil
}

func (o *invocation) usage() (string, error) {
	var lines []string
	o.locked(func() {
		for _, s := range o.saved.Spent {
			price := fmt.Sprintf("$%.4f", s.Dollars)
			if s.Unpriced {
				price = "price unknown (see `prices` in settings.json)"
			}
			lines = append(lines, fmt.Sprintf("%s: %d tokens in (%d cached), %d out, %s", md.Code(s.Model), s.Usage.Input, s.Usage.Cached, s.Usage.Output, price))
		}
	})
	return list(lines, "No model has been called in this session."), nil
}

func (o *invocation) stats() (string, error) {
	counts := map[harness.Kind]int{}
	for _, e := range o.t.history() {
		counts[e.Kind]++
	}
	tasks, err := o.board().List(o.ctx)
	entries, _ := o.rig.memory.Entries()
	return fmt.Sprintf("Messages: %d. Model steps: %d. Tool calls: %d. Summaries: %d. Tasks: %d. Memory entries: %d.",
		counts[harness.UserEntry], counts[harness.AssistantEntry], counts[harness.ResultEntry], counts[harness.SummaryEntry], len(tasks), len(entries)), err
}

func texts(lines []string) (escaped []string) {
	for _, line := range lines {
		escaped = append(escaped, md.Text(line))
	}
	return escaped
}

func (o *invocation) doctor() (string, error) {
	lines := []string{"Settings: " + o.settings.Dir(), "Sandbox: off"}
	if config, enabled := o.agent.Sandbox.(sandbox.Config); enabled {
		status := config.Status(o.agent.Policy, o.agent.Dir, o.agent.Environ)
		lines = append([]string{lines[0], "Sandbox: " + cmp.Or(status.Backend, "unavailable")}, status.Notes...)
	}
	if e, err := o.endpoint(); err != nil {
		lines = append(lines, err.Error())
	} else {
		lines = append(lines, fmt.Sprintf("Model: %s of the profile %s, with the key from: %s", e.Model, e.Profile, cmp.Or(e.KeySource, string(e.Login), "none needed")))
	}
	_, problems := o.rig.memory.Entries()
	return list(texts(slices.Concat(lines, o.settings.Warnings(), o.outfit.Inventory.Problems, problems)), ""), nil
}

func (o *invocation) hooks() (string, error) {
	return list(texts(o.outfit.Inventory.Hooks), "There are no hooks."), nil
}

func (o *invocation) skills() (string, error) {
	var lines []string
	for _, s := range o.outfit.Inventory.Skills {
		if strings.EqualFold(s.Name, o.args) {
			return md.Code(strings.TrimSpace(s.Name+" "+s.Hint)) + ": " + md.Text(s.Description) + "\n\n" + md.Code(cmp.Or(s.Path, "built in")), nil
		}
		lines = append(lines, md.Code(s.Name)+": "+md.Text(clip.Line(s.Description, 100)))
	}
	if o.args != "" && o.verb != "list" {
		return "", fmt.Errorf("there is no skill %s; /skills lists them", md.Code(o.args))
	}
	return list(append(lines, texts(o.outfit.Inventory.Problems)...), "There are no skills."), nil
}

func (o *invocation) mcp() (string, error) {
	if o.args != "" {
		return "", errors.New("/mcp only lists the servers; change them with `oh mcp add`, `remove`, `login` and `logout`")
	}
	var lines []string
	for _, s := range o.rig.Kit.MCPServers(o.ctx, 5*time.Second) {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s: %s, with %d tools. %s", md.Code(s.Name), s.State, s.Tools, md.Text(s.Reason))))
	}
	return list(lines, "There are no MCP servers. Add one with `oh mcp add`."), nil
}

func (o *invocation) plugin() (string, error) {
	if o.verb != "" && o.verb != "list" {
		done, err := loader.PluginChange{Verb: o.verb, Target: o.rest}.Apply(o.ctx, o.settings, loader.Options{}, o.agent.Dir, o.agent.Environ)
		o.rescan()
		return md.Lines(done), err
	}
	var lines []string
	for _, p := range o.outfit.Inventory.Plugins {
		lines = append(lines, md.Code(p.Name)+" ("+onOff(p.Enabled && p.Trusted)+") "+md.Text(clip.Line(p.Description, 100)))
	}
	return list(lines, "There are no plugins. Add one with `/plugin install`."), nil
}

func (o *invocation) rescan() {
	o.rig.mu.Lock()
	defer o.rig.mu.Unlock()
	o.rig.loaded = nil
}

func (o *invocation) reload() (string, error) {
	o.rescan()
	_, toolset, err := o.t.agent()
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Reloaded. Plugins: %d. Skills: %d.", len(toolset.Inventory.Plugins), len(toolset.Inventory.Skills)), nil
}

func (o *invocation) board() board { return board{thread: o.t} }

func describe(t work.Task) string {
	return strings.TrimSpace(fmt.Sprintf("%s %s, %s: %s %s", md.Code(t.ID), t.Kind, t.State, md.Text(t.Description), md.Text(t.Note)))
}

func (o *invocation) manageTasks() (string, error) {
	b := o.board()
	switch o.verb {
	case "", "list":
		tasks, err := b.List(o.ctx)
		var lines []string
		for _, t := range tasks {
			lines = append(lines, describe(t))
		}
		return list(lines, "There are no tasks."), err
	case "run":
		return o.queue(directCall("task_create", struct {
			Command     string `json:"command"`
			Description string `json:"description"`
		}{o.rest, o.rest}))
	case "show", "output", "stop", "update":
	default:
		return o.misuse()
	}
	id, note := slash.CutWord(o.rest)
	task, err := work.Find(o.ctx, b, id)
	switch {
	case err != nil:
		return "", fmt.Errorf("there is no task %s; /tasks lists them", md.Code(id))
	case o.verb == "stop":
		return "Stopped.", b.Stop(o.ctx, task.ID)
	case o.verb == "update":
		task.Note = clip.Line(note, 300)
		return describe(task), b.Update(o.ctx, task)
	}
	text, _, err := b.Output(o.ctx, task.ID)
	return describe(task) + "\n\n" + md.Block("", work.LastLines(text, maxReportBytes)), err
}

func (o *invocation) agents() (string, error) {
	if o.verb == "show" {
		return o.manageTasks()
	}
	var types, working []string
	for _, d := range o.outfit.Agents {
		types = append(types, md.Code(d.Name)+": "+md.Text(clip.Line(d.Description, 100)))
	}
	tasks, err := o.board().List(o.ctx)
	for _, t := range tasks {
		if t.Kind == work.AgentWork {
			working = append(working, describe(t))
		}
	}
	return list(types, "") + "\n\nIn this session:\n\n" + list(working, "None."), err
}
