package builtin

import (
	"bytes"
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
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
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
	// wide is set for a file in UTF-16, of which text is the translation.
	wide encoding.Encoding
}

func takeSnapshot(env tool.Env, written string) (snapshot, error) {
	if written == "" {
		return snapshot{}, emptyField("path")
	}
	path, err := env.Resolve(written)
	if err != nil {
		return snapshot{}, err
	}
	s := snapshot{written: written, path: path}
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
	s.exists, s.text = true, string(data)
	if s.wide = textfile.UTF16(data); s.wide != nil {
		s.text, _ = s.wide.NewDecoder().String(s.text) // Damage is found below.
	}
	switch {
	case err != nil:
		return err
	case len(data) > maxChangeBytes:
		return errTooLarge
	case strings.ContainsRune(s.text, 0):
		return errBinary
	case s.wide != nil && !bytes.Equal(s.encode(s.text), data):
		return errors.New("it is damaged UTF-16, which could not be written back as it is")
	case info.Mode()&0o222 == 0:
		// Replacing a file by renaming would succeed whatever its mode.
		return errors.New("it is read-only")
	}
	return nil
}

// encode returns text in the file's encoding.
func (s snapshot) encode(text string) []byte {
	if s.wide == nil {
		return []byte(text)
	}
	data, _ := s.wide.NewEncoder().Bytes([]byte(text)) // UTF-16 has every character.
	return data
}

func (s snapshot) hash() string {
	if !s.exists {
		return "absent"
	}
	return fmt.Sprintf("%x", sha256.Sum256(s.encode(s.text)))
}

func (s snapshot) diff(text string) string {
	from := s.path
	if !s.exists {
		from = "/dev/null"
	}
	if !s.exists && text == "" {
		return clip.Valid(fmt.Sprintf("--- %s\n+++ %s\n", from, s.path))
	}
	return clip.Valid(unifiedDiff(from, s.path, s.text, text))
}

// refuseMixing fails if added would put UTF-8 into a file in another encoding.
func (s snapshot) refuseMixing(added string) error {
	if utf8.ValidString(s.text) || isASCII(added) {
		return nil
	}
	return failure("change", s.written, errors.New("it is not in UTF-8 or UTF-16, so only ASCII text can be added; convert it first, as with iconv"))
}

// change returns the action that gives the file new text, and then reports done.
func (s snapshot) change(env tool.Env, summary, text, done string) (tool.Action, error) {
	if len(text) > maxChangeBytes {
		return tool.Action{}, failure("change", s.written, errTooLarge)
	}
	if strings.ContainsRune(text, 0) {
		return tool.Action{}, failure("change", s.written, errors.New("text cannot contain a NUL character"))
	}
	if s.wide != nil {
		text = byteOrderMark + strings.TrimPrefix(text, byteOrderMark)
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

// replacing is held from checking a file to writing it, so that two conversations cannot both find
// it unchanged.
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
		err = atomicfile.SaveResolved(s.path, now.encode(text), 0o666)
	}
	if err != nil {
		return failure("write", s.written, err)
	}
	return nil
}

func (s snapshot) name() string { return clip.Line(filepath.Base(s.path), summaryLength) }
