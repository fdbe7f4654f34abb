// Package undo is what the gateway and oh share of /undo, /redo and /trace: it has an agent's
// changes recorded in a snapshot store, and words what that store reports.
package undo

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/snapshot"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// maxOversize is how many files a prompt names in place of their folder.
const maxOversize = 3

// Files is one person's store, as one agent may use it.
type Files struct {
	Store snapshot.Store
	// Private, if set, reports the paths that the conversation's readers may not be shown.
	Private func(path string) bool

	// tools has those that can take back their own calls.
	tools func(context.Context) []tool.Tool
}

// For binds a store to an agent's rules, as they are when it is first used.
func For(store snapshot.Store, a *harness.Agent) Files {
	refuses := sync.OnceValue(func() func(string) bool { return a.Policy.Refuses(a.Dir) })
	store.Home, _ = filepath.EvalSymlinks(a.Policy.Home) // No folder holds one that is missing.
	store.Closed = func(path string) bool { return path == a.OutputDir || refuses()(path) }
	return Files{store, func(path string) bool { return a.Policy.IsPrivate(path) }, a.MoreTools}
}

// Tracker implements [harness.Tracker].
type Tracker struct {
	Files
	// Turn names the turn that changes belong to. A subagent's belong to the turn that started it.
	Turn func(context.Context) (string, error)
	// Tell shows Markdown to the user, also from a subagent or a turn that has been stopped.
	Tell func(ctx context.Context, text string)

	warning sync.Once
}

// Begin implements [harness.Tracker].
func (t *Tracker) Begin(ctx context.Context, paths []string) (end func()) {
	l, lasting := lang.From(ctx), context.WithoutCancel(ctx)
	warn := func(err error) {
		t.warning.Do(func() {
			t.Tell(lasting, l.T("⚠️ A snapshot failed, so /undo will miss some of this turn's changes: %s", md.Code(t.cause(err))))
		})
	}
	turn, err := t.Turn(lasting)
	if err != nil {
		warn(err)
		return func() {}
	}
	step := t.Store.Begin(ctx, turn, paths)
	for _, path := range slices.Sorted(maps.Keys(step.Missed)) {
		switch err := step.Missed[path]; {
		case ctx.Err() != nil:
		case errors.Is(err, snapshot.ErrOutgrown) && !t.private(path):
			t.warning.Do(func() {
				t.Tell(lasting, l.T("⚠️ /undo cannot take back what commands change in %s, which is too large.", md.Code(path)))
			})
		case !errors.Is(err, snapshot.ErrTooLarge): // The prompt has named such a folder, and /undo will.
			warn(err)
		}
	}
	return func() {
		programs, err := step.End(lasting)
		if err != nil {
			warn(err)
		}
		if len(programs) > 0 {
			t.Tell(lasting, t.warnOfPrograms(l, programs))
		}
	}
}

// Beyond implements [harness.Tracker].
func (t *Tracker) Beyond(ctx context.Context, folders []string) (beyond []string) {
	for _, folder := range folders {
		if oversize, err := t.Store.Measure(ctx, folder); err != nil || len(oversize) > maxOversize || slices.ContainsFunc(oversize, t.private) {
			beyond = append(beyond, folder)
		} else {
			beyond = append(beyond, oversize...)
		}
	}
	return beyond
}
