package memory

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/clip"
	"github.com/ohmo-dev/ohmo/internal/lang"
	"github.com/ohmo-dev/ohmo/internal/notes"
	"github.com/ohmo-dev/ohmo/internal/search"
	"github.com/ohmo-dev/ohmo/internal/textfile"
)

const (
	forgotten = "[Forgotten at the user's request.]"
	// maxForgotten keeps one common word from erasing a whole history.
	maxForgotten = 100
)

// Forgetting counts what was erased.
type Forgetting struct{ Notes, Turns int }

// eraser knows what is to go.
type eraser struct {
	Memory
	phrases search.Phrases
	// lanes are the chats of the conversations that have been gone through.
	lanes map[string]bool
	// sources are the turns that the erased notes came from.
	sources map[[2]int64]bool
	// said holds the texts of the erased entries, and erased where they stood.
	said   map[string]bool
	erased map[[2]int64]bool
	Forgetting
}

func (e *eraser) matches(text string) bool {
	return e.phrases.In(text)
}

// withoutMatches drops the lines that match.
func (e *eraser) withoutMatches(text string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(text, "\n"), e.matches), "\n")
}

// Forget erases, for good, the note with an id or all that has every word of a
// phrase: notes with their versions, whole turns, and the lines of summaries,
// reminders and user.md that repeat them.
func (m Memory) Forget(what string) (Forgetting, error) {
	e := &eraser{Memory: m, lanes: map[string]bool{}, sources: map[[2]int64]bool{}, said: map[string]bool{}, erased: map[[2]int64]bool{}}
	if err := errors.Join(m.Refresh(), m.Index(0)); err != nil {
		return e.Forgetting, err
	}
	if id, isID := strings.CutPrefix(what, "#"); isID {
		number, _ := strconv.ParseInt(id, 10, 64) // No note has the id 0.
		n, err := m.Get(number)
		if err != nil {
			return e.Forgetting, err
		}
		what = n.Text
	}
	if e.phrases = [][]string{search.Terms(what)}; len(e.phrases[0]) == 0 {
		return e.Forgetting, m.refuse(lang.Errorf("Say what to forget, as in `/forget locker code`, or give a note's number, as in `/forget #12`."))
	}
	shelf, err := m.Tx.LockShelf(m.Holder, store.Messages)
	if err != nil {
		return e.Forgetting, err
	}
	matching, err := shelf.Documents(func(d store.Document) bool { return e.matches(d.Text) })
	if err == nil && len(matching) > maxForgotten {
		err = m.refuse(lang.Errorf("That matches %d messages, and I erase at most %d at once. Add a word or two.", len(matching), maxForgotten))
	}
	if err == nil {
		err = e.eraseNotes()
	}
	if err == nil {
		err = e.eraseTurns()
	}
	if err == nil {
		err = e.eraseTraces(shelf)
	}
	return e.Forgetting, err
}

func (e *eraser) eraseNotes() error {
	shelf, err := e.Tx.LockShelf(e.Holder, store.Notes)
	if err != nil {
		return err
	}
	all, err := e.Tx.Notes(e.Holder)
	if err != nil {
		return err
	}
	var erased []int64
	var texts [][]string
	for _, n := range all {
		versions, err := e.Tx.Versions(n)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(versions, func(v store.Note) bool { return e.matches(v.Full()) }) {
			continue
		}
		for _, v := range versions {
			// A recalled line has only the start of a long note.
			if terms := search.Terms(clip.Line(v.Text, lineLength/2)); len(terms) > 2 {
				texts = append(texts, terms[:min(len(terms), 12)])
			}
			e.sources[[2]int64{v.Conversation, v.Seq}] = true
		}
		erased = append(erased, n.ID)
		if err := shelf.EraseNote(&n); err != nil {
			return err
		}
	}
	e.Notes, e.phrases = len(erased), append(e.phrases, texts...)
	dir, _ := e.places()
	return e.changeState(func(state *store.MemoryState) error {
		state.Preview = nil
		for name, file := range state.Files {
			if slices.Contains(erased, file.Note) {
				e.Tx.AfterCommit(func() { e.eraseFile(filepath.Join(dir, name)) })
			}
		}
		return nil
	})
}

// eraseFile removes a note's file, or the lines that match from the index or user.md.
func (e *eraser) eraseFile(path string) {
	var err error
	if name := filepath.Base(path); name != notes.IndexFile && name != "user.md" {
		err = os.Remove(path)
	} else if text := readProfile(path); e.withoutMatches(text) != text {
		err = textfile.Write(path, e.withoutMatches(text), 0o600)
	}
	if err != nil && e.Log != nil {
		e.Log.Error("a file could not be erased", "error", err)
	}
}

