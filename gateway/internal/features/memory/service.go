// Package memory keeps the notes of people and groups, and finds what matters in
// those and in past conversations. Every query names one holder, and a
// conversation has one: that is what keeps memory private.
package memory

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/feature"
	"github.com/ohmo-dev/ohmo/gateway/internal/jobs"
	"github.com/ohmo-dev/ohmo/gateway/internal/outbox"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/memory/notes"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// Service keeps the notes and indexes of every person and group.
type Service struct {
	DB        *store.DB
	Workspace config.Workspace
	People    people.Directory
	Secrets   *redact.Secrets
	// The rest are needed only by a gateway. Embedder is nil if none is configured.
	Outbox   *outbox.Outbox
	Models   Models
	Budget   Budget
	Embedder *Embedder
	Log      *slog.Logger

	// seen holds, for each person, a stamp of their files as they were last taken in.
	seen sync.Map
}

// New returns a Service.
func New(
	db *store.DB, w config.Workspace, directory people.Directory, secrets *redact.Secrets, out *outbox.Outbox, models Models, budget Budget, embedder *Embedder, log *slog.Logger,
) *Service {
	return &Service{DB: db, Workspace: w, People: directory, Secrets: secrets, Outbox: out, Models: models, Budget: budget, Embedder: embedder, Log: log}
}

// Register adds memory's tools, job, buttons and hooks.
func (k *Service) Register(r *feature.Registry) {
	r.Commands = append(r.Commands, k.commands)
	r.AddTools(func(t agents.Turn, tools *agents.Tools) { k.ForTurn(t).addTools(tools) })
	r.Turn.Echoes = append(r.Turn.Echoes, isEcho)
	jobs.HandleOrGiveUp(r.Jobs, k.work, k.setAside)
	r.Buttons[undoButton], r.Buttons[forgetButton] = k.button(Memory.clickUndo), k.button(Memory.clickForget)
	r.Buttons[profileButton], r.Turn.Edited = k.button(Memory.clickProfileUndo), append(r.Turn.Edited, k.showProfileEdit)
	r.Turn.Fetch = append(r.Turn.Fetch, func(ctx context.Context, item *store.Item, spent func(model.Spend)) {
		if len(item.Entries) > 0 {
			item.Vector = k.QueryVector(ctx, item.Entries[0].Text, spent)
		}
	})
	r.Turn.Read = append(r.Turn.Read, func(tx *store.Tx, c *store.Conversation, actor store.Person, item *store.Item) error {
		return k.In(tx, c, actor).Recall(&item.Entries[0], item.Vector)
	})
	r.Turn.Attached = append(r.Turn.Attached, func(tx *store.Tx, c *store.Conversation, actor store.Person, files []store.Document) error {
		return k.In(tx, c, actor).AddFiles(files)
	})
	r.Turn.Summarised, r.Turn.Ended = append(r.Turn.Summarised, extractNow), append(r.Turn.Ended, k.tidyLater)
	r.Linked = append(r.Linked, func(tx *store.Tx, p, former store.Person) (string, error) { return "", k.Of(tx, p).Absorb(former) })
}

// button serves clicks whose data starts with a conversation, for its actor alone.
// click gets the rest of the data, and returns words for the clicker.
func (k *Service) button(click func(m Memory, data string) (string, error)) func(*store.Tx, store.Person, string) (string, error) {
	return func(tx *store.Tx, by store.Person, data string) (string, error) {
		conversation, rest, _ := strings.Cut(data, ":")
		id, _ := strconv.ParseInt(conversation, 10, 64) // No conversation has the id 0.
		c, err := tx.Conversation(id)
		if errors.Is(err, sql.ErrNoRows) || err == nil && c.Actor != by.ID {
			return k.People.Language(by).T("This is not yours to decide."), nil
		}
		if err != nil {
			return "", err
		}
		return click(k.In(tx, c, by), rest)
	}
}

// Memory is one holder's, as one person uses it within a transaction.
type Memory struct {
	*Service
	Tx     *store.Tx
	Holder string
	Person store.Person
	// Batch marks the changes that are undone together, and Conversation is where they are made, if anywhere.
	Batch        string
	Conversation *store.Conversation
}

