package receipt

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/feature"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/memory"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/schedule"
	"github.com/ohmo-dev/ohmo/gateway/internal/jobs"
	"github.com/ohmo-dev/ohmo/gateway/internal/outbox"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/harness/undo"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// undoArgs names the turn by its first entry.
type undoArgs struct {
	Seq int64 `json:"seq"`
	// Entries is their number. Calls that are stored have it.
	Entries int  `json:"entries"`
	Redo    bool `json:"redo,omitempty"`
}

// Service offers /trace, /undo and /redo.
type Service struct {
	DB        *store.DB
	Workspace config.Workspace
	Config    *config.Config
	Agents    *agents.Factory
	Memory    *memory.Service
	Outbox    *outbox.Outbox
	Log       *slog.Logger
}

// New returns a Service.
func New(db *store.DB, w config.Workspace, c *config.Config, a *agents.Factory, m *memory.Service, o *outbox.Outbox, log *slog.Logger) *Service {
	return &Service{db, w, c, a, m, o, log}
}

// Register adds the commands and the tool behind them, and has every agent's changes recorded.
func (s *Service) Register(r *feature.Registry) {
	r.Commands = append(r.Commands, s.commands)
	jobs.Every[expiryJob](r.Jobs, time.Hour, s.expire)
	r.AddTools(func(t agents.Turn, tools *agents.Tools) {
		var files undo.Files
		tools.Equip = append(tools.Equip, func(a *harness.Agent) {
			files = undo.For(s.storeOf(t.Person), a)
			a.Tracker = s.tracker(t, files)
		})
		tools.Hidden = append(tools.Hidden, tool.New(undo.Tool, "Undo a turn.", func(ctx context.Context, env tool.Env, a undoArgs) (tool.Action, error) {
			return prepareUndo(ctx, env, a, files, s.Memory.ForTurn(t))
		}))
	})
}

func prepareUndo(ctx context.Context, env tool.Env, a undoArgs, files undo.Files, turn memory.Turn) (tool.Action, error) {
	var request undo.Request
	var changed records
	_, err := turn.Use(ctx, func(m memory.Memory) (string, error) {
		o, err := originOf(m.Tx, m.Conversation.ID, a.Seq)
		if err != nil {
			return "", err
		}
		turns, err := o.turns(m.Tx)
		if err != nil {
			return "", err
		}
		request = undo.Request{Turn: o.String()}
		for _, t := range turns {
			request.Entries = append(request.Entries, t.plain()...)
		}
		if request.Reach, err = reachOf(m.Tx, turns); err == nil {
			changed, err = recordsOf(m, turns)
		}
		return "", err
	})
	if err != nil {
		return tool.Action{}, err
	}
	if a.Redo {
		return files.Redo(ctx, request.Turn)
	}
	request.More, request.TakeBack = changed.describe(lang.From(ctx)), func(ctx context.Context) error {
		_, err := turn.Use(ctx, func(m memory.Memory) (string, error) { return "", changed.takeBack(m) })
		return err
	}
	return files.Undo(ctx, env, request)
}

// records lists the changes of turns to notes and schedules.
type records struct {
	turns []Turn
	notes []memory.Change
	// schedules are those that they made, and former those that they changed, as they were.
	schedules, former []schedule.Schedule
}

func recordsOf(m memory.Memory, turns []Turn) (r records, err error) {
	r.turns = turns
	for _, t := range turns {
		notes, err := m.Changes(memory.TurnBatch(t.Conversation, t.Seq()))
		former, formerErr := schedule.Former(m.Tx, t.Conversation, t.Seq())
		if err := errors.Join(err, formerErr); err != nil {
			return r, err
		}
		r.notes, r.former = append(r.notes, notes...), append(r.former, former...)
	}
	r.notes = slices.DeleteFunc(r.notes, func(change memory.Change) bool { return change.Stale })
	r.schedules, err = schedule.Of(m.Tx, m.Person)
	r.schedules = slices.DeleteFunc(r.schedules, func(s schedule.Schedule) bool {
		replaced := slices.ContainsFunc(r.former, func(old schedule.Schedule) bool { return old.Scope == s.Scope && old.Name == s.Name })
		return replaced || !slices.ContainsFunc(turns, func(t Turn) bool { return s.Conversation == t.Conversation && s.Turn == t.Seq() })
	})
	return r, err
}

func (r records) takeBack(m memory.Memory) (err error) {
	for _, t := range slices.Backward(r.turns) {
		_, undoErr := m.Undo(memory.TurnBatch(t.Conversation, t.Seq()))
		err = errors.Join(err, undoErr)
	}
	for _, s := range r.schedules {
		err = errors.Join(err, schedule.Remove(m.Tx, s))
	}
	for _, s := range r.former {
		if next := s.When.Next(m.Tx.Now()); !next.IsZero() {
			s.Next = next // What fell due meanwhile is not made up.
		}
		err = errors.Join(err, schedule.Save(m.Tx, &s))
	}
	return errors.Join(err, schedule.DropFormer(m.Tx, m.Conversation.ID))
}

func (r records) describe(l lang.Lang) (lines []string) {
	for _, change := range r.notes {
		lines = append(lines, l.T("Take back the change to the note %s", memory.Line(change.After, 100)))
	}
	for _, s := range r.schedules {
		lines = append(lines, l.T("Delete the schedule %s", s.Name))
	}
	for _, s := range r.former {
		lines = append(lines, l.T("Restore the schedule %s, as it was: %s, %s", s.Name, s.When, clip.Line(s.Text, 100)))
	}
	return lines
}
