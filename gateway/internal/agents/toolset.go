package agents

import (
	"context"
	"slices"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/harness/tool/builtin"
	"github.com/ohmo-dev/ohmo/harness/work"
)

// Definitions returns the types of subagent that a place has.
func (f *Factory) Definitions(Place) []work.Definition {
	return []work.Definition{{Name: "general-purpose", Description: "Any work"}}
}

// attendedTools need a chat of their own, or could make work that outlives a task.
var attendedTools = []string{"ask_user_question", "enter_plan_mode", "exit_plan_mode", "config", "cron_create", "cron_toggle", "cron_delete", "remote_trigger"}

// equip gives an agent its tools.
func (f *Factory) equip(agent *harness.Agent, c *store.Conversation, place Place) {
	agent.Tools, agent.UserTools = f.tools, f.userTools
	agent.MoreTools = func(context.Context) []tool.Tool { return f.moreTools }
	t := place.Task
	if t == nil {
		return
	}
	agent.Swayed = t.Swayed
	if t.Kind == work.ShellWork {
		agent.Tools = []tool.Tool{builtin.Background(f.LogOf(c))}
	}
	agent.Policy.DeniedTools = slices.Concat(agent.Policy.DeniedTools, attendedTools)
}
