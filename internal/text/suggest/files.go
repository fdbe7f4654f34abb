package suggest

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"
)

// Files returns the names that a file's name may have been meant for, the likeliest first: those
// with a slip, another extension, or more or fewer words.
func Files(name string, known []string) []string {
	stem, extension := fileKey(name)
	var near []string
	distances := map[string]int{}
	for _, candidate := range known {
		other, otherExtension := fileKey(candidate)
		distance, shorter := levenshtein.ComputeDistance(stem, other), min(utf8.RuneCountInString(stem), utf8.RuneCountInString(other))
		within := min(len(stem), len(other)) >= 3 && (strings.Contains(stem, other) || strings.Contains(other, stem))
		if distance <= (shorter+2)/3 && distance < shorter || within {
			near, distances[candidate] = append(near, candidate), 2*distance
			if extension != otherExtension {
				distances[candidate]++
			}
		}
	}
	slices.SortFunc(near, func(a, b string) int { return cmp.Or(distances[a]-distances[b], strings.Compare(a, b)) })
	return near
}

// fileKey leaves out what people and systems spell differently: case, separators and the form of accents.
func fileKey(name string) (stem, extension string) {
	name = strings.ToLower(norm.NFKC.String(name))
	extension = filepath.Ext(name)
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, cmp.Or(strings.TrimSuffix(name, extension), name)), extension
}