// eraseTurns takes in the conversations that came with linked accounts, for as long as those are linked.
func (e *eraser) eraseTurns() error {
	accounts, err := e.Tx.Accounts(e.Holder)
	holders := []string{e.Holder}
	for _, a := range accounts {
		if e.lanes[a.ID] = true; a.Former != "" {
			holders = append(holders, a.Former)
		}
	}
	for _, holder := range holders {
		ids, err := e.Tx.ConversationsOf(holder, "")
		for _, id := range ids {
			if err == nil {
				err = e.eraseIn(id)
			}
		}
		if err != nil {
			return err
		}
	}
	return err
}

func (e *eraser) eraseIn(conversation int64) error {
	c, err := e.Tx.Conversation(conversation)
	if err != nil {
		return err
	}
	e.lanes[store.LaneOf(c.Target.To)] = true
	var turn []store.Stored
	for from := int64(1); from < c.NextSeq; from += indexBatch {
		entries, err := e.Tx.StoredEntries(c.ID, from, indexBatch)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			// A turn under way is left to end.
			if turn = append(turn, entry); entry.Ending != "" || entry.Kind == harness.SummaryEntry && entry.Copied {
				if err := e.eraseTurn(c.ID, turn); err != nil {
					return err
				}
				turn = nil
			}
		}
	}
	return e.Tx.EraseTraces(c, e.matches)
}

// eraseTurn keeps the entries, so that calls and results stay paired and marks keep their places.
func (e *eraser) eraseTurn(conversation int64, turn []store.Stored) error {
	whole := slices.ContainsFunc(turn, func(s store.Stored) bool {
		spoken := s.Kind == harness.UserEntry || s.Kind == harness.AssistantEntry
		return e.sources[[2]int64{conversation, s.Seq}] && spoken || spoken && e.matches(s.Text) ||
			slices.ContainsFunc(s.Calls, func(c model.Call) bool { return e.matches(c.Args) })
	})
	if whole && !turn[0].Copied {
		e.Turns++
	}
	for _, s := range turn {
		text, preface := s.Text, s.Preface
		if whole && s.Kind != harness.SummaryEntry {
			e.said[s.Text], e.erased[[2]int64{conversation, s.Seq}] = true, true
			s.Preface, s.Args, s.Images, s.Opaque = "", "", nil, nil
			if s.Text != "" {
				s.Text = forgotten
			}
			for i := range s.Calls {
				s.Calls[i].Args = "{}"
			}
		} else if s.Text, s.Preface = e.withoutMatches(s.Text), e.withoutMatches(s.Preface); s.Text == "" && text != "" {
			s.Text = forgotten
		}
		taskGoes := s.Mark != nil && s.Mark.Task != "" && (whole || e.matches(s.Mark.Task))
		if taskGoes {
			s.Mark.Task = ""
		}
		if whole || taskGoes || s.Text != text || s.Preface != preface {
			if err := e.Tx.Rewrite(conversation, s); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *eraser) eraseTraces(shelf *store.Shelf) error {
	doomed, err := shelf.Documents(func(d store.Document) bool { return e.erased[[2]int64{d.Conversation, d.Seq}] || e.matches(d.Text) })
	for _, d := range doomed {
		err = errors.Join(err, shelf.Remove(d.Number))
	}
	if err != nil {
		return err
	}
	if e.private() {
		dir, profile := e.places()
		e.Tx.AfterCommit(func() {
			e.eraseFile(profile)
			e.eraseFile(filepath.Join(dir, notes.IndexFile))
		})
		if err := e.Tx.EraseLines(func(text string) bool { return e.Person.Owner && (text != "" && e.said[text] || e.matches(text)) }); err != nil {
			return err
		}
		versions, err := e.Tx.Profiles(e.Person.ID)
		for _, v := range versions {
			v.Text = e.withoutMatches(v.Text)
			err = errors.Join(err, e.Tx.RewriteProfile(e.Person.ID, v))
		}
		if err != nil {
			return err
		}
	}
	return e.Tx.EraseLetters(func(l store.Letter) bool {
		return l.Text != "" && e.said[l.Text] || e.lanes[store.LaneOf(l.To)] && (l.File != nil || l.Call != nil || e.matches(l.Text))
	})
}
