package search

import (
	"testing"
	"time"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

var now = time.Date(2031, 12, 10, 12, 0, 0, 0, time.UTC)

func TestWhatIsFoundFirst(t *testing.T) {
	said := func(date, speaker, text string) Document {
		at, _ := time.Parse(time.DateOnly, date)
		return Document{Text: text, Speaker: speaker, At: at, Opens: true}
	}
	documents := []Document{
		said("2031-03-04", "Ana", "I bought a kayak"), said("2031-06-01", "Ben", "I bought a kayak"), said("2031-12-09", "Ana", "I bought a kayak"),
		said("2031-07-01", "Ana", "周五下午去看牙医"), said("2031-07-02", "Ana", "用Ｄocker部署了博客"), said("2031-07-03", "Ana", "The party was 🎉"),
	}
	index := NewInMemory(documents)
	for query, want := range map[string]int64{
		"what did I buy in March?": 0, "3月买的 kayak": 0, "kayaks on 2031-03-04": 0, "what was Ben buying?": 1, "what did I say yesterday": 2, "kayak": 2,
		"牙医": 3, "牙": 3, "docker 博客": 4, "🎉": 5, `"party" OR * NEAR(' --`: 5,
		"": -1, "what is it": -1, "\x00\xff": -1, "giraffe": -1, "may": -1,
	} {
		hits, err := Find(index, query, now, 3)
		if got := append(hits, Hit{Number: -1})[0].Number; got != want || err != nil {
			t.Errorf("%q found %v, %v; want %d first", query, hits, err, want)
		}
	}
}

func TestAnAnswerIsFoundByItsQuestionInAnyBlock(t *testing.T) {
	documents := make([]Document, 3*BlockSize)
	for i := range documents {
		documents[i] = Document{Text: "small talk", Opens: i%10 == 0}
	}
	documents[2041].Text, documents[2042].Text = "Where is the spare key?", "Under the blue tin."
	hits, _ := Find(NewInMemory(documents), "spare keys", now, 2)
	if len(hits) != 2 || hits[0].Number != 2041 || hits[1].Number != 2042 || hits[0].Cover < 0.9 || hits[1].Cover != 0 {
		t.Errorf("got %v", hits)
	}
}

func FuzzADocumentFindsItselfUntilItIsRemoved(f *testing.F) {
	for _, seed := range []string{"plain words", "dying skies, happily hoping; went shopping for children", "2031年13月40日", "31st of February, 0000", "é\u0301 ❤️ 한국어", "\xff\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = clip.Head(text, 4_000)
		index := NewInMemory([]Document{{Text: text}})
		if hits, _ := Find(index, text, now, 1); (len(hits) == 1) != (len(Terms(text)) > 0) {
			t.Errorf("%q found %v", text, hits)
		}
		if terms := Terms(text); (Phrases{terms}).In(text) != (len(terms) > 0) {
			t.Errorf("%q does not hold its own terms", text)
		}
		for cell, row := range index.rows {
			if !utf8.ValidString(cell.Term) || Without(row, 0) != "" {
				t.Errorf("the row of %q is %q", cell.Term, row)
			}
		}
	})
}
