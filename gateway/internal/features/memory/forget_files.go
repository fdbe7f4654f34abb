package memory

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/localchat/chatlines"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/memory/search"
)

// SavedFile is an attachment, or a tool's saved output. Its JSON form is stored.
type SavedFile struct {
	// Name is its path within Dir. No link leads out of Dir, since members can make links.
	Dir  string `json:"dir"`
	Name string `json:"name"`
	// Matches means that its name or one of its lines has the words.
	Matches  bool `json:"-"`
	isOutput bool
	// isCopy marks the console's copy of another file that goes.
	isCopy bool
}

func (f SavedFile) path() string { return filepath.Join(f.Dir, f.Name) }

func (f SavedFile) remove() error {
	root, err := os.OpenRoot(f.Dir)
	if err == nil {
		err = errors.Join(root.Remove(f.Name), root.Close())
	}
	return paths.IgnoreMissing(err)
}

// hasContentOf is false if either file cannot be read.
func (f SavedFile) hasContentOf(other SavedFile) bool {
	a, errA := os.Lstat(f.path())
	b, errB := os.Lstat(other.path())
	if errA != nil || errB != nil || a.Size() != b.Size() {
		return false
	}
	sum := f.digest()
	return sum != nil && bytes.Equal(sum, other.digest())
}

func (f SavedFile) digest() []byte {
	file, err := os.OpenInRoot(f.Dir, f.Name)
	if err != nil {
		return nil
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return nil
	}
	return sum.Sum(nil)
}

// FileSearch looks for words in a holder's saved files. It needs no transaction, since it may take long.
type FileSearch struct {
	phrases search.Phrases
	folders []savedFolder
}

// savedFolder is the folder name within dir.
type savedFolder struct {
	dir, name string
	isOutput  bool
	// hasOthers means that other chats' files are there too, so that only a turn can lead to one.
	hasOthers bool
}

// FileSearch prepares the search for what [Memory.FindErasure] is given.
func (m Memory) FileSearch(what string) (s FileSearch, err error) {
	if s.phrases, err = m.phrase(what); err != nil {
		return s, err
	}
	holders, _, err := m.holders()
	ids, idsErr := m.conversationsOf(holders)
	top := m.Workspace.Dir
	for _, id := range ids {
		name := strconv.FormatInt(id, 10)
		if m.private() {
			s.folders = append(s.folders, savedFolder{dir: filepath.Join(m.Workspace.OfPersona(m.persona()).Dir, "artifacts", name), isOutput: true})
			continue
		}
		c, err := m.Tx.Conversation(id)
		if err != nil {
			return s, err
		}
		s.folders = append(s.folders, savedFolder{dir: filepath.Join(top, "groups", "artifacts", name), isOutput: true},
			savedFolder{dir: filepath.Join(top, "groups", "attachments", name)})
		if members := (savedFolder{dir: m.Workspace.Member(c.Actor).Dir, name: filepath.Join("work", "attachments"), hasOthers: true}); !slices.Contains(s.folders, members) {
			s.folders = append(s.folders, members)
		}
	}
	if m.private() {
		for _, holder := range holders {
			s.folders = append(s.folders, savedFolder{dir: m.Workspace.Member(holder).Dir, name: "attachments"})
		}
		if m.Person.Owner {
			s.folders = append(s.folders, savedFolder{dir: m.Workspace.AttachmentsOf(m.persona())}, savedFolder{dir: m.localChatFiles()})
		}
	} else {
		s.folders = append(s.folders, savedFolder{dir: m.Workspace.GroupAttachments(m.Holder)})
	}
	return s, cmp.Or(err, idsErr)
}

// Run returns every file, with whether it matches.
func (s FileSearch) Run(ctx context.Context) (files []SavedFile, err error) {
	for _, folder := range s.folders {
		root, err := os.OpenRoot(folder.dir)
		if err != nil {
			continue // Most conversations have no files.
		}
		// An fs.FS would refuse the names that are not UTF-8. With the separator, dir itself may be a link.
		err = filepath.WalkDir(folder.dir+string(filepath.Separator)+folder.name, func(path string, entry fs.DirEntry, err error) error {
			if name, relErr := filepath.Rel(folder.dir, path); err == nil && relErr == nil && entry.Type().IsRegular() {
				matches := !folder.hasOthers && (s.phrases.In(strings.ReplaceAll(entry.Name(), "_", " ")) || s.inFile(root, name))
				files = append(files, SavedFile{Dir: folder.dir, Name: name, Matches: matches, isOutput: folder.isOutput})
			}
			return ctx.Err()
		})
		if err := errors.Join(err, root.Close()); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// inFile reads a text file line by line, and a very long line in pieces.
func (s FileSearch) inFile(root *os.Root, name string) bool {
	const pieceBytes, overlap = 1 << 20, 1 << 10
	file, err := root.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	buffered := bufio.NewReader(file)
	var text io.Reader = buffered
	start, _ := buffered.Peek(buffered.Size()) // A short file is no error.
	if wide := textfile.UTF16(start); wide != nil {
		text = wide.NewDecoder().Reader(buffered)
	} else if bytes.IndexByte(start, 0) >= 0 {
		return false
	}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, 2*pieceBytes)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if len(data) >= pieceBytes && bytes.IndexByte(data, '\n') < 0 {
			return len(data) - overlap, data, nil
		}
		return bufio.ScanLines(data, atEOF)
	})
	for lines.Scan() {
		if s.phrases.In(lines.Text()) {
			return true
		}
	}
	return false
}

// findFiles takes the files that match, and those that came with a turn that goes. The console keeps
// its own copy of each under another name, which only its bytes lead to if it is not plain text.
func (e *Erasure) findFiles(files []SavedFile) {
	sent, output, console := e.sent.String(), e.output.String(), e.m.localChatFiles()
	matching := slices.DeleteFunc(slices.Clone(files), func(f SavedFile) bool { return !f.Matches })
	originals := slices.DeleteFunc(slices.Clone(files), func(f SavedFile) bool {
		// A reply that quotes a file saves it again, and the text of that one is not indexed.
		matches := f.Matches || slices.ContainsFunc(matching, func(m SavedFile) bool { return filepath.Base(m.Name) == filepath.Base(f.Name) && m.hasContentOf(f) })
		return f.Dir == console || !matches && !strings.Contains(sent, f.path()) && (!f.isOutput || !strings.Contains(output, f.path()))
	})
	e.files = slices.Clone(originals)
	for _, f := range files {
		if f.isCopy = f.Dir == console && slices.ContainsFunc(originals, f.hasContentOf); f.isCopy || f.Dir == console && f.Matches {
			e.files = append(e.files, f)
		}
	}
	for _, f := range e.files {
		if e.fileSteps = append(e.fileSteps, f.remove); f.Dir == console {
			e.inConsole.Files = append(e.inConsole.Files, f.Name)
		}
	}
}

// eraseLines drops the lines that match from user.md or the index of the memory folder.
func (e *Erasure) eraseLines(path string) error {
	if text := readProfile(path); e.withoutMatches(text) != text {
		return textfile.Write(path, e.withoutMatches(text), 0o600)
	}
	return nil
}

func (m Memory) localChatFiles() string { return filepath.Join(m.Workspace.Dir, "outbox", "local") }

// eraseLocalChat erases the matching lines of the console's chat, with their files.
func (m Memory) eraseLocalChat(matches func(string) bool, gone chatlines.Gone) error {
	files, err := chatlines.Erase(m.Tx, matches, gone)
	for _, f := range files {
		err = errors.Join(err, SavedFile{Dir: m.localChatFiles(), Name: f.ID}.remove())
	}
	return err
}
