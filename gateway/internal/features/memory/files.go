package memory

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/memory/notes"
)

// places returns where a person's memory files and user.md are.
func (m Memory) places() (dir, profile string) {
	profile = m.Workspace.OfPersona(m.persona()).Profile(m.Person.ID, m.Person.Owner)
	return filepath.Join(filepath.Dir(profile), "memory"), profile
}

// ownsMemoryFolder is false if a member's is a link, which could lead to someone else's notes.
func (m Memory) ownsMemoryFolder() bool {
	dir, _ := m.places()
	info, err := os.Lstat(dir)
	return err == nil && (info.IsDir() || m.Person.Owner)
}

func stamp(info os.FileInfo, err error) string {
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// Refresh takes in what has changed in a person's memory folder, and keeps a
// version of their user.md. While nothing has, it asks the database nothing.
func (m Memory) Refresh() error {
	if !m.private() {
		return nil
	}
	dir, profile := m.places()
	var entries []os.DirEntry
	if m.ownsMemoryFolder() {
		entries, _ = os.ReadDir(dir) // One that cannot be read has none.
	}
	stamps := map[string]string{}
	for _, e := range entries {
		if strings.EqualFold(filepath.Ext(e.Name()), ".md") && !strings.HasPrefix(e.Name(), ".") {
			stamps[e.Name()] = stamp(e.Info())
		}
	}
	whole := sha256.Sum256(fmt.Append(nil, stamps, stamp(os.Lstat(profile))))
	if seen, _ := m.seen.Load(m.Holder); seen == whole {
		return nil
	}
	m.Tx.AfterCommit(func() { m.seen.Store(m.Holder, whole) })
	if text := readProfile(profile); text != "" {
		if err := keepProfile(m.Tx, m.Holder, text); err != nil {
			return err
		}
	}
	return m.takeFiles(dir, stamps)
}

// readProfile follows no link, which could lead to what its person may not read.
func readProfile(path string) string {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return ""
	}
	text, _ := textfile.Read(path)
	return text.Content
}

func (m Memory) takeFiles(dir string, stamps map[string]string) error {
	state, err := StateOf(m.Tx, m.Holder)
	if err != nil || maps.EqualFunc(stamps, state.Files, func(s string, f File) bool { return s == f.Stamp }) {
		return err
	}
	m.Batch, m.Conversation = fileBatch, nil
	return m.changeState(func(state *State) error {
		files := map[string]File{}
		for name, gone := range state.Files {
			if _, exists := stamps[name]; !exists && gone.Note != 0 {
				if err := m.dropFile(gone); err != nil {
					return err
				}
			}
		}
		for _, name := range slices.Sorted(maps.Keys(stamps)) {
			file := state.Files[name]
			if file.Stamp != stamps[name] {
				file.Stamp, file.Problem = stamps[name], ""
				var err error
				file, err = m.takeFile(filepath.Join(dir, name), file)
				if refusal, ok := errors.AsType[people.Refusal](err); ok {
					file.Problem = string(refusal)
				} else if err != nil {
					return err
				}
			}
			files[name] = file
		}
		state.Files = files
		return nil
	})
}

func (m Memory) changeState(change func(*State) error) error {
	if _, err := LockIndex(m.Tx, m.Holder, NoteIndex); err != nil {
		return err
	}
	state, err := StateOf(m.Tx, m.Holder)
	if err == nil {
		err = change(&state)
	}
	if err != nil {
		return err
	}
	return saveState(m.Tx, m.Holder, state)
}

// Import makes a file a note, which does not follow it. It reports false for a file that is disabled.
func (m Memory) Import(path string) (bool, error) {
	note, err := notes.Read(path)
	if err != nil {
		return false, people.Refusal(err.Error())
	}
	if note.Removed {
		return false, nil
	}
	_, err = m.Save(note, 0)
	return err == nil, err
}

// Files returns the live notes as the files of a memory folder, by name.
func (m Memory) Files() (map[string][]byte, error) {
	live, err := m.Live()
	files, index := map[string][]byte{}, "# Memory Index\n\n"
	var names []string
	for _, n := range live {
		name := n.FileName(names)
		files[name], names, index = n.File(), append(names, name), index+n.IndexLine(name)
	}
	files[notes.IndexFile] = []byte(index)
	return files, err
}

// Zip packs files.
func Zip(files map[string][]byte) ([]byte, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	err := errors.Join(AddFiles(archive, files), archive.Close())
	return packed.Bytes(), err
}

// AddFiles puts files in an archive, in the order of their names.
func AddFiles(archive *zip.Writer, files map[string][]byte) error {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		w, err := archive.Create(name)
		if err == nil {
			_, err = w.Write(files[name])
		}
		if err != nil {
			return err
		}
	}
	return nil
}
