// Package suggest finds what a misspelt word was meant to be.
package suggest

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known word that is closest to word, if one is close
// enough to be a likely slip. Letter case is ignored, and the first of equals wins.
func Nearest(word string, known []string) (string, bool) {
	word = strings.ToLower(word)
	// Two swapped letters count as two edits, so all but the shortest words allow that.
	limit := 2
	switch length := utf8.RuneCountInString(word); {
	case length < 4:
		limit = 1
	case length > 11:
		limit = 3
	}
	best, found := "", false
	for _, candidate := range known {
		if d := levenshtein.ComputeDistance(word, strings.ToLower(candidate)); d <= limit {
			best, found, limit = candidate, true, d-1
		}
	}
	return best, found
}

// OrList ends a message about an unknown word: it asks about the nearest, or else lists those that are known.
func OrList(word string, known []string) string {
	if meant, ok := Nearest(word, known); ok {
		return fmt.Sprintf("did you mean %q?", meant)
	}
	return "choose from " + strings.Join(known, ", ")
}
