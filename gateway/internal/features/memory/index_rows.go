package memory

import (
	"cmp"
	"errors"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/memory/search"
)

// SaveNote stores a note, or its next version, and indexes it on its holder's locked index.
func (s *Index) SaveNote(n *Note) (err error) {
	if err := s.unindex(n); err != nil {
		return err
	}
	n.Version++
	if n.ID == 0 {
		n.ID, err = store.One(s.tx, store.Column[int64], `INSERT INTO notes (holder, version, record, pinned) VALUES ($1, 0, '', FALSE) RETURNING id`, n.Holder)
	}
	var digest *string
	if err == nil && !n.Removed {
		d := &Document{Text: n.Full(), At: n.Updated, Opens: true, Note: n.ID}
		digest, n.number, err = new(digestOf(n.Text)), &d.Number, s.Add(d)
	}
	if err != nil {
		return err
	}
	return errors.Join(
		s.tx.Exec(`UPDATE notes SET holder = $2, version = $3, record = $4, number = $5, digest = $6, pinned = $7, embedder = '', vector = '' WHERE id = $1`,
			n.ID, n.Holder, n.Version, store.JSON(n), n.number, digest, n.Pinned && !n.Removed),
		s.tx.Exec(`INSERT INTO note_versions (note_id, version, record, batch) VALUES ($1, $2, $3, $4)`, n.ID, n.Version, store.JSON(n), n.Batch))
}

func (s *Index) unindex(n *Note) error {
	number := n.number
	if n.number = nil; number == nil {
		return nil
	}
	d, err := s.Document(*number)
	if d == nil {
		return err
	}
	return s.Remove(d)
}

// AdoptNote is SaveNote for a note whose former index is being dropped.
func (s *Index) AdoptNote(n *Note, holder string) error {
	n.Holder, n.number = holder, nil
	return s.SaveNote(n)
}

// EraseNote removes a note and all its versions.
func (s *Index) EraseNote(n *Note) error {
	return errors.Join(s.unindex(n), s.tx.Exec(`DELETE FROM notes WHERE id = $1`, n.ID))
}

// IndexKind is what an index holds.
type IndexKind string

// The kinds of index.
const (
	MessageIndex IndexKind = "messages"
	NoteIndex    IndexKind = "notes"
	FileIndex    IndexKind = "files"
)

// Index is a holder's index of one kind, within a transaction. It is a [search.Index].
// Its rows are the same on both databases, and so are its results.
type Index struct {
	tx                    *store.Tx
	id, documents, length int64
}

// Document is a message, a note or a passage of a file as it was indexed.
type Document struct {
	Number  int64     `json:"-"`
	Text    string    `json:"text"`
	Speaker string    `json:"speaker,omitempty"`
	At      time.Time `json:"at"`
	Opens   bool      `json:"opens,omitempty"`
	// Note is set for a note, and Conversation and Seq for a message.
	Note         int64 `json:"note,omitempty"`
	Conversation int64 `json:"conversation,omitempty"`
	Seq          int64 `json:"seq,omitempty"`
	// File and Title are set for a passage, with the message that brought it. File is a path from the workspace, with slashes.
	File  string `json:"file,omitempty"`
	Title string `json:"title,omitempty"`
	// Person is in whose conversation it was said.
	Person  string `json:"person,omitempty"`
	Outside bool   `json:"outside,omitempty"`
}

func (d *Document) fields() []any { return []any{store.JSON(d), &d.Number} }

func (d Document) searchable() search.Document {
	if d.File != "" {
		return search.Document{Text: d.Title + "\n" + d.Text, At: d.At, Opens: d.Opens}
	}
	return search.Document{Text: d.Text, Speaker: d.Speaker, At: d.At, Opens: d.Opens}
}

func (s *Index) fields() []any { return []any{&s.id, &s.documents, &s.length} }

// readIndex returns an index to search, which is empty if there is none.
func readIndex(tx *store.Tx, holder string, kind IndexKind) (*Index, error) {
	s, err := store.First(tx, (*Index).fields, `SELECT id, documents, length FROM shelves WHERE holder = $1 AND kind = $2`, holder, kind)
	s = cmp.Or(s, &Index{})
	s.tx = tx
	return s, err
}

// Holders lists all who have an index.
func Holders(tx *store.Tx) ([]string, error) {
	return store.All(tx, store.Column[string], `SELECT DISTINCT holder FROM shelves`)
}

// LockIndex returns an index to change.
func LockIndex(tx *store.Tx, holder string, kind IndexKind) (*Index, error) {
	s, err := store.One(tx, (*Index).fields, `INSERT INTO shelves (holder, kind) VALUES ($1, $2)
		ON CONFLICT (holder, kind) DO UPDATE SET kind = $2 RETURNING id, documents, length`, holder, kind)
	s.tx = tx
	return &s, err
}

// Size implements [search.Index].
func (s *Index) Size() (documents, length int64) { return s.documents, s.length }

type postingRow struct {
	search.Cell
	places string
	bytes  int
}

// Bytes implements [search.Index].
func (s *Index) Bytes(terms []string) (map[string]int, error) {
	sizes := map[string]int{}
	if len(terms) == 0 {
		return sizes, nil
	}
	inList, _ := s.tx.SQLList()
	return sizes, store.Each(s.tx, func(r *postingRow) []any { return []any{&r.Term, &r.bytes} }, func(r postingRow) { sizes[r.Term] = r.bytes },
		`SELECT term, sum(octet_length(places)) FROM postings WHERE shelf_id = $1 AND term`+inList+` GROUP BY term`, s.id, store.JSON(&terms))
}

