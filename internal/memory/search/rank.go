package search

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	// A query's words are read up to maxWords, and the rarest maxTerms are used.
	maxWords = 100
	maxTerms = 16
)

// The ranking is BM25, with further weights for neighbouring messages, speakers and dates.
const (
	saturation   = 0.9
	lengthWeight = 0.25
	// sessionWeight is how much the words of a document's whole session count towards its score.
	sessionWeight = 0.35
	// nameWeight lowers a query's word that is a speaker's name, since that says who spoke and not
	// what was said.
	nameWeight = 0.5
	// These multiply a score: for the speaker or the date that a query names, and
	// for words of time if it asks when.
	speakerBoost = 0.8
	dateBoost    = 1.5
	timeBoost    = 0.4
)

// nearby is how much a word counts for the two messages before its own, for that one, and for the
// two after it.
var nearby = [...]float64{0.3, 0.45, 1, 0.7, 0.4}

// Hit is a document that was found.
type Hit struct {
	Number int64
	Score  float64
	// Cover is the share of the query's weight that the document itself has, from 0 to 1.
	Cover float64
}

// query holds the terms that an index has.
type query struct {
	// words is sorted, so that sums come out the same on every index.
	words    []string
	weights  map[string]float64
	speakers []string
	dates    map[string]float64
	asksTime bool
	// full is the weight of the few words that say most, whether or not the index has them.
	full, meanLength float64
}

// Find returns up to limit documents, the best first. Any text is a valid query.
func Find(index Index, text string, now time.Time, limit int) ([]Hit, error) {
	if documents, _ := index.Size(); documents == 0 {
		return nil, nil
	}
	q, err := parse(index, clip.Head(text, 8_000), now)
	if err != nil || len(q.words) == 0 && len(q.dates) == 0 {
		return nil, err
	}
	terms := slices.Concat(q.words, q.speakers, slices.Collect(maps.Keys(q.dates)), []string{opensTerm})
	if q.asksTime {
		terms = append(terms, timeTerm)
	}
	var hits []Hit
	b := &block{query: q, rows: map[string]string{}}
	b.documents, _ = index.Size()
	flush := func() {
		hits = b.score(hits, limit)
		clear(b.rows)
	}
	err = index.Scan(terms, func(c Cell, row string) {
		if c.Block != b.number {
			flush()
		}
		b.number, b.rows[c.Term] = c.Block, row
	})
	flush()
	return hits, err
}

func parse(index Index, text string, now time.Time) (*query, error) {
	lower := strings.ToLower(text)
	q := &query{weights: map[string]float64{}, dates: datesIn(lower, now), asksTime: patterns().asksTime.MatchString(lower)}
	var asked []string
	names := map[string]string{}
	for word := range words(text) {
		if term := stem(word); !stopWords()[word] && names[term] == "" && len(names) < maxWords {
			names[term], asked = speakerMark+word, append(asked, term, speakerMark+word)
		}
	}
	sizes, err := index.Bytes(asked)
	documents, length := index.Size()
	q.meanLength = max(1, float64(length)/float64(documents))
	var all []float64
	for term, name := range names {
		having := float64(sizes[term] / postingBytes)
		weight := math.Log(1 + (max(0, float64(documents)-having)+0.5)/(having+0.5))
		if sizes[name] > 0 {
			q.speakers, weight = append(q.speakers, name), weight*nameWeight
		}
		if having > 0 {
			q.words, q.weights[term] = append(q.words, term), weight
		}
		all = append(all, min(weight, math.Log(1+float64(documents)/1.5)))
	}
	slices.Sort(all)
	for _, weight := range all[max(0, len(all)-4):] {
		q.full += weight
	}
	slices.SortFunc(q.words, func(a, b string) int { return cmp.Or(cmp.Compare(q.weights[b], q.weights[a]), cmp.Compare(a, b)) })
	q.words = q.words[:min(len(q.words), maxTerms)]
	return q, err
}

// block scores one block at a time, so memory does not grow with the index.
type block struct {
	*query
	documents, number int64
	rows              map[string]string

	// session numbers each document's session: a run of messages, which ends where one
	// [Document.Opens] the next.
	session                   [BlockSize]int16
	sum, own, term, bySitting [BlockSize]float64
}

// each visits the postings of a term.
func (b *block) each(term string, visit func(place int, count, length float64)) {
	for row := b.rows[term]; len(row) >= postingBytes; row = row[postingBytes:] {
		visit(placeOf(row), float64(row[2]-'0'), lengths()[row[3]-'0'])
	}
}

var lengths = sync.OnceValue(func() *[64]float64 {
	var table [64]float64
	for i := range table {
		table[i] = math.Pow(lengthStep, float64(i))
	}
	return &table
})

func (b *block) addWord(word string) {
	weight := b.weights[word]
	var inSession [BlockSize]float64
	clear(b.term[:])
	b.each(word, func(place int, count, length float64) {
		score := weight * count * (saturation + 1) / (count + saturation*(1-lengthWeight+lengthWeight*length/b.meanLength))
		b.own[place] += weight
		inSession[b.session[place]]++
		for i, share := range nearby {
			if at := place + i - len(nearby)/2; at >= 0 && at < BlockSize && b.session[at] == b.session[place] {
				b.term[at] = max(b.term[at], share*score)
			}
		}
	})
	for i := range BlockSize {
		if b.sum[i] += b.term[i]; inSession[i] > 0 {
			b.bySitting[i] += weight * inSession[i] / (inSession[i] + 1)
		}
	}
}

// marks returns, for each document, the greatest weight of the terms that it has.
func (b *block) marks(weights map[string]float64) (marks [BlockSize]float64) {
	for term, weight := range weights {
		b.each(term, func(place int, _, _ float64) { marks[place] = max(marks[place], weight) })
	}
	return marks
}

// score merges the block's documents into the best so far.
func (b *block) score(hits []Hit, limit int) []Hit {
	b.sum, b.own, b.bySitting = [BlockSize]float64{}, [BlockSize]float64{}, [BlockSize]float64{}
	opens := b.marks(map[string]float64{opensTerm: 1})
	for i := 1; i < BlockSize; i++ {
		b.session[i] = b.session[i-1] + int16(opens[i])
	}
	for _, word := range b.words {
		if b.rows[word] != "" {
			b.addWord(word)
		}
	}
	named := map[string]float64{}
	for _, speaker := range b.speakers {
		named[speaker] = 1
	}
	spoken, dated, timed := b.marks(named), b.marks(b.dates), b.marks(map[string]float64{timeTerm: 1})
	for i := range int(min(BlockSize, b.documents-b.number*BlockSize)) {
		score := b.sum[i] + sessionWeight*b.bySitting[b.session[i]] + dated[i]
		if score == 0 {
			continue
		}
		score *= (1 + speakerBoost*spoken[i]) * (1 + dateBoost*dated[i]) * (1 + timeBoost*timed[i])
		if len(hits) == limit && score < hits[limit-1].Score {
			continue
		}
		// Of equals, the later comes first.
		at := sort.Search(len(hits), func(n int) bool { return hits[n].Score <= score })
		hits = slices.Insert(hits, at, Hit{b.number*BlockSize + int64(i), score, min(1, b.own[i]/max(b.full, 1e-9))})
		hits = hits[:min(len(hits), limit)]
	}
	return hits
}
