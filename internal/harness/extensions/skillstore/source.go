package skillstore

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/internal/files/zipfile"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/source"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// entry is something in a source other than a folder. Its name has slashes.
type entry struct {
	name string
	mode fs.FileMode
	size int64
}

// tree is a source's files. It is walked once for their names and sizes, and again for the content of those that are wanted.
type tree struct {
	// name is that of a skill at its top.
	name string
	// isArchive has any link refuse the whole, and not only the skill that it is in.
	isArchive bool
	walk      func(visit visitor) error
}

// visitor may call open only before it returns.
type visitor func(e entry, open func() (io.ReadCloser, error)) error

// isClutter reports whether a name is one that git, Python or a file manager leaves, or is this package's own.
func isClutter(name string) bool {
	return slices.Contains([]string{".git", "__MACOSX", ".DS_Store", "__pycache__", originFile, replacedDir, pendingDir}, name) || strings.HasPrefix(name, "._")
}

// list checks all that can be known without reading a file.
func (t tree) list() (entries []entry, err error) {
	var total int64
	count := 0
	err = t.walk(func(e entry, _ func() (io.ReadCloser, error)) error {
		count++
		total += min(max(e.size, 0), maxArchiveBytes+1)
		switch {
		case count > maxSourceFiles:
			return lang.Errorf("It has over %s files. Name a smaller folder or archive.", lang.Count(maxSourceFiles))
		case t.isArchive && (total > maxArchiveBytes || e.size < 0):
			return lang.Errorf("It unpacks to over %d MB.", maxArchiveBytes>>20)
		case !filepath.IsLocal(e.name) || strings.HasPrefix(e.name, "/"):
			return lang.Errorf("%q leads out of the source.", clip.Line(e.name, 200))
		case e.mode.IsDir() || slices.ContainsFunc(strings.Split(e.name, "/"), isClutter):
			return nil
		case t.isArchive && e.fault() != nil:
			return e.fault()
		}
		entries = append(entries, e)
		return nil
	})
	return entries, err
}

// fault says why no skill may have an entry.
func (e entry) fault() error {
	switch {
	case !e.mode.IsRegular():
		return lang.Errorf("%q is a link or a special file, which a skill may not have.", clip.Line(e.name, 200))
	case !utf8.ValidString(e.name) || strings.ContainsFunc(e.name, unicode.IsControl) || len(e.name) > maxPathBytes:
		return lang.Errorf("The name %q is too long, or is not plain UTF-8 text.", clip.Line(e.name, 200))
	}
	return nil
}

// archived cleans a name from an archive. Some programs on Windows write backslashes.
func archived(name string) string {
	name = strings.ReplaceAll(name, `\`, "/")
	if slices.Contains(strings.Split(name, "/"), "..") || len(name) > 1 && name[1] == ':' {
		return "/" + name // Even one that comes back in is refused, as is a drive's.
	}
	return path.Clean(name)
}

// openLocal returns a folder, an archive or one Markdown file as a tree, which needs the file to stay open.
func openLocal(file *os.File, resolve func(string) (string, error)) (tree, error) {
	info, err := file.Stat()
	if err != nil {
		return tree{}, err
	}
	if info.IsDir() {
		return tree{name: info.Name(), walk: func(visit visitor) error { return walkFolder(file.Name(), resolve, visit) }}, nil
	}
	start := make([]byte, 512)
	_, _ = file.ReadAt(start, 0) // A shorter file matches nothing.
	whole := func() io.Reader { return io.NewSectionReader(file, 0, info.Size()) }
	t := tree{name: strings.TrimSuffix(source.Stem(file.Name()), ".tar"), isArchive: true}
	switch {
	case info.Size() > maxArchiveBytes:
		return t, lang.Errorf("It unpacks to over %d MB.", maxArchiveBytes>>20)
	case bytes.HasPrefix(start, []byte("PK")):
		t.walk = func(visit visitor) error { return walkZip(file, info.Size(), visit) }
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		t.walk = func(visit visitor) error {
			unpacked, err := gzip.NewReader(whole())
			if err != nil {
				return damaged(err)
			}
			return walkTar(unpacked, visit)
		}
	case bytes.HasPrefix(start[257:], []byte("ustar")):
		t.walk = func(visit visitor) error { return walkTar(whole(), visit) }
	case strings.EqualFold(filepath.Ext(file.Name()), ".md"):
		if strings.EqualFold(info.Name(), skills.FileName) {
			t.name = filepath.Base(filepath.Dir(file.Name()))
		}
		t.walk = func(visit visitor) error {
			return visit(entry{name: skills.FileName, size: info.Size()}, func() (io.ReadCloser, error) { return io.NopCloser(whole()), nil })
		}
	default:
		return t, lang.Errorf("%s is not a folder, a zip or tar.gz archive, or a Markdown file.", file.Name())
	}
	return t, nil
}

func damaged(err error) error { return lang.Errorf("The archive is damaged: %v", err) }

func walkFolder(dir string, resolve func(string) (string, error), visit visitor) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && name != "." && isClutter(d.Name()):
			return fs.SkipDir
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		return visit(entry{name, info.Mode(), info.Size()}, func() (io.ReadCloser, error) {
			if _, err := resolve(filepath.Join(dir, name)); err != nil {
				return nil, err
			}
			return root.Open(name)
		})
	})
}

func walkZip(file io.ReaderAt, size int64, visit visitor) error {
	archive, err := zipfile.Open(file, size, maxListBytes)
	if errors.Is(err, zipfile.ErrLongList) {
		return lang.Errorf("Its list of files is over %d MB. Name a smaller folder or archive.", maxListBytes>>20)
	} else if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // The visitor names the path.
		return damaged(err)
	}
	for _, f := range archive.File {
		e := entry{archived(f.Name), f.Mode(), int64(f.UncompressedSize64)}
		if strings.HasSuffix(f.Name, `\`) {
			e.mode = fs.ModeDir
		}
		if f.Flags&1 != 0 {
			return lang.Errorf("The archive has a password. Unpack it, and name the folder.")
		}
		if err := visit(e, f.Open); err != nil {
			return err
		}
	}
	return nil
}

func walkTar(stream io.Reader, visit visitor) error {
	// The limit also covers the headers, which the sizes of the files leave out.
	limited := io.LimitReader(stream, 2*maxArchiveBytes)
	for archive := tar.NewReader(limited); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			if _, err = io.Copy(io.Discard, limited); err == nil { // The checksum comes last.
				return nil
			}
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) { // The visitor names the path.
			return damaged(err)
		}
		e := entry{archived(header.Name), header.FileInfo().Mode(), header.Size}
		switch header.Typeflag {
		case tar.TypeXGlobalHeader:
			e.name, e.mode = ".", fs.ModeDir
		case tar.TypeLink:
			e.mode = fs.ModeSymlink
		}
		if err := visit(e, func() (io.ReadCloser, error) { return io.NopCloser(archive), nil }); err != nil {
			return err
		}
	}
}
