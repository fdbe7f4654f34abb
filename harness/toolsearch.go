package harness

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	toolSearchName = "tool_search"
	toolSearchDoc  = `Add MCP servers' tools, or the system prompt's. Give exact names or keywords.`
	// maxAddedTools keeps within the 128 that providers take.
	maxAddedTools = 96
)

type toolSearchArgs struct {
	Query string `json:"query"`
}

func toolSearch(agent *Agent) tool.Tool {
	return tool.New(toolSearchName, toolSearchDoc, func(ctx context.Context, env tool.Env, a toolSearchArgs) (tool.Action, error) {
		return tool.Action{Summary: lang.From(ctx).T("Looking for tools"), ReadOnly: true, Run: func(ctx context.Context) (string, error) {
			all := slices.DeleteFunc(slices.Clone(agent.MoreTools(ctx)), func(t tool.Tool) bool { return !agent.Policy.MayUse(t.Declaration().Name) })
			found, others := chooseTools(rankTools(all, a.Query))
			if len(found) == 0 {
				return "Nothing matches. The tools are: " + clip.Head(strings.Join(toolNames(all), ", "), 4_000), nil
			}
			env.Switch(tool.Switch{Tools: toolNames(found)})
			text := "You can now call: " + strings.Join(toolNames(found), ", ")
			if len(others) > 0 {
				text += "\nAlso matching, if you search for them by name: " + clip.Head(strings.Join(toolNames(others), ", "), 4_000)
			}
			return text, nil
		}}, nil
	})
}

func toolNames(tools []tool.Tool) (names []string) {
	for _, t := range tools {
		names = append(names, t.Declaration().Name)
	}
	return names
}

func toolNamed(tools []tool.Tool, name string) tool.Tool {
	for _, t := range tools {
		if t.Declaration().Name == name {
			return t
		}
	}
	return nil
}

func (a *Agent) coreTools() []tool.Tool {
	if a.MoreTools == nil {
		return a.Tools
	}
	return append(slices.Clip(a.Tools), toolSearch(a))
}

// Declarations returns the tools that every request declares.
func (a *Agent) Declarations() (declared []model.Tool) {
	for _, t := range a.coreTools() {
		if a.Policy.MayUse(t.Declaration().Name) {
			declared = append(declared, t.Declaration())
		}
	}
	return declared
}

// declare lists the core tools, and then the added ones in the order of their adding.
func (r *run) declare(ctx context.Context) {
	r.declared = r.Declarations()
	if added := r.history.addedTools(); len(added) > 0 && r.MoreTools != nil {
		more := r.MoreTools(ctx)
		for _, name := range added {
			if t := toolNamed(more, name); t != nil {
				r.declared = append(r.declared, t.Declaration())
			}
		}
	}
}

func (h history) addedTools() (names []string) {
	for _, e := range h {
		if e.Kind == SummaryEntry {
			names = slices.Clone(e.Mark.Tools)
		} else if e.Switch != nil {
			for _, name := range e.Switch.Tools {
				if !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
	}
	return names[max(0, len(names)-maxAddedTools):]
}

func (r *run) lookUp(ctx context.Context, name string) (tool.Tool, error) {
	t := toolNamed(r.coreTools(), name)
	if t == nil && r.history.lastStep()[0].Direct {
		t = toolNamed(r.UserTools, name)
	}
	if t == nil && r.MoreTools != nil {
		t = toolNamed(r.MoreTools(ctx), name)
	}
	if t == nil {
		return nil, fmt.Errorf("there is no tool named %q; the tools are %s", name, strings.Join(toolNames(r.coreTools()), ", "))
	}
	return t, nil
}
