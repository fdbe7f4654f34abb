package projectmemory

import (
	"cmp"
	"context"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/memory/notes"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// SaveTool is the name of the tool that adds an entry.
const SaveTool = "memory_save"

type saveArgs struct {
	Title string `json:"title,omitempty"`
	Text  string `json:"text"`
	Scope string `json:"scope,omitempty" jsonschema:"project (default), private for the user's own preferences, or team to share it through the repository"`
}

type searchArgs struct {
	Query string `json:"query"`
}

type forgetArgs struct {
	Name string `json:"name" jsonschema:"as memory_search gives it"`
}

// Tools returns memory_save, memory_search and memory_forget.
func (m *Memory) Tools() []tool.Tool {
	return []tool.Tool{
		tool.New(SaveTool, "Keep a lasting fact about this project or its user, one that the files do not show.", m.prepareSave),
		tool.New("memory_search", "Search the project's memory.", func(_ context.Context, _ tool.Env, a searchArgs) (tool.Action, error) {
			return tool.Action{Summary: "Searching the memory", ReadOnly: true, Run: func(context.Context) (string, error) {
				var lines []string
				for _, e := range m.Search(a.Query, 10) {
					lines = append(lines, e.line())
				}
				return cmp.Or(strings.Join(lines, "\n"), "Nothing matches."), nil
			}}, nil
		}),
		tool.New("memory_forget", "Remove an entry that is wrong or out of date.", m.prepareForget),
	}
}

func (m *Memory) prepareSave(_ context.Context, env tool.Env, a saveArgs) (tool.Action, error) {
	n := notes.Note{Title: a.Title, Text: a.Text, Scope: a.Scope, Source: "agent"}
	e, err := m.Draft(n)
	if err != nil {
		return tool.Action{}, err
	}
	return change(env, e, "Remembering", "+", func(context.Context) (string, error) {
		e, err := m.Add(n)
		return "Saved as " + e.Stem() + ".", err
	})
}

func (m *Memory) prepareForget(_ context.Context, env tool.Env, a forgetArgs) (tool.Action, error) {
	e, err := m.Find(a.Name)
	if err != nil {
		return tool.Action{}, err
	}
	return change(env, e, "Forgetting", "-", func(context.Context) (string, error) {
		_, err := m.Remove(a.Name)
		return "Removed.", err
	})
}

// change returns the action that edits an entry. Only a team entry asks for consent, since it is a file of the project.
func change(env tool.Env, e Entry, doing, sign string, run func(context.Context) (string, error)) (action tool.Action, err error) {
	action = tool.Action{Summary: doing + ": " + clip.Line(e.Full(), 80), Own: e.Scope != Team, Guarded: true, Run: run}
	if e.Scope == Team {
		action.Diff = sign + strings.ReplaceAll(e.Full(), "\n", "\n"+sign) + "\n"
		action.Path, err = env.Resolve(e.Path)
	}
	return action, err
}
