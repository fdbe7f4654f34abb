package search

import (
	"math"
	"strings"
	"time"
)

// BlockSize is how many documents share a row of the index. It is part of the stored format.
const BlockSize = 1024

// The terms that are not words.
const (
	speakerMark = "@"
	opensTerm   = "!opens"
	timeTerm    = "!time"
)

// Document is a message or a note.
type Document struct {
	Text string
	// Speaker and At are optional. At is in the reader's time zone.
	Speaker string
	At      time.Time
	// Opens marks a document that has nothing to do with the one before it.
	Opens bool
}

// Cell names a row of the index.
type Cell struct {
	Term  string
	Block int64
}

// A posting is four printable bytes: two for the document's place in its block,
// then how often it has the term, and the logarithm of its length.
const (
	postingBytes = 4
	lengthStep   = 1.15
)

func posting(number int64, count, length int) string {
	place, logLength := number%BlockSize, int(math.Round(math.Log(float64(max(length, 1)))/math.Log(lengthStep)))
	return string([]byte{'0' + byte(place/32), '0' + byte(place%32), '0' + byte(min(count, 63)), '0' + byte(min(logLength, 63))})
}

func placeOf(posting string) int { return int(posting[0]-'0')*32 + int(posting[1]-'0') }

// Rows is text to append to rows of the index.
type Rows map[Cell]string

// Add indexes a document, and returns its length. An index's numbers count up from zero.
func (r Rows) Add(number int64, d Document) (length int) {
	counts := map[string]int{}
	for word := range words(d.Text) {
		if !stopWords()[word] {
			counts[stem(word)]++
			length++
		}
	}
	for word := range words(d.Speaker) {
		counts[speakerMark+word] = 1
	}
	if !d.At.IsZero() {
		for _, term := range dateTerms(d.At) {
			counts[term] = 1
		}
	}
	if d.Opens {
		counts[opensTerm] = 1
	}
	if patterns().tellsTime.MatchString(strings.ToLower(d.Text)) {
		counts[timeTerm] = 1
	}
	for term, count := range counts {
		r[Cell{term, number / BlockSize}] += posting(number, count, length)
	}
	return length
}

// Without returns a row of the document's block, less that document.
func Without(row string, number int64) string {
	for i := 0; i < len(row); i += postingBytes {
		if placeOf(row[i:]) == int(number%BlockSize) {
			return row[:i] + row[i+postingBytes:]
		}
	}
	return row
}

// Index is a stored index.
type Index interface {
	// Size returns how many documents it has had, and their lengths together.
	Size() (documents, length int64)
	// Bytes returns the size of each term's rows together.
	Bytes(terms []string) (map[string]int, error)
	// Scan visits the rows of terms, in the order of their blocks.
	Scan(terms []string, visit func(Cell, string)) error
}

// InMemory is an [Index] for a few documents.
type InMemory struct {
	rows              Rows
	documents, length int64
}

// NewInMemory numbers documents by their position.
func NewInMemory(documents []Document) *InMemory {
	m := &InMemory{rows: Rows{}, documents: int64(len(documents))}
	for i, d := range documents {
		m.length += int64(m.rows.Add(int64(i), d))
	}
	return m
}

// Size implements [Index].
func (m *InMemory) Size() (documents, length int64) { return m.documents, m.length }

// Bytes implements [Index].
func (m *InMemory) Bytes(terms []string) (map[string]int, error) {
	sizes := map[string]int{}
	return sizes, m.Scan(terms, func(c Cell, row string) { sizes[c.Term] += len(row) })
}

// Scan implements [Index].
func (m *InMemory) Scan(terms []string, visit func(Cell, string)) error {
	for block := range m.documents/BlockSize + 1 {
		for _, term := range terms {
			if row := m.rows[Cell{term, block}]; row != "" {
				visit(Cell{term, block}, row)
			}
		}
	}
	return nil
}
