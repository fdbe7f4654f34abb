package skills

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	numbered = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\?\$(\d|\{\d\})`) })
	// amount matches the start of what can only be money, or very likely is.
	amount = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\A\$\d(\d|[.,]\d|[kKmMB]\b| (per|each|an?|off)\b|/(h|hr|hour|day|week|mo|month|yr|year)\b)`)
	})
	// quotedProgram is one for awk, sed or perl, whose $1 is its own.
	quotedProgram = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\B'([^'\n]*\{[^'\n]*|s/[^'\n]*|[^'\n]*\$\d ?[=~<>!][^'\n]*)'\B`)
	})
)

// numbering says which of the $0 to $9 in a body stand for arguments. The same characters are prices and
// variables of scripts, so one is replaced only where that is sure. The model is told what the others would be.
type numbering struct {
	// sure has the offsets of those to replace.
	sure map[int]bool
	// unsure has the digits of the others that could be arguments.
	unsure []string
	// first is the number of the first argument. Claude Code once counted from $1, and now counts from $0.
	first int
}

// findNumbered reads a body. inShell has the digits that its shell lines use, which are always arguments.
func (s Skill) findNumbered(body string, code regions, typed bool, inShell []string) numbering {
	var programs regions
	for _, at := range quotedProgram().FindAllStringIndex(body, -1) {
		programs = append(programs, region{at[0], at[1], span})
	}
	n, likely, money := numbering{sure: map[int]bool{}, first: 1}, map[int]string{}, false
	for _, at := range numbered().FindAllStringIndex(body, -1) {
		digit, setting := strings.Trim(body[at[0]:at[1]], `\${}`), code.at(at[0])
		switch {
		case body[at[0]] == '\\', setting == example, programs.at(at[0]) != prose:
		case amount().MatchString(body[at[0]:]):
			money = money || setting == prose
		case setting == prose, setting == word && s.Hint != "":
			likely[at[0]] = digit
		default:
			n.unsure = append(n.unsure, digit)
		}
	}
	used := slices.Clone(inShell)
	for _, digit := range likely {
		used = append(used, digit)
	}
	// A text that has $3 and no $2 is naming a price. With no hint to go by, its other numbers may be too.
	slices.Sort(used)
	used = slices.Compact(used)
	inSequence := func(digit string) bool {
		return used[0] <= "1" && slices.Index(used, digit) == int(digit[0]-used[0][0])
	}
	for offset, digit := range likely {
		if n.sure[offset] = !money && (s.Hint != "" && inSequence(digit) || typed && inSequence(used[len(used)-1])); !n.sure[offset] {
			n.unsure = append(n.unsure, digit)
		}
	}
	slices.Sort(n.unsure)
	n.unsure = slices.Compact(n.unsure)
	if slices.Contains(inShell, "0") || !money && slices.Contains(used, "0") {
		n.first = 0
	}
	return n
}
