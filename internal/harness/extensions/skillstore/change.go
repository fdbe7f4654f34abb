package skillstore

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// change is one change to the store, made of moves that can be taken back.
type change struct {
	Outcome
	dir, scratch string
	moves        [][2]string
}

func (s Store) change(ctx context.Context, apply func(*change) error) (Outcome, error) {
	unlock, err := atomicfile.Lock(ctx, filepath.Join(s.Dir, pendingDir, "store"))
	if err != nil {
		return Outcome{}, err
	}
	defer unlock()
	// A crash may have left one behind. It never holds the only copy of the user's own work.
	c := &change{dir: s.Dir, scratch: filepath.Join(s.Dir, pendingDir, "scratch")}
	if err := errors.Join(os.RemoveAll(c.scratch), os.MkdirAll(filepath.Join(c.scratch, "old"), 0o700)); err != nil {
		return Outcome{}, err
	}
	defer os.RemoveAll(c.scratch)
	if err = apply(c); err == nil {
		return c.Outcome, nil
	}
	for _, move := range slices.Backward(c.moves) {
		if failure := os.Rename(move[1], move[0]); failure != nil {
			err = errors.Join(err, failure)
		}
	}
	return Outcome{}, err
}

func (c *change) written(skill Candidate) string { return filepath.Join(c.scratch, "new", skill.Name) }

func (c *change) write(skill Candidate, origin Origin) error {
	record, err := json.MarshalIndent(origin, "", "  ")
	if err != nil {
		return err
	}
	for _, f := range append(slices.Clip(skill.Files), File{Path: originFile, Data: record}) {
		if !skills.IsName(skill.Name) || !filepath.IsLocal(f.Path) {
			return lang.Errorf("%q leads out of the source.", clip.Line(f.Path, 200))
		}
		path, mode := filepath.Join(c.written(skill), filepath.FromSlash(f.Path)), os.FileMode(0o600)
		if f.Executable {
			mode = 0o700
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, f.Data, mode)); err != nil {
			return err
		}
	}
	return nil
}

func (c *change) move(from, to string) error {
	err := os.Rename(from, to)
	if err == nil {
		c.moves = append(c.moves, [2]string{from, to})
	}
	return err
}

// setAside moves away whatever is at path: for good, or to where the user can find it.
func (c *change) setAside(path string, keep bool) error {
	if !paths.Exists(path) {
		return nil
	}
	if !keep {
		return c.move(path, filepath.Join(c.scratch, "old", filepath.Base(path)))
	}
	if err := os.MkdirAll(filepath.Join(c.dir, replacedDir), 0o700); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(filepath.Join(c.dir, replacedDir), time.Now().Format(time.DateOnly)+"-")
	if err != nil {
		return err
	}
	kept := filepath.Join(dir, filepath.Base(path))
	c.Kept = append(c.Kept, kept)
	return c.move(path, kept)
}
