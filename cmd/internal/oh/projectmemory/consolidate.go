package projectmemory

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/memory/notes"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// Ask is one call of a model.
type Ask func(context.Context, model.Request) (model.Response, error)

// Changes is what an extraction or a consolidation does. Its JSON form is stored.
type Changes struct {
	Remove []Entry `json:"remove"`
	Write  []Entry `json:"write"`
}

// Diff has a line for each change.
func (c Changes) Diff() string {
	var out strings.Builder
	for _, e := range c.Remove {
		out.WriteString("- " + clip.Line(e.Full(), 400) + "\n")
	}
	for _, e := range c.Write {
		out.WriteString("+ " + clip.Line(e.Full(), 400) + "\n")
	}
	return out.String()
}

func (m *Memory) inScope(scope string) (entries []Entry, numbered []notes.Numbered) {
	entries, _ = m.Entries()
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.Scope != scope || e.Pinned })
	for i, e := range entries {
		numbered = append(numbered, notes.Numbered{ID: int64(i + 1), Note: e.Note})
	}
	return entries, numbered
}

func (c *Changes) add(plan notes.Plan, entries []Entry, scope, source string) {
	gone := plan.Remove
	for _, draft := range plan.Write {
		n := draft.Note(time.Now())
		n.Scope, n.Source, gone = scope, source, append(gone, draft.Replaces...)
		c.Write = append(c.Write, Entry{Note: n})
	}
	for _, id := range gone {
		c.Remove = append(c.Remove, entries[id-1])
	}
}

func askForPlan(ctx context.Context, ask Ask, request model.Request, known []notes.Numbered) (notes.Plan, error) {
	reply, err := ask(ctx, request)
	if err != nil {
		return notes.Plan{}, err
	}
	return notes.ParsePlan(reply, known)
}

// Extract saves up to limit lasting facts from what the user said, as private entries.
func (m *Memory) Extract(ctx context.Context, ask Ask, said []string, limit int) (Changes, error) {
	entries, known := m.inScope(Private)
	if batches := notes.Batches(known); len(batches) > 0 {
		known = batches[0]
	} else {
		known = nil
	}
	plan, err := askForPlan(ctx, ask, notes.Extraction(time.Now(), known, []string{clip.Tail(strings.Join(said, "\n"), notes.PromptBytes)}), known)
	if err != nil {
		return Changes{}, err
	}
	plan.Write = plan.Write[:min(len(plan.Write), max(limit, 0))]
	var c Changes
	c.add(plan, entries, Private, "extracted")
	return m.apply(c)
}

// Consolidation proposes merges and corrections, within each scope. The team's
// entries and pinned ones are left alone.
func (m *Memory) Consolidation(ctx context.Context, ask Ask) (c Changes, err error) {
	for _, scope := range []string{Private, Project} {
		entries, numbered := m.inScope(scope)
		plan, err := notes.Consolidate(time.Now(), numbered, func(req model.Request, known []notes.Numbered) (notes.Plan, error) {
			return askForPlan(ctx, ask, req, known)
		})
		if err != nil {
			return Changes{}, err
		}
		c.add(plan, entries, scope, "consolidated")
	}
	return c, nil
}

// apply writes before it removes, so that a crash loses nothing. It returns what it did.
func (m *Memory) apply(c Changes) (done Changes, err error) {
	m.writing.Lock()
	defer m.writing.Unlock()
	for _, e := range c.Remove {
		if now, err := notes.Read(e.Path); err != nil || now.Text != e.Text {
			return done, fmt.Errorf("the entry %s has changed since, so nothing was done", e.Stem())
		}
	}
	var kept []string
	for _, draft := range c.Write {
		e, err := m.Draft(draft.Note)
		if err != nil {
			return done, err
		}
		if kept = append(kept, e.Path); !e.Updated.IsZero() {
			continue // An entry says that already.
		}
		e.Updated = time.Now()
		if err := put(e); err != nil {
			return done, err
		}
		done.Write = append(done.Write, e)
	}
	for _, e := range c.Remove {
		if slices.Contains(kept, e.Path) {
			continue
		}
		done.Remove = append(done.Remove, e)
		e.Removed = true
		if err := put(e); err != nil {
			return done, err
		}
	}
	return done, nil
}

// journal is the file that records the last consolidation. Its modification time says when that ran.
func (m *Memory) journal() string { return filepath.Join(m.Dir, ".consolidate-lock") }

func (m *Memory) record(c Changes) error {
	data, err := json.Marshal(c)
	if err := errors.Join(err, os.MkdirAll(m.Dir, 0o700)); err != nil {
		return err
	}
	return atomicfile.Write(m.journal(), data, 0o600)
}

// Consolidate carries out a proposal, and records it for Rollback.
func (m *Memory) Consolidate(c Changes) (Changes, error) {
	done, err := m.apply(c)
	if done.Diff() == "" {
		last, _ := m.Last()
		return done, errors.Join(err, m.record(last))
	}
	return done, errors.Join(err, m.record(done))
}

// Last returns the latest consolidation's changes, and when one last ran.
func (m *Memory) Last() (c Changes, at time.Time) {
	if info, err := os.Stat(m.journal()); err == nil {
		data, _ := os.ReadFile(m.journal())
		_ = json.Unmarshal(data, &c) // The Python version's file holds no changes.
		at = info.ModTime()
	}
	return c, at
}

// Rollback takes back the latest consolidation, but for entries edited since.
func (m *Memory) Rollback() (undone Changes, err error) {
	m.writing.Lock()
	defer m.writing.Unlock()
	last, _ := m.Last()
	if last.Diff() == "" {
		return undone, errors.New("there is no consolidation to take back")
	}
	for _, e := range slices.Concat(last.Remove, last.Write) {
		// The data folder may have moved.
		e.Path = filepath.Join(m.Dir, filepath.Base(e.Path))
		now, err := notes.Read(e.Path)
		if err != nil || now.Text != e.Text {
			continue
		}
		if e.Removed = slices.ContainsFunc(last.Write, func(w Entry) bool { return w.Stem() == e.Stem() }); e.Removed {
			undone.Remove = append(undone.Remove, e)
		} else {
			undone.Write = append(undone.Write, e)
		}
		if err := put(e); err != nil {
			return undone, err
		}
	}
	return undone, m.record(Changes{})
}
