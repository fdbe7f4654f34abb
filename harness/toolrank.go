package harness

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/memory/search"
)

const (
	// usualFound is how many tools a search adds when it can tell them apart.
	usualFound = 6
	// More are added, up to these limits, if they all match best, as a server's do when the query names only that.
	maxFound      = 32
	maxFoundBytes = 24 << 10
	// namedScore is that of a tool which the query names in full. No sum of other matches reaches it.
	namedScore = 1e9
)

type rankedTool struct {
	tool.Tool
	score float64
}

// toolText is a tool's name and description in lower case, each with its stemmed words.
type toolText struct {
	name, description           string
	nameTerms, descriptionTerms []string
}

// weight says how well a word of a query, whose stems are terms, fits a tool.
func (t toolText) weight(word string, terms []string) float64 {
	hasTerms := func(in []string) bool {
		return len(terms) > 0 && !slices.ContainsFunc(terms, func(term string) bool { return !slices.Contains(in, term) })
	}
	switch {
	case t.hasNameWord(word), hasTerms(t.nameTerms):
		return 3
	case len(terms) == 0:
		return 0
	case len(word) > 2 && strings.Contains(t.name, word):
		return 2
	case hasTerms(t.descriptionTerms), len(word) > 3 && strings.Contains(t.description, word):
		return 1
	}
	return 0
}

func (t toolText) hasNameWord(word string) bool {
	return strings.Contains("_"+t.name+"_", "_"+word+"_")
}

// rankTools returns the tools that match a query, the best first. A word counts for more in a name than in
// a description, and the fewer tools have it, so that a server's name does not drown what is wanted of it.
func rankTools(tools []tool.Tool, query string) []rankedTool {
	words := strings.FieldsFunc(strings.ToLower(query), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;:\"'*", r) })
	ranked, texts := make([]rankedTool, len(tools)), make([]toolText, len(tools))
	for i, t := range tools {
		d := t.Declaration()
		ranked[i].Tool, texts[i] = t, toolText{strings.ToLower(d.Name), strings.ToLower(d.Description), search.Terms(d.Name), search.Terms(d.Description)}
	}
	// A query that names a tool adds no others for their descriptions, but its other words may be part of a name, as in "cron mail".
	namesOne, wanted := false, make([]bool, len(tools))
	for _, word := range words {
		terms, weights, matches := search.Terms(word), make([]float64, len(tools)), 0.0
		named := slices.IndexFunc(texts, func(t toolText) bool { return t.name == word })
		for i, t := range texts {
			if weights[i] = t.weight(word, terms); weights[i] > 0 {
				matches++
			}
			wanted[i] = wanted[i] || i == named || named < 0 && t.hasNameWord(word)
		}
		for i, weight := range weights {
			ranked[i].score += weight * math.Log1p(float64(len(tools))/max(matches, 1))
		}
		if named >= 0 {
			namesOne, ranked[named].score = true, ranked[named].score+namedScore
		}
	}
	for i := range ranked {
		if namesOne && !wanted[i] {
			ranked[i].score = 0
		}
	}
	ranked = slices.DeleteFunc(ranked, func(t rankedTool) bool { return t.score == 0 })
	slices.SortStableFunc(ranked, func(a, b rankedTool) int { return cmp.Compare(b.score, a.score) })
	return ranked
}

// chooseTools splits ranked tools into those to add and those only to mention. Where it can, it adds every
// tool that is named and all that match best after those, since their order says nothing of their use.
func chooseTools(ranked []rankedTool) (found, others []tool.Tool) {
	named := 0
	for named < len(ranked) && ranked[named].score >= namedScore {
		named++
	}
	best, size := named, 0
	for ; best < len(ranked) && ranked[best].score == ranked[named].score; best++ {
		d := ranked[best].Declaration()
		size += len(d.Name) + len(d.Description) + len(d.Schema)
	}
	if best > maxFound || size > maxFoundBytes {
		best = min(named, maxFound)
	}
	for i, t := range ranked {
		if i < max(best, usualFound) {
			found = append(found, t.Tool)
		} else {
			others = append(others, t.Tool)
		}
	}
	return found, others
}
