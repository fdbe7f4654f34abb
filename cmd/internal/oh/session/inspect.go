package session

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/sandbox"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

func inspectCommands() []handler {
	return []handler{
		slash.Handle(usage, slash.Command{Name: "cost", Description: "Show this session's cost", ReadOnly: true}),
		slash.Handle(usage, slash.Command{Name: "usage", Description: "Show this session's tokens, by model", ReadOnly: true}),
		slash.Handle(stats, slash.Command{Name: "stats", Description: "Count this session's messages, calls and tasks", TerminalOnly: true, ReadOnly: true}),
		slash.Handle(chooseTurns, slash.Command{Name: "turns", Usage: "[1-512|unlimited]", Description: "Limit the model calls of a turn", TerminalOnly: true}),
		slash.Handle(doctor, slash.Command{Name: "doctor", Description: "Check the settings, the model and the extensions", TerminalOnly: true, ReadOnly: true}),
		slash.Handle(reload, slash.Command{Name: "reload-plugins", Description: "Read the plugins and skills again", TerminalOnly: true}),
	}
}

func usage(o *invocation) (string, error) {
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

func stats(o *invocation) (string, error) {
	counts := map[harness.Kind]int{}
	for _, e := range o.t.history() {
		counts[e.Kind]++
	}
	tasks, err := o.taskManager().List(o.ctx)
	entries, _ := o.runtime.memory.Entries()
	return fmt.Sprintf("Messages: %d. Model steps: %d. Tool calls: %d. Summaries: %d. Tasks: %d. Memory entries: %d.",
		counts[harness.UserEntry], counts[harness.AssistantEntry], counts[harness.ResultEntry], counts[harness.SummaryEntry], len(tasks), len(entries)), err
}

func escapeAll(lines []string) (escaped []string) {
	for _, line := range lines {
		escaped = append(escaped, md.Text(line))
	}
	return escaped
}

func doctor(o *invocation) (string, error) {
	lines := []string{"Settings: " + o.settings.Dir(), "Sandbox: off"}
	if config, enabled := o.agent.Sandbox.(sandbox.Config); enabled {
		status := config.Status(o.agent.Policy, o.agent.Dir, o.agent.Environ)
		lines = append([]string{lines[0], "Sandbox: " + cmp.Or(status.Backend, "unavailable")}, status.Notes...)
	}
	if e, err := (models{o}).Endpoint(); err != nil {
		lines = append(lines, err.Error())
	} else {
		lines = append(lines, fmt.Sprintf("Model: %s of the profile %s, with the key from: %s", e.Model, e.Profile, cmp.Or(e.KeySource, string(e.Login), "none needed")))
	}
	_, problems := o.runtime.memory.Entries()
	return list(escapeAll(slices.Concat(lines, o.settings.Warnings(), o.toolset.Inventory.Problems, problems)), ""), nil
}

// rescan drops the loaded settings, so that the plugins and skills are read again with them.
func (o *invocation) rescan() {
	o.runtime.mu.Lock()
	defer o.runtime.mu.Unlock()
	o.runtime.loaded = nil
}

func reload(o *invocation) (string, error) {
	o.rescan()
	_, toolset, err := o.t.agent()
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Reloaded. Plugins: %d. Skills: %d.", len(toolset.Inventory.Plugins), len(toolset.Inventory.Skills)), nil
}

func (o *invocation) taskManager() taskManager { return taskManager{thread: o.t} }

func chooseTurns(o *invocation) (string, error) {
	steps, ok := o.Number(1)
	switch {
	case o.Verb == "unlimited":
		steps = -1
	case o.Verb == "" || o.Verb == "show":
		steps = cmp.Or(o.agent.MaxSteps, -1)
	case !ok || steps > 512:
		return "", o.Misuse()
	}
	if o.override(func(c *overrides) { c.steps = steps }); steps < 0 {
		return "A turn may take any number of steps.", nil
	}
	return fmt.Sprintf("The most steps for a turn: %d.", steps), nil
}