// Scan implements [search.Index].
func (s *Index) Scan(terms []string, visit func(search.Cell, string)) error {
	inList, _ := s.tx.SQLList()
	return store.Each(s.tx, func(r *postingRow) []any { return []any{&r.Term, &r.Block, &r.places} }, func(r postingRow) { visit(r.Cell, r.places) },
		`SELECT term, block, places FROM postings WHERE shelf_id = $1 AND term`+inList+` ORDER BY block`, s.id, store.JSON(&terms))
}

// termsStarting returns a few of the terms that are longer than prefix, the shortest first.
func (s *Index) termsStarting(prefix string) ([]string, error) {
	return store.All(s.tx, store.Column[string], `SELECT term FROM postings WHERE shelf_id = $1 AND term > $2 AND term < $3
		GROUP BY term ORDER BY length(term), term LIMIT 8`, s.id, prefix, prefix+string(utf8.MaxRune))
}

// Add indexes documents on a locked index, and gives them their numbers.
func (s *Index) Add(documents ...*Document) error {
	rows := search.Rows{}
	for _, d := range documents {
		d.Number = s.documents
		s.documents, s.length = s.documents+1, s.length+int64(rows.Add(d.Number, d.searchable()))
		if err := s.tx.Exec(`INSERT INTO documents (shelf_id, number, record) VALUES ($1, $2, $3)`, s.id, d.Number, store.JSON(d)); err != nil {
			return err
		}
	}
	// One statement takes all the rows, which for a batch are thousands.
	cells := make([][3]string, 0, len(rows))
	for cell, places := range rows {
		cells = append(cells, [3]string{cell.Term, strconv.FormatInt(cell.Block, 10), places})
	}
	_, listRows := s.tx.SQLList()
	err := s.tx.Exec(`INSERT INTO postings AS p (shelf_id, term, block, places)
		SELECT $1, value ->> 0, CAST(value ->> 1 AS BIGINT), value ->> 2 FROM `+listRows+` WHERE TRUE
		ON CONFLICT (shelf_id, term, block) DO UPDATE SET places = p.places || excluded.places`, s.id, store.JSON(&cells))
	if err != nil {
		return err
	}
	return s.tx.Exec(`UPDATE shelves SET documents = $2, length = $3 WHERE id = $1`, s.id, s.documents, s.length)
}

// Remove leaves no trace of documents on a locked index.
func (s *Index) Remove(documents ...*Document) error {
	// Each row is rewritten once, however many of them it names.
	numbers := map[search.Cell][]int64{}
	for _, d := range documents {
		if err := s.tx.Exec(`DELETE FROM documents WHERE shelf_id = $1 AND number = $2`, s.id, d.Number); err != nil {
			return err
		}
		rows := search.Rows{}
		rows.Add(d.Number, d.searchable())
		for cell := range rows {
			numbers[cell] = append(numbers[cell], d.Number)
		}
	}
	const where = ` WHERE shelf_id = $1 AND term = $2 AND block = $3`
	for cell, gone := range numbers {
		places, err := store.First(s.tx, store.Column[string], `SELECT places FROM postings`+where, s.id, cell.Term, cell.Block)
		left := *cmp.Or(places, new(""))
		for _, number := range gone {
			left = search.Without(left, number)
		}
		if left != "" {
			err = s.tx.Exec(`UPDATE postings SET places = $4`+where, s.id, cell.Term, cell.Block, left)
		} else if err == nil {
			err = s.tx.Exec(`DELETE FROM postings`+where, s.id, cell.Term, cell.Block)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Document returns one by its number, or nil if it has been removed.
func (s *Index) Document(number int64) (*Document, error) {
	return store.First(s.tx, (*Document).fields, `SELECT record, number FROM documents WHERE shelf_id = $1 AND number = $2`, s.id, number)
}

// Documents returns those that match, oldest first. It reads the whole index.
func (s *Index) Documents(match func(Document) bool) (found []*Document, err error) {
	err = store.Each(s.tx, (*Document).fields, func(d Document) {
		if match(d) {
			found = append(found, &d)
		}
	}, `SELECT record, number FROM documents WHERE shelf_id = $1 ORDER BY number`, s.id)
	return found, err
}

// Drop removes an index with all that it holds.
func (s *Index) Drop() error {
	return errors.Join(s.tx.Exec(`DELETE FROM postings WHERE shelf_id = $1`, s.id), s.tx.Exec(`DELETE FROM shelves WHERE id = $1`, s.id))
}

// unindexed is a stretch of a conversation that is not on its holder's index yet.
type unindexed struct {
	Conversation, From, To int64
	Person                 string
}

// unindexedOf returns a holder's finished turns that wait to be indexed. Of the
// conversation current, which may be 0, it leaves out what the model still sees.
func unindexedOf(tx *store.Tx, holder string, current int64) ([]unindexed, error) {
	const end = `CASE WHEN id = $2 THEN context_seq ELSE turn_seq END`
	return store.All(tx, func(u *unindexed) []any { return []any{&u.Conversation, &u.From, &u.To, &u.Person} },
		`SELECT id, coalesce(seq, 1), `+end+`, actor_id FROM conversations LEFT JOIN indexed ON conversation_id = id
		WHERE holder = $1 AND NOT background AND coalesce(seq, 1) < `+end+` ORDER BY id`, holder, current)
}

// markIndexed moves a conversation's mark, and reports whether it was still at u.From.
func markIndexed(tx *store.Tx, u unindexed) (bool, error) {
	return tx.Changed(`INSERT INTO indexed AS i (conversation_id, seq) VALUES ($1, $3)
		ON CONFLICT (conversation_id) DO UPDATE SET seq = $3 WHERE i.seq = $2`, u.Conversation, u.From, u.To)
}
