// Package backup writes and reads a backup: a zip archive with a manifest, the
// database as a SQLite file whichever kind it came from, the workspace's files and the settings.
package backup

import (
	"archive/zip"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/version"
)

const (
	format       = 1
	manifestName = "backup.json"
	databaseName = "ohmo.db"
	// These start the names of a folder and a file that are being written.
	scratchPrefix = ".scratch-"
	partialPrefix = ".ohmo-backup-"
)

// Manifest describes a backup. Its JSON form is stored, and stays readable.
type Manifest struct {
	Format  int       `json:"format"`
	Version string    `json:"version"`
	Taken   time.Time `json:"taken"`
	Folders
	// RealFolders are the same with their links resolved, and Host is the machine's name.
	RealFolders Folders `json:"real_folders,omitzero"`
	Host        string  `json:"host,omitempty"`
	// Activity, in a daily backup, tells whether the database has been used since.
	Activity string `json:"activity,omitempty"`
	Files    int    `json:"files"`
	// SHA256 covers the name, mode and content of every other member, in their order.
	SHA256 string `json:"sha256"`
}

// Folder is where backups go unless they are told otherwise, and where they are made and unpacked.
func Folder(w config.Workspace) string { return filepath.Join(w.Dir, "backups") }

// Options says what to back up.
type Options struct {
	Workspace config.Workspace
	Database  store.Options
	// Skip names files and folders at the top of the workspace to leave out.
	Skip     []string
	Progress store.Progress

	// small leaves out the folders that hold people's files and tools' output.
	small    bool
	activity string
}

// Write makes a backup in a new file, which appears only once it is whole.
func Write(ctx context.Context, path string, opts Options) (m Manifest, err error) {
	if _, err := os.Lstat(path); err == nil {
		return m, fmt.Errorf("%s exists; name a new file", path)
	}
	if m, err = newManifest(opts); err != nil {
		return m, err
	}
	scratch, err := scratchFolder(opts.Workspace)
	if err != nil {
		return m, err
	}
	defer os.RemoveAll(scratch)
	// The database comes first, so that the files it names are there.
	if err := store.Snapshot(ctx, opts.Database, filepath.Join(scratch, databaseName), opts.Progress); err != nil {
		return m, err
	}
	file, err := os.CreateTemp(filepath.Dir(path), partialPrefix)
	if err != nil {
		return m, err
	}
	defer os.Remove(file.Name())
	w := &writer{archive: zip.NewWriter(file), sum: sha256.New()}
	if w.self, err = file.Stat(); err == nil {
		err = w.add(databaseName, filepath.Join(scratch, databaseName))
	}
	for _, p := range opts.parts(m.Folders) {
		if err == nil {
			err = w.addPart(ctx, p)
		}
	}
	m.Files = w.files
	if m.SHA256 = hex.EncodeToString(w.sum.Sum(nil)); err == nil {
		err = w.finish(m)
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return m, err
	}
	return m, os.Rename(file.Name(), path)
}

func newManifest(opts Options) (Manifest, error) {
	folders, err := foldersOf(opts.Workspace)
	if folders.Attachments == filepath.Join(folders.Workspace, "attachments") {
		folders.Attachments = ""
	}
	host, _ := os.Hostname() // Without a name, it counts as another machine.
	return Manifest{
		Format: format, Version: version.Number, Taken: opts.Database.Now().UTC().Truncate(time.Second),
		Folders: folders, RealFolders: folders.withoutLinks(), Host: host, Activity: opts.activity,
	}, err
}

func scratchFolder(w config.Workspace) (string, error) {
	if err := os.MkdirAll(Folder(w), 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(Folder(w), scratchPrefix)
}

type writer struct {
	archive *zip.Writer
	sum     hash.Hash
	// self is the archive's own file, which may lie in a folder that it takes.
	self  os.FileInfo
	files int
}

// addPart lets files go while the gateway works.
func (w *writer) addPart(ctx context.Context, p part) error {
	top, err := filepath.EvalSymlinks(p.dir)
	if err == nil {
		err = w.add(strings.TrimSuffix(p.prefix, "/"), top)
	}
	if err != nil {
		return paths.IgnoreMissing(err)
	}
	// An fs.FS would refuse the names that are not UTF-8.
	return filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		name, relErr := filepath.Rel(top, path)
		if err = cmp.Or(ctx.Err(), err, relErr); err != nil || name == "." {
			return paths.IgnoreMissing(err)
		}
		if name = filepath.ToSlash(name); !p.takes(name, entry.IsDir()) {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		info, err := entry.Info()
		if err != nil || os.SameFile(info, w.self) || entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
			return paths.IgnoreMissing(err)
		}
		if name == entry.Name() {
			path = linkedFile(path)
		}
		if err = w.add(p.prefix+name, path); err == nil && !entry.IsDir() {
			w.files++
		}
		return paths.IgnoreMissing(err)
	})
}

// linkedFile follows a link to a plain file, since the configuration and the
// persona are often kept with other dotfiles. Any other path stays as it is.
func linkedFile(path string) string {
	target, _ := filepath.EvalSymlinks(path)
	if info, err := os.Stat(target); err == nil && info.Mode().IsRegular() {
		return target
	}
	return path
}

// add stores a file, a folder, or a link as a link.
func (w *writer) add(name, path string) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	header := &zip.FileHeader{Name: name, Modified: info.ModTime(), Method: zip.Deflate}
	header.SetMode(info.Mode() & (fs.ModeType | fs.ModePerm))
	var content io.Reader = strings.NewReader("")
	switch {
	case info.IsDir():
		header.Name += "/"
	case info.Mode().IsRegular():
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		content = file
	default:
		target, err := os.Readlink(path)
		if err != nil {
			return err
		}
		content = strings.NewReader(target)
	}
	member, err := w.archive.CreateHeader(header)
	if err != nil {
		return err
	}
	return addToSum(w.sum, header, io.TeeReader(content, member))
}

func addToSum(sum hash.Hash, header *zip.FileHeader, content io.Reader) error {
	size, err := io.Copy(sum, content)
	fmt.Fprintf(sum, "%q %o %d\n", header.Name, header.Mode(), size)
	return err
}

func (w *writer) finish(m Manifest) error {
	member, err := w.archive.Create(manifestName)
	if err == nil {
		err = json.NewEncoder(member).Encode(m)
	}
	return cmp.Or(err, w.archive.Close())
}