// In returns a conversation's memory. Its changes belong to the turn under way.
func (k *Service) In(tx *store.Tx, c *store.Conversation, actor store.Person) Memory {
	return Memory{Service: k, Tx: tx, Holder: c.Holder, Person: actor, Batch: TurnBatch(c.ID, c.TurnSeq), Conversation: c}
}

// Of returns a person's private memory.
func (k *Service) Of(tx *store.Tx, p store.Person) Memory {
	return Memory{Service: k, Tx: tx, Holder: p.ID, Person: p, Batch: "user"}
}

// TurnBatch names the changes of one turn.
func TurnBatch(conversation, turn int64) string { return fmt.Sprintf("turn-%d-%d", conversation, turn) }

func (m Memory) private() bool { return m.isOwn(m.Holder) }

// isOwn reports whether a holder is m's person, with any persona.
func (m Memory) isOwn(holder string) bool {
	person, _ := store.CutPersona(holder)
	return person == m.Person.ID
}

func (m Memory) persona() string {
	_, persona := store.CutPersona(m.Holder)
	return persona
}

func (m Memory) lang() lang.Lang { return m.People.Language(m.Person) }

func (m Memory) now() time.Time { return m.Tx.Now().In(m.People.Location(m.Person)) }

func (m Memory) refuse(format error) error { return people.Refusal(m.lang().Explain(format)) }

// Get returns a note by its id, or a refusal.
func (m Memory) Get(id int64) (*Note, error) {
	n, err := NoteByID(m.Tx, m.Holder, id)
	if n == nil && err == nil {
		err = m.refuse(lang.Errorf("There is no note %d.", id))
	}
	return n, err
}

// Live returns the notes that may be recalled, oldest first.
func (m Memory) Live() ([]Note, error) {
	all, err := NotesOf(m.Tx, m.Holder)
	return slices.DeleteFunc(all, func(n Note) bool { return !n.Live(m.Tx.Now()) }), err
}

// Save stores a note. It becomes the next version of the note with the id replaces,
// if that is not 0, and otherwise of one that says the same.
func (m Memory) Save(note notes.Note, replaces int64) (*Note, error) {
	if err := m.check(&note); err != nil {
		return nil, err
	}
	if _, err := LockIndex(m.Tx, m.Holder, NoteIndex); err != nil {
		return nil, err
	}
	n, err := duplicateOf(m.Tx, m.Holder, note)
	if replaces != 0 && err == nil {
		n, err = m.Get(replaces)
	} else if n != nil {
		note = n.Repeated(note)
	}
	// A file stays the user's word, whatever it pins.
	if err == nil && note.Pinned && m.Batch != fileBatch {
		_, err = m.pinnedWith(note, cmp.Or(n, &Note{}).ID)
	}
	if err == nil {
		n, err = m.write(note, n)
	}
	if err != nil || replaces == 0 {
		return n, err
	}
	return n, m.writeBack(*n)
}

// check makes a note fit to store, or refuses it.
func (m Memory) check(note *notes.Note) error {
	if err := note.Clean(); err != nil {
		return m.refuse(err)
	}
	if m.Secrets.Remove(note.Full()) != note.Full() {
		return m.refuse(lang.Errorf("That looks like a key or a token, which I do not keep in memory."))
	}
	return nil
}

// write stores a checked note as the next version of n, or as a new note if n is nil.
func (m Memory) write(note notes.Note, n *Note) (*Note, error) {
	index, err := LockIndex(m.Tx, m.Holder, NoteIndex)
	if err != nil {
		return nil, err
	}
	n = cmp.Or(n, &Note{Holder: m.Holder})
	note.Created, note.Updated = cmp.Or(n.Created, note.Created, m.now()), cmp.Or(note.Updated, m.now())
	n.Note, n.Author, n.Batch, n.Conversation, n.Seq = note, m.Person.ID, m.Batch, 0, 0
	if c := m.Conversation; c != nil {
		n.Conversation, n.Seq = c.ID, c.TurnSeq
		if m.Embedder != nil {
			err = enqueue(m.Tx, c, embedJob, 0)
		}
	}
	return n, errors.Join(err, index.SaveNote(n))
}

// Change stores the next version of a note.
func (m Memory) Change(id int64, change func(*notes.Note)) error {
	index, err := LockIndex(m.Tx, m.Holder, NoteIndex)
	if err != nil {
		return err
	}
	n, err := m.Get(id)
	if err != nil {
		return err
	}
	change(&n.Note)
	n.Batch = m.Batch
	return index.SaveNote(n)
}

