// Package snapshot records what commands and edits change in a folder, and takes it back.
//
// A store holds each content once, under its hash. For each folder it keeps one index: the
// folder as it was last seen, which also spares reading unchanged files again. For each turn it
// keeps only the differences between one look and the next.
package snapshot

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// DefaultMaxBytes is the usual cap on a store.
const DefaultMaxBytes = 4 << 30

// The folders of a store.
const (
	objectsDir = "objects"
	indexesDir = "indexes"
	turnsDir   = "turns"
	stepsDir   = "steps"
	tempDir    = "temp"
)

// Store is one person's snapshots. Several processes may use it at once.
type Store struct {
	Dir string
	// MaxBytes caps the store. A folder may take a quarter of it, and a file a sixteenth.
	MaxBytes int64
	// MaxAge is how long a turn can be undone. Zero means until the store is full.
	MaxAge time.Duration
	// Home, and any folder above it, counts as too large: every program changes something there.
	Home string
	// Closed reports the paths that are neither read nor restored. It may be nil.
	Closed func(path string) bool
}

func (s Store) maxFolderBytes() int64 { return s.MaxBytes / 4 }
func (s Store) maxFileBytes() int64   { return s.MaxBytes / 16 }

func (s Store) closed(path string) bool { return path == s.Dir || s.Closed != nil && s.Closed(path) }

func (s Store) path(names ...string) string { return filepath.Join(s.Dir, filepath.Join(names...)) }

func (s Store) objectPath(hash string) string { return s.path(objectsDir, hash[:2], hash[2:]) }

// fileName turns any text into the name of a file.
func fileName(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// locked runs use while nobody else changes the store.
func (s Store) locked(ctx context.Context, use func() error) error {
	if err := os.MkdirAll(s.path(tempDir), 0o700); err != nil {
		return err
	}
	lock := flock.New(s.path("lock"), flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	return use()
}

// writeFile has fill write a file and name it. It does not wait for the disk, which would take
// minutes for a large folder: content is checked against its hash when it is restored.
func (s Store) writeFile(fill func(io.Writer) (path string, err error)) error {
	temp, err := os.CreateTemp(s.path(tempDir), "")
	if err != nil {
		return err
	}
	path, err := fill(temp)
	if err = errors.Join(err, temp.Close()); err == nil {
		if err = os.Rename(temp.Name(), path); errors.Is(err, fs.ErrNotExist) {
			err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.Rename(temp.Name(), path))
		}
	}
	if err != nil {
		_ = os.Remove(temp.Name()) // The next trim removes it otherwise.
	}
	return err
}

// save uses gob, since JSON would garble file names that are not UTF-8.
func save[T any](s Store, path string, value T) error {
	return s.writeFile(func(w io.Writer) (string, error) { return path, gob.NewEncoder(w).Encode(value) })
}

func load[T any](path string) (value T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return value, err
	}
	defer file.Close()
	err = gob.NewDecoder(bufio.NewReader(file)).Decode(&value)
	return value, err
}

// keep stores a file's content, and returns its hash and the bytes that this added.
func (s Store) keep(file *os.File, buffer []byte) (hash string, added int64, err error) {
	hash, size, err := copyAndHash(io.Discard, io.LimitReader(file, s.maxFileBytes()), buffer)
	if err != nil || s.holds(hash, size) {
		return hash, 0, err
	}
	// The file may have changed meanwhile, so the copy is named for what it really holds.
	err = s.writeFile(func(w io.Writer) (_ string, err error) {
		hash, added, err = copyAndHash(w, io.NewSectionReader(file, 0, size), buffer)
		return s.objectPath(hash), err
	})
	return hash, added, err
}

func (s Store) holds(hash string, size int64) bool {
	info, err := os.Lstat(s.objectPath(hash))
	return err == nil && info.Size() == size
}

func copyAndHash(to io.Writer, from io.Reader, buffer []byte) (hash string, size int64, err error) {
	sum := sha256.New()
	size, err = io.CopyBuffer(io.MultiWriter(sum, to), from, buffer)
	return hex.EncodeToString(sum.Sum(nil)), size, err
}

// content returns the start of a file that is kept, or "".
func (s Store) content(n node, limit int64) string {
	if !n.hasObject() {
		return ""
	}
	f, err := os.Open(s.objectPath(n.State.Content))
	if err != nil {
		return ""
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, limit)) // What could be read is all there is to go by.
	return string(start)
}
