package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/tasks"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/memory/notes"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// undoButton starts the data of an Undo button: the conversation and the turn follow.
const undoButton = "memo"

const saveDoc = `Keep a lasting fact, preference or decision as one standalone statement. To correct a note, give its number in replaces.`

type saveArgs struct {
	Text       string `json:"text"`
	Replaces   int64  `json:"replaces,omitempty"`
	Pinned     *bool  `json:"pinned,omitempty" jsonschema:"recall always, like an allergy"`
	Importance int    `json:"importance,omitempty" jsonschema:"1 to 5"`
	Days       int    `json:"expires_in_days,omitempty"`
}

type searchArgs struct {
	Query string `json:"query" jsonschema:"words, and any date or speaker"`
}

type forgetArgs struct {
	ID int64 `json:"id"`
}

// Turn gives one turn's tools access to memory.
type Turn struct {
	Service *Service
	agents.Turn
}

// ForTurn returns memory for a turn's tools.
func (k *Service) ForTurn(t agents.Turn) Turn { return Turn{k, t} }

// Use runs a change of memory as part of the turn.
func (t Turn) Use(ctx context.Context, do func(Memory) (string, error)) (output string, err error) {
	err = t.Commit(ctx, func(tx *store.Tx, c *store.Conversation) (err error) {
		output, err = do(t.Service.In(tx, c, t.Person))
		return err
	})
	return output, err
}

// addTools leaves memory_forget to tool_search, since it is seldom needed.
func (t Turn) addTools(to *agents.Tools) {
	to.Declared = append(to.Declared,
		tool.New("memory_save", saveDoc, func(ctx context.Context, _ tool.Env, a saveArgs) (tool.Action, error) {
			return tool.Action{Summary: lang.From(ctx).T("Making a note"), Own: true, Run: func(ctx context.Context) (string, error) { return t.Use(ctx, a.save) }}, nil
		}),
		tool.New("memory_search", "Search your notes, past conversations and sent files here.", t.prepareSearch))
	to.Deferred = append(to.Deferred,
		tool.New("memory_forget", "Remove a note by its number.", func(ctx context.Context, _ tool.Env, a forgetArgs) (tool.Action, error) {
			return tool.Action{Summary: lang.From(ctx).T("Removing a note"), Own: true, Run: func(ctx context.Context) (string, error) { return t.Use(ctx, a.forget) }}, nil
		}))
}

func (a saveArgs) save(m Memory) (string, error) {
	note := notes.Draft{Text: a.Text, Importance: a.Importance, Days: a.Days}.Note(m.now())
	if a.Replaces != 0 {
		old, err := m.Get(a.Replaces)
		if err != nil {
			return "", err
		}
		note.Pinned, note.Importance = old.Pinned, cmp.Or(a.Importance, old.Importance)
	}
	note.Pinned = *cmp.Or(a.Pinned, &note.Pinned)
	n, err := m.Save(note, a.Replaces)
	if err != nil {
		return "", err
	}
	m.noteSeen(*n)
	return fmt.Sprintf("Saved as note #%d.", n.ID), m.offerUndo(m.lang().T("After reading text from outside, I noted this:"), n.Text)
}

func (a forgetArgs) forget(m Memory) (string, error) {
	n, err := m.Get(a.ID)
	if err != nil {
		return "", err
	}
	n.Removed = true
	m.noteSeen(*n)
	return fmt.Sprintf("Removed. Past conversations may still mention it: the user can erase every trace by sending /forget #%d.", a.ID),
		errors.Join(m.Remove(a.ID), m.offerUndo(m.lang().T("After reading text from outside, I removed this note:"), n.Text))
}

// offerUndo shows a change that outside text may have brought about.
func (m Memory) offerUndo(heading, text string) error {
	c := m.Conversation
	if swayed, err := tasks.Swayed(m.Tx, c); !swayed {
		return err
	}
	_, err := m.Outbox.Post(m.Tx, store.OutboxMessage{
		Target: c.Target, Text: heading + "\n" + md.Block("", text), Silent: true,
		Buttons: [][]channels.Button{{{Label: m.lang().T("Undo"), Data: fmt.Sprintf("%s:%d:%d", undoButton, c.ID, c.TurnSeq)}}},
	})
	return err
}

func (m Memory) clickUndo(data string) (string, error) {
	turn, _ := strconv.ParseInt(data, 10, 64) // No turn has the number 0.
	restored, err := m.Undo(TurnBatch(m.Conversation.ID, turn))
	return m.lang().T("Notes restored: %d.", restored), err
}

func (t Turn) prepareSearch(ctx context.Context, env tool.Env, a searchArgs) (tool.Action, error) {
	action := tool.Action{Summary: lang.From(ctx).T("Searching my memory"), ReadOnly: true}
	action.Run = func(ctx context.Context) (string, error) {
		q := Query{Text: a.Query, Limit: 20, Vector: t.Service.QueryVector(ctx, a.Query, env.Spent)}
		return t.Use(ctx, func(m Memory) (string, error) {
			lines, outside, err := m.Search(q, 800)
			passages, passagesErr := m.FindPassages(Query{Text: a.Query, MinCover: minCover / 2, Limit: 5})
			for _, d := range passages {
				lines, outside = append(lines, m.excerpt(d)), outside || d.Outside || m.isOthers(d.Person)
				_, _ = env.Resolve(env.Dir) // The gate takes a read that has resolved a path to show what is in files.
			}
			if err = errors.Join(err, passagesErr); outside {
				env.Outside()
			}
			return cmp.Or(strings.Join(lines, "\n"), "Nothing was found."), err
		})
	}
	return action, nil
}

// Search returns a line for each note and message that matches, and whether any is another person's or from outside.
func (m Memory) Search(q Query, length int) (lines []string, outside bool, err error) {
	found, err := m.FindNotes(q)
	if err != nil {
		return nil, false, err
	}
	for _, n := range found {
		if m.Conversation != nil {
			m.noteSeen(n)
		}
		lines, outside = append(lines, Line(n, length)), outside || m.isOthers(n.Author)
	}
	messages, err := m.FindSaid(q)
	for _, d := range messages {
		lines, outside = append(lines, Quote(d, q.Text, length)), outside || d.Outside || m.isOthers(d.Person)
	}
	return lines, outside, err
}
