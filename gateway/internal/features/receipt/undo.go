package receipt

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/feature"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/memory"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/schedule"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// UndoTool is the hidden tool behind /undo. As a call it is shown, agreed to and
// done at most once, like any other.
const UndoTool = "undo"

// UndoArgs names the turn by its first entry and their number.
type UndoArgs struct {
	Seq     int64 `json:"seq"`
	Entries int   `json:"entries"`
}

// undoing lists the changes of a turn that /undo can reverse.
type undoing struct {
	edits, stale []harness.Edit
	notes        []memory.Change
	// schedules are those that it made, and former those that it changed, as they were.
	schedules, former []schedule.Schedule
	ranOthers         bool
}

// Service offers /undo.
type Service struct{ memory *memory.Service }

// New returns a Service.
func New(m *memory.Service) Service { return Service{m} }

// Register adds /trace, /undo and the tool behind that.
func (s Service) Register(r *feature.Registry) {
	r.Commands = append(r.Commands, chatCommands)
	r.AddTools(func(t agents.Turn, tools *agents.Tools) {
		tools.Hidden = append(tools.Hidden, undoTool(s.memory.ForTurn(t)))
	})
}

func undoTool(turn memory.Turn) tool.Tool {
	return tool.New(UndoTool, "Undo a turn.", func(ctx context.Context, env tool.Env, a UndoArgs) (tool.Action, error) {
		l := lang.From(ctx)
		var u undoing
		_, err := turn.Use(ctx, func(m memory.Memory) (_ string, err error) {
			u, err = survey(m, a, env.Resolve)
			return "", err
		})
		action := tool.Action{Summary: l.T("Undoing the last turn"), Own: true, Proposal: u.describe(l)}
		if len(u.edits)+len(u.notes)+len(u.schedules)+len(u.former) == 0 {
			text := l.T("There is nothing that I can undo.") + "\n" + action.Proposal
			return tool.Action{Summary: action.Summary, ReadOnly: true, Run: func(context.Context) (string, error) { return text, nil }}, err
		}
		action.Run = func(ctx context.Context) (string, error) {
			_, err := turn.Use(ctx, func(m memory.Memory) (string, error) {
				_, err := m.Undo(memory.TurnBatch(m.Conversation.ID, a.Seq))
				for _, s := range u.schedules {
					err = errors.Join(err, schedule.Remove(m.Tx, s))
				}
				for _, s := range u.former {
					if next := s.When.Next(m.Tx.Now()); !next.IsZero() {
						s.Next = next // What fell due meanwhile is not made up.
					}
					err = errors.Join(err, schedule.Save(m.Tx, &s))
				}
				return "", errors.Join(err, schedule.DropFormer(m.Tx, m.Conversation.ID))
			})
			for _, edit := range u.edits {
				err = errors.Join(err, edit.Undo())
			}
			if err != nil {
				return "", err
			}
			return l.T("Undone.") + "\n" + action.Proposal, nil
		}
		return action, err
	})
}

func survey(m memory.Memory, a UndoArgs, resolve func(string) (string, error)) (u undoing, err error) {
	c := m.Conversation
	entries, err := m.Tx.EntriesBetween(c.ID, a.Seq, a.Seq+int64(a.Entries))
	if err != nil {
		return u, err
	}
	for _, edit := range harness.Edits(entries) {
		if path, err := resolve(edit.Path); err != nil || path != edit.Path || edit.Stale() {
			u.stale = append(u.stale, edit)
		} else {
			u.edits = append(u.edits, edit)
		}
	}
	for _, e := range entries {
		u.ranOthers = u.ranOthers || slices.ContainsFunc(e.Calls, func(c model.Call) bool {
			return slices.Contains([]string{"bash", "agent", "task_create"}, c.Name) || strings.HasPrefix(c.Name, "mcp__")
		})
	}
	if u.notes, err = m.Changes(memory.TurnBatch(c.ID, a.Seq)); err != nil {
		return u, err
	}
	u.notes = slices.DeleteFunc(u.notes, func(change memory.Change) bool { return change.Stale })
	if u.former, err = schedule.Former(m.Tx, c.ID, a.Seq); err != nil {
		return u, err
	}
	u.schedules, err = schedule.Of(m.Tx, m.Person)
	u.schedules = slices.DeleteFunc(u.schedules, func(s schedule.Schedule) bool {
		replaced := slices.ContainsFunc(u.former, func(old schedule.Schedule) bool { return old.Scope == s.Scope && old.Name == s.Name })
		return replaced || s.Conversation != c.ID || s.Turn != a.Seq
	})
	return u, err
}

func (u undoing) describe(l lang.Lang) string {
	var lines []string
	for _, edit := range u.edits {
		if edit.Original == "" {
			lines = append(lines, l.T("Delete the new file %s", edit.Path))
		} else {
			lines = append(lines, l.T("Restore %s", edit.Path))
		}
	}
	for _, change := range u.notes {
		lines = append(lines, l.T("Take back the change to the note %s", memory.Line(change.After, 100)))
	}
	for _, s := range u.schedules {
		lines = append(lines, l.T("Delete the schedule %s", s.Name))
	}
	for _, s := range u.former {
		lines = append(lines, l.T("Restore the schedule %s, as it was: %s, %s", s.Name, s.When, clip.Line(s.Text, 100)))
	}
	for _, edit := range u.stale {
		lines = append(lines, l.T("%s has changed since, so it stays as it is.", edit.Path))
	}
	if u.ranOthers {
		lines = append(lines, l.T("What shell commands, MCP tools and subagents did is not undone."))
	}
	return strings.Join(lines, "\n")
}
