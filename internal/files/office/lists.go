package office

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const listLevels = 9

// paragraphStyle says whether a paragraph is a heading, and where it stands in a list. Empty fields are inherited.
type paragraphStyle struct {
	basedOn, list, level string
	// heading counts from 1, and is negative for body text.
	heading int
}

type listLevel struct {
	// pattern is such as "%1.%2", where %1 is the number at the first level.
	format, pattern string
	start           int
}

// list is one use of a definition. Uses of the same one count on from each other, unless they restart.
type list struct {
	definition string
	levels     map[int]listLevel
	restarts   map[int]int
}

// lists numbers a document's paragraphs. The file holds only the rules, and not the numbers by which people cite clauses.
type lists struct {
	styles      map[string]paragraphStyle
	definitions map[string]map[int]listLevel
	uses        map[string]list
	// counts has, for each definition, the latest number at each level that has begun.
	counts map[string]map[int]int
}

func readLists(a *archive, related relations) (*lists, error) {
	l := &lists{map[string]paragraphStyle{}, map[string]map[int]listLevel{}, map[string]list{}, map[string]map[int]int{}}
	err := a.each(related.first("styles"), "style", func(e *element) error {
		style, name := ownStyle(e), strings.ToLower(e.child("name").attr("val"))
		if n, err := strconv.Atoi(strings.TrimPrefix(strings.Replace(name, "title", "heading 1", 1), "heading ")); err == nil && n > 0 && n <= listLevels {
			style.heading = n
		}
		style.basedOn = e.child("basedOn").attr("val")
		l.styles[e.attr("styleId")] = style
		return a.hold(e.source.bytes + 200)
	})
	if err != nil {
		return nil, err
	}
	return l, a.scanIfPresent(related.first("numbering"), func(e *element) error {
		if e.name != "abstractNum" && e.name != "num" {
			return nil
		}
		if err := e.load(); err != nil {
			return err
		}
		use := list{e.child("abstractNumId").attr("val"), map[int]listLevel{}, map[int]int{}}
		for level := range e.all("lvl") {
			use.levels[level.number("ilvl", 0, listLevels-1)] = listLevel{
				level.find("numFmt").attr("val"), clip.Head(level.child("lvlText").attr("val"), 100), level.child("start").number("val", 0, 1<<20),
			}
		}
		for override := range e.all("lvlOverride") {
			if start := override.child("startOverride"); start != nil {
				use.restarts[override.number("ilvl", 0, listLevels-1)] = start.number("val", 0, 1<<20)
			}
		}
		if e.name == "num" {
			l.uses[e.attr("numId")] = use
		} else {
			l.definitions[e.attr("abstractNumId")] = use.levels
		}
		return a.hold(e.source.bytes + 1000)
	})
}

// ownStyle reads the properties of a paragraph or a style.
func ownStyle(e *element) paragraphStyle {
	p := e.child("pPr")
	style := paragraphStyle{basedOn: p.child("pStyle").attr("val"), list: p.child("numPr", "numId").attr("val"), level: p.child("numPr", "ilvl").attr("val")}
	if outline := p.child("outlineLvl"); outline != nil {
		if style.heading = 1 + outline.number("val", 0, listLevels); style.heading > listLevels {
			style.heading = -1
		}
	}
	return style
}

func (l *lists) styleOf(paragraph *element) paragraphStyle {
	s := ownStyle(paragraph)
	for depth := 0; s.basedOn != "" && depth < 20; depth++ { // Styles may be based on each other in a circle.
		base := l.styles[s.basedOn]
		s = paragraphStyle{base.basedOn, cmp.Or(s.list, base.list), cmp.Or(s.level, base.level), cmp.Or(s.heading, base.heading)}
	}
	return s
}

// next counts a paragraph, and returns what stands before its text.
func (l *lists) next(style paragraphStyle) string {
	use, listed := l.uses[style.list]
	depth, _ := strconv.Atoi(style.level)
	if !listed || depth < 0 || depth >= listLevels {
		return ""
	}
	level := func(depth int) listLevel { return cmp.Or(use.levels[depth], l.definitions[use.definition][depth]) }
	counts := l.counts[use.definition]
	if counts == nil {
		counts = map[int]int{}
		l.counts[use.definition] = counts
	}
	_, begun := counts[depth]
	if start, restarts := use.restarts[depth]; restarts {
		counts[depth] = start
		delete(use.restarts, depth)
	} else if counts[depth]++; !begun {
		counts[depth] = level(depth).start
	}
	label := level(depth).pattern
	for other := range listLevels {
		if _, begun := counts[other]; other > depth {
			delete(counts, other)
		} else if !begun {
			counts[other] = level(other).start
		}
		label = strings.ReplaceAll(label, "%"+strconv.Itoa(other+1), spell(counts[other], level(other).format))
	}
	if level(depth).format == "bullet" {
		label = "-"
	}
	if label == "" {
		return ""
	}
	return strings.Repeat("  ", depth) + label + " "
}

// spell writes a list's number in one of Word's formats, or OpenDocument's.
func spell(n int, format string) string {
	switch {
	case format == "none":
		return ""
	case n < 1 || n > 999:
	case format == "lowerLetter", format == "a":
		return strings.Repeat(string(rune('a'+(n-1)%26)), 1+(n-1)/26)
	case format == "upperLetter", format == "A":
		return strings.ToUpper(spell(n, "a"))
	case format == "lowerRoman", format == "i":
		return roman(n/100, "c", "d", "m") + roman(n/10%10, "x", "l", "c") + roman(n%10, "i", "v", "x")
	case format == "upperRoman", format == "I":
		return strings.ToUpper(spell(n, "i"))
	case format == "decimalZero":
		return fmt.Sprintf("%02d", n)
	case n < 100 && strings.Contains(format, "Counting"): // Chinese, Taiwanese and Japanese
		digits := strings.Split(",一,二,三,四,五,六,七,八,九", ",")
		if n < 10 {
			return digits[n]
		}
		return strings.TrimPrefix(digits[n/10], "一") + "十" + digits[n%10]
	}
	return strconv.Itoa(n)
}

func roman(digit int, one, five, ten string) string {
	switch digit {
	case 4:
		return one + five
	case 9:
		return one + ten
	}
	return strings.Repeat(five, digit/5) + strings.Repeat(one, digit%5)
}
