package skills

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/internal/memory/search"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	// maxQueryBytes leaves out most of a long pasted text.
	maxQueryBytes = 1_000
	// usualTerms is the length of a description whose words count in full.
	usualTerms = 25
	// minStart is how many letters make a word match a longer one that starts with it, as "postgres" does "postgresql".
	minStart = 5
)

// terms are a skill's words, sorted. They are found when it is first ranked.
type terms struct {
	once       sync.Once
	name, text []string
}

func (s *Skill) weight(term string) float64 {
	t := s.terms
	t.once.Do(func() {
		t.name, t.text = search.Terms(s.Name), search.Terms(s.Description+" "+strings.Join(s.tags, " "))
		slices.Sort(t.name)
		slices.Sort(t.text)
	})
	inName, inText := holds(t.name, term), holds(t.text, term)
	if inName+inText == 0 {
		return 0
	}
	// A word says more of a short name or description than of a long one.
	return inName*1.5/math.Sqrt(max(1, float64(len(t.name)))) + inText/(0.75+0.25*float64(len(t.text))/usualTerms)
}

func holds(sorted []string, term string) float64 {
	switch i, found := slices.BinarySearch(sorted, term); {
	case found:
		return 1
	case i < len(sorted) && len(term) >= minStart && strings.HasPrefix(sorted[i], term),
		i > 0 && len(sorted[i-1]) >= minStart && strings.HasPrefix(term, sorted[i-1]):
		return 0.5
	}
	return 0
}

// Match is a skill that shares words with a query. A score of 1 is that of a word which only its description has.
type Match struct {
	*Skill
	Score float64
}

// Rank returns the skills that share words with a query, the best first. A word counts for more the fewer skills have it.
func Rank(all []*Skill, query string) []Match {
	matches, weights := make([]Match, len(all)), make([]float64, len(all))
	rarity := func(count float64) float64 { return math.Log1p(float64(len(all)) / (count + 0.5)) }
	for _, term := range search.Terms(clip.Head(query, maxQueryBytes)) {
		count := 0.0
		for i, s := range all {
			if weights[i] = s.weight(term); weights[i] > 0 {
				count++
			}
		}
		worth := rarity(count) / rarity(1)
		for i, weight := range weights {
			matches[i] = Match{all[i], matches[i].Score + weight*worth}
		}
	}
	matches = slices.DeleteFunc(matches, func(m Match) bool { return m.Score == 0 })
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(b.Score, a.Score) })
	return matches
}
