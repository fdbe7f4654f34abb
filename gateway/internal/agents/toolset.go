package agents

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/loader"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/builtin"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
)

// attendedTools need a chat of their own, or could make work that outlives a task.
var attendedTools = []string{"ask_user_question", "enter_plan_mode", "exit_plan_mode", "config", "doctor", "skill_manage", "cron_create", "cron_toggle", "cron_delete", "remote_trigger"}

// Toolset returns the tools, skills and commands that a conversation has.
func (f *Factory) Toolset(c *store.Conversation, actor store.Person, place Place) (*loader.Toolset, error) {
	setup, err := f.Setup()
	if err != nil {
		return nil, err
	}
	return f.toolset(setup, c, actor, place, f.toolsFor(Turn{Conversation: c, Person: actor})), nil
}

// SuggestSkills tells the model, with each of some new messages, of the skills that may fit it.
func (f *Factory) SuggestSkills(c *store.Conversation, actor store.Person, place Place, messages []*harness.Entry) {
	if setup, err := f.Setup(); err == nil { // The error is reported when the agent is made.
		f.Loader.SuggestSkills(f.loaderPlace(setup, c, actor, place, Tools{}), messages)
	}
}

func (f *Factory) toolset(setup *Setup, c *store.Conversation, actor store.Person, place Place, own Tools) *loader.Toolset {
	return f.Loader.At(f.loaderPlace(setup, c, actor, place, own))
}

func (f *Factory) loaderPlace(setup *Setup, c *store.Conversation, actor store.Person, place Place, own Tools) loader.Place {
	var subagent *loader.Subagent
	if t := place.Task; t != nil && t.Source == store.FromTask && len(t.Lineage) > 0 {
		subagent = &loader.Subagent{ID: t.ID, Type: t.Lineage[len(t.Lineage)-1].Name, Description: t.Description, Team: t.Team}
	}
	// Most turns find the place's files unchanged, and so never need the rules.
	resolver := sync.OnceValue(func() func(string) (string, error) { return f.policy(setup, c, actor, place).Resolver(place.Work) })
	return loader.Place{
		Dir: place.Work, Session: strconv.FormatInt(c.ID, 10), Supervised: !actor.Owner, Public: c.Shared, Subagent: subagent,
		OthersFolders: f.OthersFolders(actor, place), Rights: store.WithPersona(actor.ID, c.Persona) + "\x00" + strings.Join(place.Shared, "\x00"),
		Resolve: func(path string) (string, error) { return resolver()(path) },
		Tasks:   own.Tasks, Deferred: own.Deferred, Configuration: own.Configuration, Learned: place.Learned,
	}
}

// Definitions returns the types of subagent that a conversation has.
func (f *Factory) Definitions(c *store.Conversation, actor store.Person, place Place) []work.Definition {
	toolset, err := f.Toolset(c, actor, place)
	if err != nil {
		return nil
	}
	return toolset.Agents
}

// confine holds a task's agent to the limits of every subagent above it.
func (f *Factory) confine(agent *harness.Agent, c *store.Conversation, t *store.Task, tasks work.Tasks) {
	agent.Swayed = agent.Swayed || t.Swayed
	if t.Terminal {
		agent.Tools = []tool.Tool{builtin.InTerminal(f.LogOf(c), tasks)}
	} else if t.Kind == work.ShellWork {
		agent.Tools = []tool.Tool{builtin.Background(f.LogOf(c))}
	}
	limitTools(&agent.Policy, nil, attendedTools)
	for _, d := range t.Lineage {
		// A subagent's empty list is no limit.
		limitTools(&agent.Policy, append([]string(nil), d.Tools...), d.Denied)
		agent.MaxSteps = min(agent.MaxSteps, cmp.Or(d.MaxTurns, agent.MaxSteps))
	}
}

// limitTools refuses the denied tools and, unless only is nil, all that it does not list.
func limitTools(policy *permission.Policy, only, denied []string) {
	if policy.DeniedTools = slices.Concat(policy.DeniedTools, denied); only != nil {
		policy.Limits = append(policy.Limits, append(slices.Clip(only), "tool_search"))
	}
}

// OthersFolders are those in which people other than the owner can write.
func (f *Factory) OthersFolders(actor store.Person, place Place) []string {
	if !actor.Owner {
		return append([]string{f.workspace.GroupFolders()}, place.Shared...)
	}
	return append([]string{filepath.Join(f.workspace.Dir, "people"), f.workspace.GroupFolders()}, place.Lent...)
}
