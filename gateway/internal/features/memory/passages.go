package memory

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/memory/search"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	// passageBytes is about a paragraph.
	passageBytes = 600
	// maxPassages is how many are recalled unasked, and minPassageCover what each must reach unless its file is named.
	maxPassages, minPassageCover = 2, 0.5
)

// titleOf is what a person may call a file: the words of its name and of its first line.
func titleOf(f store.Document) string {
	name := strings.NewReplacer("_", " ", "-", " ", ".", " ").Replace(filepath.Base(f.Path))
	first, _, _ := strings.Cut(f.Text, "\n")
	return name + " " + clip.Head(first, 80)
}

// answers reports whether a query names a passage's file, and has another word that the passage has.
func (d Document) answers(query string) bool {
	asked, title, text := search.Terms(query), search.Terms(d.Title), search.Terms(d.Text)
	name := slices.IndexFunc(asked, func(term string) bool { return slices.Contains(title, term) })
	return name >= 0 && slices.ContainsFunc(asked, func(term string) bool { return term != asked[name] && slices.Contains(text, term) })
}

func (m Memory) pathOf(d Document) string {
	if path := filepath.FromSlash(d.File); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(m.Workspace.Dir, filepath.FromSlash(d.File))
}

// AddFiles indexes the text of the files that come with the conversation's next message.
// They have an index of their own, so that a long one does not crowd out what was said.
func (m Memory) AddFiles(files []store.Document) error {
	if len(files) == 0 {
		return nil
	}
	index, err := LockIndex(m.Tx, m.Holder, FileIndex)
	if err != nil {
		return err
	}
	var documents []*Document
	for _, f := range files {
		name := f.Path
		if within, err := filepath.Rel(m.Workspace.Dir, name); err == nil && filepath.IsLocal(within) {
			name = within
		}
		f.Text = m.Secrets.Remove(f.Text)
		title := titleOf(f)
		for i, text := range passagesOf(f.Text) {
			documents = append(documents, &Document{
				Text: text, File: filepath.ToSlash(name), Title: title, Opens: i == 0, At: m.now(),
				Conversation: m.Conversation.ID, Seq: m.Conversation.NextSeq, Person: m.Person.ID, Outside: f.Outside,
			})
		}
	}
	return index.Add(documents...)
}

// passagesOf cuts text after a sentence if it can, and otherwise at a line's end or a space.
func passagesOf(text string) (passages []string) {
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		head := clip.Head(text, passageBytes)
		for _, end := range []string{".\n", "。", ". ", "\n", " "} {
			if at := strings.LastIndex(head, end); len(head) < len(text) && at > passageBytes/2 {
				head = head[:at+len(end)]
				break
			}
		}
		passages, text = append(passages, strings.TrimSpace(head)), text[len(head):]
	}
	return passages
}

// FindPassages returns the parts of sent files that have a query's words, the best first.
func (m Memory) FindPassages(q Query) (found []Document, err error) {
	index, err := readIndex(m.Tx, m.Holder, FileIndex)
	if err != nil {
		return nil, err
	}
	hits, err := m.hits(index, q, 3*q.Limit)
	for _, hit := range hits {
		if len(found) == q.Limit || hit.Cover == 0 {
			continue
		}
		d, err := index.Document(hit.Number)
		if err != nil {
			return nil, err
		}
		if d == nil || hit.Cover < q.MinCover && !d.answers(q.Text) || !q.fits(d.Title+" "+d.Text) {
			continue
		}
		// A file may have been sent twice.
		if !slices.ContainsFunc(found, func(other Document) bool { return other.Text == d.Text }) {
			found = append(found, *d)
		}
	}
	return found, err
}

// excerpt is a passage for the model, which may want to open its file.
func (m Memory) excerpt(d Document) string {
	return fmt.Sprintf("%s, %s: %s", d.At.Format(time.DateOnly), m.sourceOf(d), clip.Line(d.Text, passageBytes))
}

func (m Memory) sourceOf(d Document) string { return "in the file " + m.pathOf(d) }

// addPassages returns how many bytes it has added.
func (r *reminder) addPassages(topic search.Topic) (used int, _ error) {
	passages, err := r.FindPassages(Query{Text: r.entry.Text, Topic: topic, MinCover: minPassageCover, Limit: maxPassages})
	for _, d := range passages {
		if key, line := fmt.Sprint("mf", d.Number), r.excerpt(d); !r.knows(key) {
			r.Conversation.Memory.Recalled, r.lines, used = append(r.Conversation.Memory.Recalled, key), append(r.lines, line), used+len(line)
			r.entry.Outside, r.entry.FromFiles = r.entry.Outside || d.Outside || r.isOthers(d.Person), true
		}
	}
	return used, err
}

// findPassages takes each file that goes, or that has a matching passage, off the index whole. It
// returns files with those marked as matching, which finds the words in a PDF too.
func (e *Erasure) findPassages(files []SavedFile) ([]SavedFile, error) {
	index, err := LockIndex(e.m.Tx, e.m.Holder, FileIndex)
	if err != nil {
		return nil, err
	}
	goes, files := map[string]bool{}, slices.Clone(files)
	for _, f := range files {
		goes[f.path()] = f.Matches
	}
	_, err = index.Documents(func(d Document) bool {
		path := e.m.pathOf(d)
		if _, saved := goes[path]; e.erased[[2]int64{d.Conversation, d.Seq}] || e.matches(d.Title) || e.matches(d.Text) {
			if goes[path] = true; !saved {
				e.lines = append(e.lines, filepath.Base(path)+": "+clip.Line(d.Text, matchLength))
			}
		}
		return false
	})
	for i, f := range files {
		files[i].Matches = goes[f.path()]
	}
	e.steps = append(e.steps, func() error {
		doomed, err := index.Documents(func(d Document) bool { return goes[e.m.pathOf(d)] })
		return errors.Join(err, index.Remove(doomed...), e.m.eraseExcerpts(e.m.Holder, doomed))
	})
	return files, err
}

// eraseExcerpts removes the lines in which a holder's turns were reminded of some passages' files.
func (m Memory) eraseExcerpts(holder string, passages []*Document) error {
	sources := map[string]bool{}
	for _, d := range passages {
		sources[m.sourceOf(*d)] = true
	}
	if len(sources) == 0 {
		return nil
	}
	return m.Tx.ErasePrefaceLines(holder, recallHeader, func(line string) bool {
		quote := recalledMessage.FindStringSubmatch(line)
		return quote != nil && sources[quote[1]]
	})
}
