package snapshot

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/ohmo-dev/ohmo/internal/files/paths"
)

// heartbeat is how often a step notes that it still runs.
const heartbeat = time.Second

// Step is one command or edit that is under way.
type Step struct {
	store Store
	record
	// alive is held until the step ends or its process dies.
	alive *flock.Flock
	beats context.CancelFunc
	// Missed has the cause for each path whose changes cannot be undone.
	Missed map[string]error
}

// record is a step as others see it.
type record struct {
	ID, Turn string
	Roots    []string
	Began    time.Time
	// died is the last heartbeat of a step whose process has gone.
	died time.Time
}

// batch is what changed under one root between two looks, while a turn's step ran.
type batch struct {
	Since, At time.Time
	Changes   []change
	// Programs are the changes that make git run a program later.
	Programs []Program
	// Missed is a root that had no snapshot. Dropped stands for batches that the store has let go.
	Missed  string
	Dropped bool
}

// Begin takes a snapshot of files and folders, which are absolute paths with no links, and need not
// exist. Whatever changes in them until [Step.End] belongs to turn.
func (s Store) Begin(ctx context.Context, turn string, roots []string) *Step {
	step := &Step{store: s, record: record{ID: rand.Text(), Turn: turn}, Missed: map[string]error{}}
	err := s.locked(ctx, func() error {
		open := s.settle(ctx)
		for queue := withEnclosing(roots, open); len(queue) > 0; queue = queue[1:] {
			root := queue[0]
			err := s.lookFirst(ctx, root, open)
			if err == nil {
				step.Roots = append(step.Roots, root)
				continue
			}
			step.Missed[root] = err
			_ = s.addBatch(turn, batch{At: time.Now(), Missed: root}) // The caller hears of it anyway.
			if git := filepath.Join(root, ".git"); errors.Is(err, ErrTooLarge) && paths.Exists(filepath.Join(git, "config")) {
				queue = append(queue, filepath.Join(git, "hooks"), filepath.Join(git, "config"))
			}
		}
		return step.announce(ctx)
	})
	if err != nil {
		for _, root := range roots {
			step.Missed[root] = cmp.Or(step.Missed[root], err)
		}
	}
	return step
}