// Remove takes a note out of recall. Its versions stay.
func (m Memory) Remove(id int64) error { return m.Change(id, func(n *notes.Note) { n.Removed = true }) }

// Change is what a batch did to one note. Before is nil for a new one.
type Change struct {
	Before *Note
	After  Note
	// Stale means that the note has changed again since.
	Stale bool
}

// Changes returns what a batch did.
func (m Memory) Changes(batch string) (changes []Change, err error) {
	changed, err := notesOfBatch(m.Tx, m.Holder, batch)
	for _, n := range changed {
		versions, err := VersionsOf(m.Tx, n)
		if err != nil {
			return nil, err
		}
		c := Change{Stale: n.Batch != batch}
		for i, v := range slices.Backward(versions) {
			if v.Batch == batch {
				if c.Before = nil; i > 0 {
					c.Before = &versions[i-1]
				}
				c.After = cmp.Or(c.After, v)
			}
		}
		changes = append(changes, c)
	}
	return changes, err
}

// Undo gives the notes that a batch changed their earlier text, but for those
// that have changed again. It returns how many it restored.
func (m Memory) Undo(batch string) (restored int, err error) {
	changes, err := m.Changes(batch)
	m.Batch = "undo"
	for _, c := range changes {
		if c.Stale {
			continue
		}
		restored++
		err = errors.Join(err, m.Change(c.After.ID, func(n *notes.Note) {
			if n.Removed = true; c.Before != nil {
				*n = c.Before.Note
			}
		}))
	}
	return restored, err
}

// Diff shows changes as lines that start with - and +.
func Diff(changes []Change) string {
	var lines []string
	for _, c := range changes {
		if c.Before != nil && !c.Before.Removed {
			lines = append(lines, "- "+Line(*c.Before, 300))
		}
		if !c.After.Removed {
			lines = append(lines, "+ "+Line(c.After, 300))
		}
	}
	return strings.Join(lines, "\n")
}

// Line is a note's id, date, pin and expiry, and up to so many characters of its text.
func Line(n Note, length int) string {
	pin := ""
	if n.Pinned {
		pin = " 📌"
	}
	if !n.Expires.IsZero() {
		pin += " ⏳ " + n.Expires.Format(time.DateOnly)
	}
	return fmt.Sprintf("#%d (%s%s) %s", n.ID, n.Updated.Format(time.DateOnly), pin, clip.Line(n.Full(), length))
}

// Absorb moves the notes and history of a person into m, when /link has joined the two.
func (m Memory) Absorb(former store.Person) error {
	theirs := m.Of(m.Tx, former)
	if err := errors.Join(theirs.Refresh(), theirs.Index(0)); err != nil {
		return err
	}
	for _, kind := range []IndexKind{MessageIndex, FileIndex, NoteIndex} {
		from, err := LockIndex(m.Tx, former.ID, kind)
		if err != nil {
			return err
		}
		to, err := LockIndex(m.Tx, m.Holder, kind)
		if err != nil {
			return err
		}
		if kind != NoteIndex {
			var documents []*Document
			if documents, err = from.Documents(func(Document) bool { return true }); err == nil {
				err = to.Add(documents...)
			}
		} else {
			err = m.adoptNotes(to, former)
		}
		if err := errors.Join(err, from.Drop()); err != nil {
			return err
		}
	}
	if profile, _ := m.Workspace.Member(former.ID).User(); profile != "" { // It stays where it is, readable or not.
		_, err := m.Save(notes.Note{Title: "user.md", Text: profile}, 0)
		return unlessRefusal(err)
	}
	return nil
}

func (m Memory) adoptNotes(to *Index, former store.Person) error {
	all, err := NotesOf(m.Tx, former.ID)
	for _, n := range all {
		twin, err := duplicateOf(m.Tx, m.Holder, n.Note)
		if twin != nil && !n.Removed {
			n.Removed, err = true, m.Change(twin.ID, func(t *notes.Note) { *t = n.Repeated(*t) })
		}
		if err == nil {
			n.Author = m.Person.ID
			err = to.AdoptNote(&n, m.Holder)
		}
		if err != nil {
			return err
		}
	}
	return err
}

func unlessRefusal(err error) error {
	if errors.As(err, new(people.Refusal)) {
		return nil
	}
	return err
}
