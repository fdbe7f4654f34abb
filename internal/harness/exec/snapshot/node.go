package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

type kind uint8

const (
	absent kind = iota
	file
	folder
	link
)

// state is all about a path that undo compares.
type state struct {
	Kind kind
	Mode fs.FileMode
	// Content is a file's hash or a link's target. If Unkept is set, the store has nothing of what
	// the file or folder holds, and Content is made of its size and time.
	Content string
	Unkept  bool
}

// stamp is what the file system tells of a path without its being read.
type stamp struct {
	Size, Modified, Changed int64
	Inode                   uint64
	User, Group             int
}

// node is a path as it was seen.
type node struct {
	State state
	Stamp stamp
	// Fresh marks a file so new that a further change might get the same stamp.
	Fresh bool
}

// nodeOf leaves the content empty. Sockets, pipes and devices count as absent.
func nodeOf(info fs.FileInfo) node {
	n := node{Stamp: stampOf(info)}
	switch mode := info.Mode(); {
	case mode.IsRegular():
		n.State = state{Kind: file, Mode: mode.Perm()}
	case mode.IsDir():
		n.State = state{Kind: folder, Mode: mode & (fs.ModePerm | fs.ModeSetgid | fs.ModeSticky)}
	case mode&fs.ModeSymlink != 0:
		n.State = state{Kind: link}
	}
	return n
}

func (n node) unkept() node {
	n.State.Content, n.State.Unkept = fmt.Sprint(n.Stamp.Size, ":", n.Stamp.Modified), true
	return n
}

func (n node) hasObject() bool { return n.State.Kind == file && !n.State.Unkept }

// errReplaced means that a path leads through a link, or was swapped while it was being opened.
var errReplaced = errors.New("it leads through a link, or has just been replaced")

// openFolder opens an absolute path that has no link in it. All reading and writing is relative
// to such a handle, so that a running command cannot redirect it by making a link.
func openFolder(path string) (*os.Root, error) {
	switch resolved, err := filepath.EvalSymlinks(path); {
	case err != nil:
		return nil, err
	case resolved != path:
		return nil, errReplaced
	}
	seen, err := os.Lstat(path)
	if err != nil || !seen.IsDir() {
		return nil, errors.Join(err, errReplaced)
	}
	dir, err := os.OpenRoot(path)
	return sameFolder(dir, err, seen)
}

func sameFolder(dir *os.Root, err error, seen fs.FileInfo) (*os.Root, error) {
	if err != nil {
		return nil, err
	}
	if opened, err := dir.Stat("."); err != nil || !os.SameFile(opened, seen) {
		return nil, errors.Join(errReplaced, dir.Close())
	}
	return dir, nil
}

// openFile opens the very file that was seen, and does not wait if a pipe has taken its place.
func openFile(dir *os.Root, name string, seen fs.FileInfo) (*os.File, error) {
	f, err := dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if opened, err := f.Stat(); err != nil || !os.SameFile(opened, seen) {
		return nil, errors.Join(errReplaced, f.Close())
	}
	return f, nil
}

func namesIn(dir *os.Root) ([]string, error) {
	f, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(-1)
}
