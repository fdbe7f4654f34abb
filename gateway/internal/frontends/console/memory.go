package console

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/memory"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

const (
	notesPerPage   = 100
	maxFound       = 30
	maxSearchBytes = 1 << 10
)

type memoryView struct {
	Holder   string    `json:"holder"`
	Holders  []holder  `json:"holders"`
	Total    int       `json:"total"`
	Notes    []note    `json:"notes"`
	More     bool      `json:"more"`
	Messages []mention `json:"messages"`
}

// holder is a person or a group that has a memory, or secrets.
type holder struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

type note struct {
	ID        int64     `json:"id"`
	UpdatedAt time.Time `json:"updated_at"`
	draft
}

// draft is what can be changed of a note. Version is that on which the change was made.
type draft struct {
	Version int64  `json:"version"`
	Title   string `json:"title"`
	Text    string `json:"text"`
	Pinned  bool   `json:"pinned"`
	// Expires is as given in each change, so no note keeps an end that its editor has not seen.
	Expires time.Time `json:"expires_at,omitzero"`
}

// mention is a past message that a search has found.
type mention struct {
	Conversation int64     `json:"conversation"`
	Seq          int64     `json:"seq"`
	At           time.Time `json:"at"`
	Text         string    `json:"text"`
}

func noteOf(n memory.Note) note {
	return note{n.ID, n.Updated.UTC(), draft{n.Version, n.Title, n.Text, n.Pinned, n.Expires.UTC()}}
}

// openMemory returns the memory of the holder in the query, or the owner's, and all holders.
func (v *apiCall) openMemory() (m memory.Memory, holders []holder, err error) {
	everyone, peopleErr := v.tx.People()
	shelved, err := memory.Holders(v.tx)
	titles, titlesErr := v.groups()
	if err := errors.Join(peopleErr, titlesErr, err); err != nil {
		return m, nil, err
	}
	wanted := cmp.Or(v.query("holder"), v.owner.ID)
	for _, p := range everyone {
		if holders = append(holders, holder{p.ID, p.Name}); p.ID == wanted {
			m = v.Memory.Of(v.tx, p)
		}
	}
	for _, id := range slices.Sorted(slices.Values(shelved)) {
		name := titles.of(id)
		if person, persona := store.CutPersona(id); person == v.owner.ID && persona != "" {
			name = v.owner.Name + " (" + persona + ")"
		} else if !strings.HasPrefix(id, "group:") {
			continue
		}
		if holders = append(holders, holder{id, name}); id == wanted {
			m = v.Memory.Of(v.tx, v.owner)
			m.Holder = id
		}
	}
	if m.Holder == "" {
		return m, nil, missing("holder of a memory")
	}
	return m, holders, m.Refresh()
}

func (v *apiCall) memory() (memoryView, error) {
	m, holders, err := v.openMemory()
	offset, badOffset := v.number("offset", 0, math.MaxInt32)
	if err := cmp.Or(err, badOffset); err != nil {
		return memoryView{}, err
	}
	view := memoryView{Holder: m.Holder, Holders: holders, Notes: []note{}, Messages: []mention{}}
	found, err := m.Live()
	if view.Total = len(found); err != nil {
		return view, err
	}
	if words := strings.TrimSpace(v.query("q")); words != "" {
		if found, view.Messages, err = v.search(m, words); err != nil {
			return view, err
		}
	} else {
		slices.Reverse(found)
		found = slices.Concat(
			slices.DeleteFunc(slices.Clone(found), func(n memory.Note) bool { return !n.Pinned }),
			slices.DeleteFunc(found, func(n memory.Note) bool { return n.Pinned }))
	}
	found = found[min(len(found), int(offset)):]
	for _, n := range found[:min(len(found), notesPerPage)] {
		view.Notes = append(view.Notes, noteOf(n))
	}
	view.Notes = view.Notes[:fitting(view.Notes)]
	view.More = len(found) > len(view.Notes)
	return view, nil
}

func (v *apiCall) search(m memory.Memory, words string) ([]memory.Note, []mention, error) {
	if len(words) > maxSearchBytes {
		return nil, nil, failure{http.StatusBadRequest, fmt.Sprintf("a search may have at most %d bytes", maxSearchBytes)}
	}
	query, mentions := memory.Query{Text: words, Limit: maxFound, Typed: true}, []mention{}
	found, err := m.FindNotes(query)
	if err != nil {
		return nil, nil, err
	}
	messages, err := m.FindSaid(query)
	for _, d := range messages {
		d.Text = v.Secrets.Remove(d.Text)
		mentions = append(mentions, mention{d.Conversation, d.Seq, d.At.UTC(), memory.Quote(d, words, 240)})
	}
	return found, mentions, err
}

func (v *apiCall) addNote(d draft) (note, error) {
	m, _, err := v.openMemory()
	if err != nil {
		return note{}, err
	}
	return v.save(m, memory.Note{}, d)
}

func (v *apiCall) editNote(d draft) (note, error) {
	m, n, err := v.openNote()
	if err != nil {
		return note{}, err
	}
	if n.Version != d.Version {
		return note{}, failure{http.StatusConflict, v.T("This note has changed since you opened it.")}
	}
	return v.save(m, *n, d)
}

func (v *apiCall) save(m memory.Memory, n memory.Note, d draft) (note, error) {
	n.Title, n.Text, n.Pinned, n.Updated, n.Expires = d.Title, d.Text, d.Pinned, time.Time{}, d.Expires
	if d.Pinned {
		n.Expires = time.Time{}
	} else if !d.Expires.IsZero() && d.Expires.Before(v.tx.Now()) {
		return note{}, people.Refusal(v.T("That day has passed. Choose a later one, or none."))
	}
	saved, err := m.Save(n.Note, n.ID)
	if err != nil {
		return note{}, err
	}
	return noteOf(*saved), nil
}

func (v *apiCall) removeNote() (done, error) {
	m, n, err := v.openNote()
	if err != nil {
		return done{}, err
	}
	return done{v.T("Removed.")}, m.Remove(n.ID)
}

// openNote holds the index's lock, so that the note stays as it was read.
func (v *apiCall) openNote() (m memory.Memory, n *memory.Note, err error) {
	if m, _, err = v.openMemory(); err == nil {
		_, err = memory.LockIndex(v.tx, m.Holder, memory.NoteIndex)
	}
	if err == nil {
		n, err = memory.NoteByID(v.tx, m.Holder, v.id())
	}
	if n == nil || n.Removed {
		return m, nil, cmp.Or(err, missing("note"))
	}
	return m, n, nil
}
