package builtin

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/clip"
)

// maxChangeBytes bounds a file that is changed, because it is held and compared whole.
const maxChangeBytes = 10 << 20

var errTooLarge = fmt.Errorf("the file tools change files of up to %d MB", maxChangeBytes>>20)

// snapshot is a file as it was when a change to it was prepared.
type snapshot struct {
	// written is the path as the model gave it, and path is where that leads.
	written, path string
	exists        bool
	text          string
	mode          fs.FileMode
}

func takeSnapshot(env tool.Env, written string) (snapshot, error) {
	if written == "" {
		return snapshot{}, emptyField("path")
	}
	path, err := env.Resolve(written)
	if err != nil {
		return snapshot{}, err
	}
	s := snapshot{written: written, path: path, mode: 0o644}
	if err := s.load(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return snapshot{}, failure("change", written, err)
	}
	return s, nil
}

func (s *snapshot) load() error {
	file, err := openRegular(s.path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	data, err := io.ReadAll(io.LimitReader(file, maxChangeBytes+1))
	s.exists, s.text, s.mode = true, string(data), info.Mode().Perm()
	switch {
	case err != nil:
		return err
	case len(data) > maxChangeBytes:
		return errTooLarge
	case strings.ContainsRune(s.text, 0):
		return errBinary
	case s.mode&0o222 == 0:
		// Replacing a file by renaming would succeed whatever its mode.
		return errors.New("it is read-only")
	}
	return nil
}

func (s snapshot) hash() string {
	if !s.exists {
		return "absent"
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(s.text)))
}

func (s snapshot) diff(text string) string {
	from := s.path
	if !s.exists {
		from = "/dev/null"
	}
	if !s.exists && text == "" {
		return clip.Valid(fmt.Sprintf("--- %s\n+++ %s\n", from, s.path))
	}
	return clip.Valid(udiff.Unified(from, s.path, s.text, text))
}

// change returns the action that gives the file new text, and then reports done.
func (s snapshot) change(env tool.Env, summary, text, done string) (tool.Action, error) {
	if len(text) > maxChangeBytes {
		return tool.Action{}, failure("change", s.written, errTooLarge)
	}
	if strings.ContainsRune(text, 0) {
		return tool.Action{}, failure("change", s.written, errors.New("text cannot contain a NUL character"))
	}
	if s.exists && text == s.text {
		return tool.Action{Summary: summary, ReadOnly: true, Run: func(context.Context) (string, error) {
			return s.written + " already has this content.", nil
		}}, nil
	}
	return tool.Action{
		Summary: summary, Path: s.path, Diff: s.diff(text), Hash: s.hash(),
		Run: func(ctx context.Context) (string, error) {
			if err := ctx.Err(); err != nil {
				return "", err
			}
			if err := s.replace(env, text); err != nil {
				return "", err
			}
			return done, nil
		},
	}, nil
}

// replacing keeps two conversations from both finding one file unchanged.
var replacing sync.Mutex

func (s snapshot) replace(env tool.Env, text string) error {
	replacing.Lock()
	defer replacing.Unlock()
	now, err := takeSnapshot(env, s.written)
	if err != nil {
		return err
	}
	if now.path != s.path || now.exists != s.exists || now.text != s.text {
		return fmt.Errorf("%s has changed since this call was prepared, so nothing was written; read it again", s.written)
	}
	err = os.MkdirAll(filepath.Dir(s.path), 0o777)
	if err == nil {
		err = atomicfile.Write(s.path, []byte(text), now.mode)
	}
	if err != nil {
		return failure("write", s.written, err)
	}
	return nil
}

func (s snapshot) name() string { return clip.Line(filepath.Base(s.path), summaryLength) }
