package memory

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/memory/search"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// A typed query's first few words are also taken as the starts of longer ones.
const maxPrefixes, minPrefixBytes = 4, 3

// Query is what to look for.
type Query struct {
	Text string
	// Vector is the text's embedding, if there is one.
	Vector []byte
	// MinCover is as in [search.Hit]. Each note must reach it, and at least one of the messages.
	MinCover float64
	// Topic, if set, must be in each note and passage that is found by its words, and in at least one of the messages.
	Topic search.Topic
	// Typed marks a person's own search. It also finds the words that start with theirs, and leaves out what only stands near a match.
	Typed bool
	Limit int
}

func (q Query) fits(text string) bool { return q.Topic.IsZero() || q.Topic.In(text) }

// FindNotes returns live notes, the best first.
func (m Memory) FindNotes(q Query) (found []Note, err error) {
	index, err := readIndex(m.Tx, m.Holder, NoteIndex)
	if err != nil {
		return nil, err
	}
	hits, err := m.hits(index, q, 2*q.Limit)
	if err != nil {
		return nil, err
	}
	var byWords []int64
	if number, ok := strings.CutPrefix(strings.TrimSpace(q.Text), "#"); ok {
		id, _ := strconv.ParseInt(number, 10, 64) // No note has the id 0.
		byWords = append(byWords, id)
	}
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
		if n != nil && n.Live(m.Tx.Now()) && (slices.Contains(byMeaning, id) || q.fits(n.Full())) {
			found = append(found, *n)
		}
	}
	return found[:min(len(found), q.Limit)], err
}

func (m Memory) hits(index *Index, q Query, limit int) ([]search.Hit, error) {
	if !q.Typed {
		return search.Find(index, q.Text, m.now(), limit)
	}
	terms, text := search.Terms(q.Text), q.Text
	for _, term := range terms[:min(len(terms), maxPrefixes)] {
		if len(term) < minPrefixBytes || term[0] >= utf8.RuneSelf {
			continue
		}
		longer, err := index.termsStarting(term)
		if err != nil {
			return nil, err
		}
		text += " " + strings.Join(longer, " ")
	}
	// Each match can bring four neighbours.
	hits, err := search.Find(index, text, m.now(), 5*limit)
	if hasWord := func(h search.Hit) bool { return h.Cover > 0 }; slices.ContainsFunc(hits, hasWord) {
		hits = slices.DeleteFunc(hits, func(h search.Hit) bool { return !hasWord(h) })
	}
	return hits, err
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
	hits, err := m.hits(index, q, 3*q.Limit)
	if !slices.ContainsFunc(hits, func(h search.Hit) bool { return h.Cover >= q.MinCover }) {
		return nil, err
	}
	for _, hit := range hits {
		if len(found) == q.Limit {
			break
		}
		d, err := index.Document(hit.Number)
		if err != nil {
			return nil, err
		}
		if d != nil && (d.Conversation != c.ID || d.Seq < c.ContextSeq) {
			found = append(found, *d)
		}
	}
	if !slices.ContainsFunc(found, func(d Document) bool { return q.fits(d.Speaker + " " + d.Text) }) {
		return nil, err
	}
	return found, err
}

// FindSaid is FindMessages, with the passages of files after them in a person's own search.
func (m Memory) FindSaid(q Query) ([]Document, error) {
	messages, err := m.FindMessages(q)
	if err != nil || !q.Typed {
		return messages, err
	}
	q.Limit = min(q.Limit, 5)
	passages, err := m.FindPassages(q)
	return append(messages, passages...), err
}

// Quote is a message's or a passage's date, its speaker or file, and the part of it that a query is about.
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
	return fmt.Sprintf("%s, %s: %s", d.At.Format(time.DateOnly), cmp.Or(d.Speaker, path.Base(d.File)), clip.Line(text, length))
}

func (m Memory) isOthers(author string) bool { return !m.private() && author != m.Person.ID }