// withEnclosing starts each root at its first missing folder, which the step will make. It adds the
// roots of other steps that hold it, so that those are not credited with this step's changes.
func withEnclosing(roots []string, open []record) (all []string) {
	for _, root := range roots {
		for dir := filepath.Dir(root); dir != root && !paths.Exists(dir); dir = filepath.Dir(dir) {
			root = dir
		}
		all = append(all, root)
		for _, other := range open {
			for _, outer := range other.Roots {
				if paths.InAny([]string{outer}, root) {
					all = append(all, outer)
				}
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// ErrOutgrown is [ErrTooLarge] for a folder that had a snapshot until now.
var ErrOutgrown = fmt.Errorf("%w now", ErrTooLarge)

// lookFirst is look before a step. It refuses a folder past the limits before copying any of it.
func (s Store) lookFirst(ctx context.Context, root string, open []record) error {
	known := paths.Exists(s.indexPath(root))
	if !known {
		if _, err := s.Measure(ctx, root); err != nil {
			return err
		}
	}
	overLimit, _, err := s.look(ctx, root, open)
	if err == nil && overLimit {
		err = ErrTooLarge
	}
	if known && errors.Is(err, ErrTooLarge) {
		err = ErrOutgrown
	}
	if err != nil && ctx.Err() == nil && latest(open, root) == nil {
		_ = os.Remove(s.indexPath(root)) // Trimming would in the end.
	}
	return err
}

func (s Store) indexPath(root string) string { return s.path(indexesDir, fileName(root)) }

func (step *Step) announce(ctx context.Context) error {
	step.Began = time.Now()
	path := step.store.path(stepsDir, step.ID)
	if err := save(step.store, path, step.record); err != nil {
		return err
	}
	alive := flock.New(path+".lock", flock.SetPermissions(0o600))
	if err := alive.Lock(); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	step.alive = alive
	ctx, step.beats = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		for ticks := time.Tick(heartbeat); ctx.Err() == nil; {
			select {
			case now := <-ticks:
				_ = os.Chtimes(path, now, now) // Without it, less is undone after a crash.
			case <-ctx.Done():
			}
		}
	}()
	return nil
}

// End records what the step has changed, whatever its outcome. It returns the changes that make git
// run a program later.
func (step *Step) End(ctx context.Context) (programs []Program, err error) {
	if step.alive == nil {
		return nil, nil
	}
	defer step.alive.Close()
	defer step.beats()
	s := step.store
	err = s.locked(ctx, func() (err error) {
		open := s.settle(ctx)
		for _, root := range step.Roots {
			_, found, lookErr := s.look(ctx, root, open)
			programs, err = append(programs, found...), errors.Join(err, lookErr)
		}
		_ = step.alive.Close() // Windows removes no file that is open.
		s.forgetStep(step.ID)
		return errors.Join(err, s.trimIfDue())
	})
	return programs, err
}

func (s Store) forgetStep(id string) {
	// One that stays counts as having died, and is removed then.
	_ = errors.Join(os.Remove(s.path(stepsDir, id)), os.Remove(s.path(stepsDir, id+".lock")))
}

// steps returns those that have not ended, oldest first.
func (s Store) steps() (all []record) {
	entries, _ := os.ReadDir(s.path(stepsDir)) // There may be none yet.
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != "" {
			continue
		}
		path := s.path(stepsDir, entry.Name())
		r, err := load[record](path)
		info, statErr := entry.Info()
		if err != nil || statErr != nil {
			s.forgetStep(entry.Name())
			continue
		}
		alive := flock.New(path+".lock", flock.SetPermissions(0o600))
		if free, _ := alive.TryLock(); free {
			r.died = info.ModTime()
			_ = alive.Close()
		}
		all = append(all, r)
	}
	slices.SortFunc(all, func(a, b record) int { return a.Began.Compare(b.Began) })
	return all
}

// settle ends the steps whose process has died, and returns those that run.
func (s Store) settle(ctx context.Context) []record {
	all := s.steps()
	for _, r := range all {
		if r.died.IsZero() {
			continue
		}
		for _, root := range r.Roots {
			_, _, _ = s.look(context.WithoutCancel(ctx), root, all) // It records a failure for the turn.
		}
		s.forgetStep(r.ID)
	}
	return slices.DeleteFunc(all, func(r record) bool { return !r.died.IsZero() })
}

// latest returns the step that is credited with changes under root, or nil if they are the user's.
func latest(open []record, root string) *record {
	for i, r := range slices.Backward(open) {
		if slices.Contains(r.Roots, root) {
			return &open[i]
		}
	}
	return nil
}

// look brings a root's index up to date, and records the differences for the step that runs there, if any.
func (s Store) look(ctx context.Context, root string, open []record) (overLimit bool, programs []Program, err error) {
	step := latest(open, root)
	old, loadErr := load[index](s.indexPath(root))
	w := s.newScanner(ctx, old)
	err = w.scan(root)
	s.addUsage(w.added)
	if step != nil && ctx.Err() == nil {
		b := batch{At: time.Now(), Missed: root}
		if err == nil && loadErr == nil {
			b = step.batchOf(old, w.now)
			b.Programs = s.programsIn(b.Changes, w.now)
		}
		if programs = b.Programs; len(b.Changes) > 0 || b.Missed != "" {
			err = errors.Join(err, s.addBatch(step.Turn, b))
		}
	}
	switch {
	case err != nil:
	case loadErr == nil && maps.Equal(old.Nodes, w.now.Nodes):
		err = os.Chtimes(s.indexPath(root), w.now.At, w.now.At)
	default:
		err = save(s, s.indexPath(root), w.now)
	}
	return w.overLimit(), programs, err
}

func (r record) batchOf(old, now index) batch {
	b := batch{Since: r.Began, At: time.Now(), Changes: compare(old, now)}
	if old.At.After(b.Since) {
		b.Since = old.At
	}
	if r.died.IsZero() {
		return b
	}
	if end := r.died.Add(heartbeat + clockTick); end.Before(b.At) {
		b.At = end
	}
	for i, c := range b.Changes {
		// The step's process was gone by then, so this is someone else's work. No file matches the state.
		if c.After.State.Kind != folder && c.After.Stamp.Changed > b.At.UnixNano() {
			b.Changes[i].After.State.Content, b.Changes[i].After.State.Unkept = "", true
		}
	}
	return b
}

func (s Store) addBatch(turn string, b batch) error {
	return save(s, s.path(turnsDir, fileName(turn), fmt.Sprint(time.Now().UnixNano(), rand.Text()[:6])), b)
}

// batches returns those of turns, oldest first.
func (s Store) batches(turns []string) (all []batch) {
	for _, turn := range turns {
		all = append(all, batchesIn(s.path(turnsDir, fileName(turn)))...)
	}
	slices.SortStableFunc(all, func(a, b batch) int { return a.At.Compare(b.At) })
	return all
}

func batchesIn(dir string) (all []batch) {
	entries, _ := os.ReadDir(dir) // A turn that changed nothing has no folder.
	for _, entry := range entries {
		b, err := load[batch](filepath.Join(dir, entry.Name()))
		if err != nil {
			b = batch{Dropped: true}
		}
		all = append(all, b)
	}
	return all
}
