package agents

import (
	"context"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/self"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
)

// Turn is the turn that a set of tools is made for.
type Turn struct {
	Conversation *store.Conversation
	Person       store.Person
	// Task is nil in a chat's own conversation.
	Task *store.Task
	// Commit runs a change as part of the turn, with its conversation locked. It fails once the turn has been stopped.
	Commit func(context.Context, func(*store.Tx, *store.Conversation) error) error
}

// Tools is what the gateway adds to the harness's own.
type Tools struct {
	// Declared tools are in every request, Deferred ones come through tool_search, and only a command can call Hidden ones.
	Declared, Deferred, Hidden []tool.Tool
	// Configuration is what the config tool can change besides settings.json.
	Configuration []self.File
	// Tasks runs subagents and background commands.
	Tasks work.Tasks
	// Equip finishes the agent, once its folders and rules are set.
	Equip []func(*harness.Agent)
}

// ToolSource adds a feature's tools for one turn. It must be cheap, and have no other effect.
type ToolSource func(Turn, *Tools)

// AddTools gives every agent a source's tools. It is for start-up.
func (f *Factory) AddTools(source ToolSource) { f.sources = append(f.sources, source) }

// SkillSource returns what a person has taught a persona.
type SkillSource func(tx *store.Tx, person, persona string) ([]skills.Learned, error)

// SetLearned gives private conversations a source's skills. It is for start-up.
func (f *Factory) SetLearned(source SkillSource) { f.learned = source }

func (f *Factory) toolsFor(t Turn) Tools {
	tools := Tools{
		Declared: []tool.Tool{tool.New("send_file", sendFileDoc, prepareSend)},
		Hidden:   []tool.Tool{tool.New(GroupTool, "Create a managed group.", f.prepareGroup)},
	}
	for _, add := range f.sources {
		add(t, &tools)
	}
	return tools
}
