package memory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/memory/search"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	// These budgets come to about 800 tokens for each of the pinned notes and the matches.
	pinnedBytes = 2_400
	matchBytes  = 2_400
	lineLength  = 400
	// minCover keeps a match on some common word from being brought up unasked.
	minCover = 0.3
	// recallHeader opens what is recalled, within a message's preface.
	recallHeader = "[From your memory, in case it helps. It may be out of date:]"
)

// Query is what to look for.
type Query struct {
	Text string
	// Vector is the text's embedding, if there is one.
	Vector []byte
	// MinCover is as in [search.Hit]. Messages may also pass by standing next to a match.
	MinCover float64
	Limit    int
}

// FindNotes returns live notes, the best first.
func (m Memory) FindNotes(q Query) (found []Note, err error) {
	index, err := readIndex(m.Tx, m.Holder, NoteIndex)
	if err != nil {
		return nil, err
	}
	hits, err := search.Find(index, q.Text, m.now(), 2*q.Limit)
	if err != nil {
		return nil, err
	}
	var byWords []int64
	for _, hit := range slices.DeleteFunc(hits, func(h search.Hit) bool { return h.Cover < q.MinCover }) {
		d, err := index.Document(hit.Number)
		if err != nil {
			return nil, err
		}
		if d != nil {
			byWords = append(byWords, d.Note)
		}
	}
	byMeaning, err := m.nearest(q.Vector, q.Limit)
	for _, id := range blend(byWords, byMeaning) {
		n, err := NoteByID(m.Tx, m.Holder, id)
		if err != nil {
			return nil, err
		}
		if n != nil && n.Live(m.Tx.Now()) {
			found = append(found, *n)
		}
	}
	return found[:min(len(found), q.Limit)], err
}

// blend merges rankings by their reciprocal ranks.
func blend(rankings ...[]int64) []int64 {
	scores := map[int64]float64{}
	for _, ranking := range rankings {
		for rank, id := range ranking {
			scores[id] += 1 / float64(10+rank)
		}
	}
	return slices.SortedFunc(maps.Keys(scores), func(a, b int64) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(b, a)) })
}

// FindMessages returns past messages, the best first, but for those that the model
// of m's conversation still sees.
func (m Memory) FindMessages(q Query) (found []Document, err error) {
	c := cmp.Or(m.Conversation, &store.Conversation{})
	if err := m.Index(c.ID); err != nil {
		return nil, err
	}
	index, err := readIndex(m.Tx, m.Holder, MessageIndex)
	if err != nil {
		return nil, err
	}
	hits, err := search.Find(index, q.Text, m.now(), 3*q.Limit)
	for _, hit := range hits {
		passes := slices.ContainsFunc(hits, func(h search.Hit) bool {
			return h.Cover >= q.MinCover && (h.Number == hit.Number || h.Number == hit.Number-1)
		})
		if !passes || len(found) == q.Limit {
			continue
		}
		d, err := index.Document(hit.Number)
		if err != nil {
			return nil, err
		}
		if d != nil && (d.Conversation != c.ID || d.Seq < c.ContextSeq) {
			found = append(found, *d)
		}
	}
	return found, err
}

// Quote is a message's date, speaker and the part of it that a query is about.
func Quote(d Document, query string, length int) string {
	text, lower := d.Text, strings.ToLower(d.Text)
	if utf8.RuneCountInString(text) > length && len(lower) == len(text) {
		terms := search.Terms(query)
		slices.SortStableFunc(terms, func(a, b string) int { return len(b) - len(a) })
		for _, term := range terms {
			if at := strings.Index(lower, term); at >= 0 {
				if at > length/2 {
					text = "…" + clip.Tail(text[:at], length/4) + text[at:]
				}
				break
			}
		}
	}
	return fmt.Sprintf("%s, %s: %s", d.At.Format(time.DateOnly), d.Speaker, clip.Line(text, length))
}

// Recall adds to a new message what the model should be reminded of. It becomes
// part of the message, so earlier ones never change. The caller saves the conversation.
func (m Memory) Recall(e *harness.Entry, vector []byte) error {
	if err := m.Refresh(); err != nil {
		return err
	}
	pinned, err := pinnedNotes(m.Tx, m.Holder)
	if err != nil {
		return err
	}
	q := Query{Text: e.Text, Vector: vector, MinCover: minCover, Limit: 5}
	matching, err := m.FindNotes(q)
	if err != nil {
		return err
	}
	messages, err := m.FindMessages(q)
	if err != nil {
		return err
	}
	memo, room := &m.Conversation.Memory, pinnedBytes
	var lines []string
	add := func(key, line string, outside bool) {
		if !slices.Contains(memo.Recalled, key) && len(line) <= room {
			memo.Recalled, lines, room = append(memo.Recalled, key), append(lines, "- "+line), room-len(line)
			e.Outside = e.Outside || outside
		}
	}
	addNotes := func(all []Note) {
		for _, n := range all {
			if n.Live(m.Tx.Now()) {
				add(fmt.Sprintf("n%d.%d", n.ID, n.Version), "Note "+Line(n, lineLength), m.isOthers(n.Author))
			}
		}
	}
	addNotes(pinned)
	room = matchBytes
	addNotes(matching)
	for _, d := range messages {
		add(fmt.Sprint("m", d.Number), Quote(d, e.Text, lineLength), d.Outside || m.isOthers(d.Person))
	}
	if memo.Recalled = memo.Recalled[max(0, len(memo.Recalled)-300):]; len(lines) > 0 {
		e.Preface = recallHeader + "\n" + strings.Join(lines, "\n") + "\n" + e.Preface
	}
	return nil
}

func (m Memory) isOthers(author string) bool { return !m.private() && author != m.Person.ID }
