// Package source reads the files that extend an agent. It notes what it skipped
// and why, and can tell cheaply whether anything that it looked at has changed.
package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/files/frontmatter"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
)

const (
	maxFileBytes = 1 << 20
	maxEntries   = 1_000
	maxLooks     = 10_000
	maxDepth     = 4
	maxProblems  = 100
)

// Reader is one pass over some files. Once the pass is over, Changed is safe for
// concurrent use.
type Reader struct {
	// Resolve, if set, must let a file through before it is read.
	Resolve func(path string) (string, error)
	// Quiet leaves what Resolve refuses out of Problems: even its name is private.
	Quiet bool
	// Problems has a line for each thing skipped, which starts with its file.
	Problems []string
	// Opened lists where the files that were read really are.
	Opened []string

	watch
}

// Skip notes a problem with a file.
func (r *Reader) Skip(path, format string, args ...any) {
	problem := fmt.Sprintf(format, args...)
	if !strings.HasPrefix(problem, path) {
		problem = path + ": " + problem
	}
	if len(r.Problems) < maxProblems && !slices.Contains(r.Problems, problem) {
		r.Problems = append(r.Problems, problem)
	}
}

// Exists reports whether there is anything at path.
func (r *Reader) Exists(path string) bool { return r.look(path, presence) != nil }

// Watch has a change to what a folder lists count as a change, without reading it.
func (r *Reader) Watch(dir string) { r.look(dir, listing) }

// IsDir reports whether path leads to a folder.
func (r *Reader) IsDir(path string) bool {
	info := r.look(path, presence)
	return info != nil && info.IsDir()
}

func (r *Reader) open(path string) (target string, ok bool) {
	if r.Resolve == nil {
		return path, true
	}
	target, err := r.Resolve(path)
	if err != nil && !r.Quiet {
		r.Skip(path, "%v", err)
	}
	return target, err == nil
}

// List returns the paths in a folder, in order and without the hidden ones.
func (r *Reader) List(dir string) (paths []string) {
	if info := r.look(dir, listing); info == nil || !info.IsDir() {
		return nil
	}
	if _, ok := r.open(dir); !ok {
		return nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		r.Skip(dir, "%v", cause(err))
	}
	if len(entries) > maxEntries || len(r.stamps) > maxLooks {
		r.Skip(dir, "there are too many files, so not all are read")
		entries = entries[:max(0, min(len(entries), maxEntries, maxLooks-len(r.stamps)))]
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// IsMarkdown goes by a file's name. A README describes its folder, and is no part of it.
func IsMarkdown(path string) bool {
	return strings.EqualFold(filepath.Ext(path), ".md") && !strings.EqualFold(filepath.Base(path), "README.md")
}

// Named is a Markdown file, with its path below some folder as a name: "git:push".
type Named struct{ Name, Path string }

// Tree returns the Markdown files under path, which may itself be one.
func (r *Reader) Tree(path string) []Named {
	if IsMarkdown(path) {
		return []Named{{Stem(path), path}}
	}
	return r.tree(path, "", maxDepth)
}

func (r *Reader) tree(dir, prefix string, depth int) (files []Named) {
	for _, path := range r.List(dir) {
		if IsMarkdown(path) {
			files = append(files, Named{prefix + Stem(path), path})
		} else if depth > 0 && r.IsDir(path) {
			files = append(files, r.tree(path, prefix+filepath.Base(path)+":", depth-1)...)
		}
	}
	return files
}

// Stem is a file's name without its extension.
func Stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// Text returns a file's text. It reports false if the file is missing or skipped.
func (r *Reader) Text(path string) (string, bool) {
	info := r.look(path, content)
	if info == nil {
		return "", false
	}
	target, ok := r.open(path)
	if !ok {
		return "", false
	}
	text, err := ReadText(target)
	if err != nil {
		r.Skip(path, "%v", err)
		return "", false
	}
	r.Opened = append(r.Opened, target)
	return text, true
}

// ReadText reads a small, regular file of text.
func ReadText(path string) (string, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return "", cause(err)
	case !info.Mode().IsRegular():
		return "", errors.New("this is not a regular file")
	case info.Size() > maxFileBytes:
		return "", errors.New("the file is over 1 MB")
	}
	text, err := textfile.Read(path)
	return text.Content, cause(err)
}

func cause(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// JSON returns a file's object as standard JSON, or nil if it is missing or skipped.
func (r *Reader) JSON(path string) json.RawMessage {
	text, ok := r.Text(path)
	if !ok {
		return nil
	}
	file, err := jsonfile.Parse(path, text)
	if err != nil {
		r.Skip(path, "%v", err)
		return nil
	}
	return file.JSON()
}

// OneOrMany returns the elements of a JSON list, or else the one value.
func OneOrMany(raw json.RawMessage) (values []json.RawMessage) {
	if len(raw) > 0 && json.Unmarshal(raw, &values) != nil {
		return []json.RawMessage{raw}
	}
	return values
}

// Document reads a file. It reports false if that is missing or skipped.
func (r *Reader) Document(path string) (frontmatter.Document, bool) {
	text, ok := r.Text(path)
	if !ok {
		return frontmatter.Document{}, false
	}
	d, err := frontmatter.Parse(text)
	if err != nil {
		r.Skip(path, "%v", err)
	}
	return d, err == nil
}
