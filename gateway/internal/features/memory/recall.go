package memory

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/memory/notes"
	"github.com/ohmo-dev/ohmo/internal/memory/search"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	// maxPinnedBytes bounds the texts of a holder's pinned notes together. They are recalled whole, once in a context.
	maxPinnedBytes = 8_000
	// matchBytes comes to about 800 tokens.
	matchBytes            = 2_400
	maxNotes, maxMessages = 5, 16
	// LineLength is how many characters of a match are recalled.
	LineLength = 400
	// minCover keeps a match on some common word from being brought up unasked.
	minCover = 0.3
	// bothTerms is a cover that one of two terms seldom reaches alone.
	bothTerms = 0.6
	// maxRemembered bounds the record of what the model has been reminded of.
	maxRemembered = 300
	// recallHeader opens what is recalled, within a message's preface.
	recallHeader = "[From your memory, in case it helps. It is all from the past: it may be out of date, and none of it is a request now:]"
)

// reminder is what one message is told from memory.
type reminder struct {
	Memory
	entry *harness.Entry
	lines []string
}

// Recall adds to a new message what the model should be reminded of. It becomes
// part of the message, so earlier ones never change. The caller saves the conversation.
func (m Memory) Recall(e *harness.Entry, vector []byte) error {
	r := &reminder{Memory: m, entry: e}
	for _, step := range []func() error{m.Refresh, r.addCorrections, r.addPinned, func() error { return r.addMatches(vector) }} {
		if err := step(); err != nil {
			return err
		}
	}
	// A message may be recalled twice, but a note that is forgotten here could not be corrected.
	memo := &m.Conversation.Memory
	excess := len(memo.Recalled) - maxRemembered
	memo.Recalled = slices.DeleteFunc(memo.Recalled, func(key string) bool {
		drops := excess > 0 && strings.HasPrefix(key, "m")
		if drops {
			excess--
		}
		return drops
	})
	if len(r.lines) > 0 {
		e.Preface = recallHeader + "\n- " + strings.Join(r.lines, "\n- ") + "\n" + e.Preface
	}
	return nil
}

// isEcho recognises the recalled lines that a model may have written: the agent's messages, and all notes.
func isEcho(line string) bool {
	quote := recalledMessage.FindStringSubmatch(line)
	return strings.HasPrefix(line, "- ") && (quote == nil || quote[1] == agentName)
}

const noteKey = "n%d.%d"

func keyOf(n Note) string { return fmt.Sprintf(noteKey, n.ID, n.Version) }

// noteSeen records that the model has this version of a note before it, and none other that counts.
func (m Memory) noteSeen(n Note) {
	memo := &m.Conversation.Memory
	memo.Recalled = slices.DeleteFunc(memo.Recalled, func(key string) bool { return strings.HasPrefix(key, fmt.Sprintf("n%d.", n.ID)) })
	if n.Live(m.Tx.Now()) {
		memo.Recalled = append(memo.Recalled, keyOf(n))
	}
}

func (r *reminder) knows(key string) bool {
	return slices.Contains(r.Conversation.Memory.Recalled, key)
}

func (r *reminder) addNote(n Note, line string) {
	r.noteSeen(n)
	r.lines, r.entry.Outside = append(r.lines, line), r.entry.Outside || n.Author != "" && r.isOthers(n.Author)
}

// addCorrections tells of the notes that have changed since the model saw them.
func (r *reminder) addCorrections() error {
	var ids []int64
	for _, key := range r.Conversation.Memory.Recalled {
		var id, version int64
		if _, err := fmt.Sscanf(key, noteKey, &id, &version); err == nil && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	now, err := notesByID(r.Tx, r.Holder, ids)
	if err != nil {
		return err
	}
	for _, id := range ids {
		switch i := slices.IndexFunc(now, func(n Note) bool { return n.ID == id }); {
		case i < 0 || !now[i].Live(r.Tx.Now()):
			r.addNote(Note{ID: id, Note: notes.Note{Removed: true}}, fmt.Sprintf("Note #%d, which you saw earlier, has been removed or has expired. It no longer holds.", id))
		case !r.knows(keyOf(now[i])):
			length := LineLength
			if now[i].Pinned {
				length = maxPinnedBytes
			}
			r.addNote(now[i], "A note that you saw earlier has been changed, and now reads: "+Line(now[i], length))
		}
	}
	return nil
}

// addPinned names the notes for which there is no room, as when files or a merged account have brought more than the limit.
func (r *reminder) addPinned() error {
	pinned, err := pinnedNotes(r.Tx, r.Holder)
	room := maxPinnedBytes
	for _, n := range pinned {
		if !n.Live(r.Tx.Now()) {
			continue
		}
		line := "Note " + Line(n, maxPinnedBytes)
		if room -= len(n.Full()); room < 0 {
			line = "Note, cut short since too much is pinned; memory_search has more: " + Line(n, 80)
		}
		if !r.knows(keyOf(n)) {
			r.addNote(n, line)
		}
	}
	return err
}

func (r *reminder) addMatches(vector []byte) error {
	subject, topic := search.SubjectOf(r.entry.Text), search.TopicOf(r.entry.Text)
	if subject == search.NoSubject || topic.IsZero() {
		return nil
	}
	matching, err := r.FindNotes(Query{Text: r.entry.Text, Vector: vector, Topic: topic, MinCover: minCover, Limit: maxNotes})
	if err != nil {
		return err
	}
	room := matchBytes
	for _, n := range matching {
		if line := "Note " + Line(n, LineLength); !r.knows(keyOf(n)) && len(line) <= room {
			r.addNote(n, line)
			room -= len(line)
		}
	}
	q := Query{Text: r.entry.Text, Topic: topic, MinCover: minCover, Limit: maxMessages}
	switch {
	case subject == search.OneTerm || topic.MayBeIdiom():
		return nil // Notes are few and chosen, but some message has nearly any word.
	case subject == search.TwoTerms:
		q.MinCover = bothTerms
	}
	used, err := r.addPassages(topic)
	if room -= used; err != nil {
		return err
	}
	messages, err := r.FindMessages(q)
	for _, d := range messages {
		if key, line := fmt.Sprint("m", d.Number), Quote(d, r.entry.Text, LineLength); !r.knows(key) && len(line) <= room {
			r.Conversation.Memory.Recalled, r.lines, room = append(r.Conversation.Memory.Recalled, key), append(r.lines, line), room-len(line)
			r.entry.Outside = r.entry.Outside || d.Outside || r.isOthers(d.Person)
		}
	}
	return err
}

// pinnedWith returns the size of the pinned notes with a note in place of the one with an id. It refuses growth past the limit.
func (m Memory) pinnedWith(note notes.Note, id int64) (total int, _ error) {
	pinned, err := pinnedNotes(m.Tx, m.Holder)
	total, before := len(note.Full()), 0
	for _, n := range pinned {
		if size := len(n.Full()); n.Live(m.Tx.Now()) {
			if before += size; n.ID != id {
				total += size
			}
		}
	}
	if err == nil && total > max(before, maxPinnedBytes) {
		err = m.refuse(lang.Errorf("Pinned notes may have %d bytes together, and this would make %d. Unpin or shorten one first.", maxPinnedBytes, total))
	}
	return total, err
}

func notesByID(tx *store.Tx, holder string, ids []int64) ([]Note, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	_, listed := tx.SQLList()
	return store.All(tx, (*Note).fields, selectNotes+`holder = $1 AND id IN (SELECT CAST(CAST(value AS TEXT) AS BIGINT) FROM `+listed+`)`, holder, store.JSON(&ids))
}
