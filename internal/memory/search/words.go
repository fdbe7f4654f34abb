// Package search ranks notes and messages by their words, dates and speakers, in
// English and Chinese. It keeps nothing: the index is rows that an [Index] stores.
package search

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const maxWordBytes = 40

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}

var stopWords = sync.OnceValue(func() map[string]bool {
	return set(`a about after again all also am an and any are as at be because been before being both but by can could d did do does
		doing for from had has have having he her here hers him his how i if in into is it its just ll m me more most my no nor not of on once or
		other our ours re s she should so some such t than that the their them then there these they this those to too us ve very was we
		were what when where which while who whom why will with would you your yours
		的 了 是 在 我 你 他 她 它 们 吗 呢 吧 啊 和 与 也 都 就 这 那 有 个 什 么 哪 什么 我们 我的 你的 怎么 一个`)
})

// irregular maps the forms that a stemmer cannot, as "base form form".
var irregular = sync.OnceValue(func() map[string]string {
	bases := map[string]string{}
	for forms := range strings.SplitSeq(`become became,begin began begun,break broke broken,bring brought,build built,buy bought,catch caught,
		child children,choose chose chosen,come came,draw drew drawn,drink drank drunk,drive drove driven,eat ate eaten,fall fell fallen,feel felt,
		find found,fly flew flown,foot feet,forget forgot forgotten,get got gotten,give gave given,go went gone goes,grow grew grown,hear heard,
		hold held,keep kept,know knew known,learn learnt,lend lent,lose lost,make made,man men,meet met,pay paid,person people,ride rode ridden,
		run ran,say said,see saw seen,sell sold,send sent,sing sang sung,sit sat,sleep slept,speak spoke spoken,spend spent,swim swam,take took taken,
		teach taught,tell told,think thought,throw threw thrown,tooth teeth,wear wore worn,win won,woman women,write wrote written`, ",") {
		words := strings.Fields(forms)
		for _, form := range words[1:] {
			bases[form] = words[0]
		}
	}
	return bases
})

func isUnspaced(r rune) bool {
	return r >= 0x2E80 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}

// words yields lower-case words, each emoji, and for scripts with no spaces each
// character and each pair.
func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		text := strings.ToLower(norm.NFKC.String(text)) + " "
		start, previous := -1, -1
		for i, r := range text {
			unspaced := isUnspaced(r)
			if !unspaced && (unicode.IsLetter(r) || unicode.IsDigit(r) || start >= 0 && unicode.IsMark(r) && r != '\uFE0F') {
				if previous = -1; start < 0 {
					start = i
				}
				continue
			}
			if start >= 0 && !yield(clip.Head(text[start:i], maxWordBytes)) {
				return
			}
			start = -1
			if (unspaced || unicode.Is(unicode.So, r) && r != utf8.RuneError) && !yield(string(r)) {
				return
			}
			if unspaced && previous >= 0 && !yield(text[previous:i]+string(r)) {
				return
			}
			if previous = -1; unspaced {
				previous = i
			}
		}
	}
}

func stem(word string) string {
	if word[0] >= utf8.RuneSelf {
		return word
	}
	env := snowballstem.NewEnv(cmp.Or(irregular()[word], word))
	english.Stem(env)
	return env.Current()
}

// Terms returns a text's distinct terms, in order, without the stop words.
func Terms(text string) (terms []string) {
	seen := map[string]bool{}
	for word := range words(text) {
		if term := stem(word); !stopWords()[word] && !seen[term] {
			terms, seen[term] = append(terms, term), true
		}
	}
	return terms
}

// Phrases finds the texts that hold all the terms of any one phrase.
type Phrases [][]string

// In looks at most texts only briefly, since stemming them all is slow.
func (p Phrases) In(text string) bool {
	var held []string
	lower := strings.ToLower(norm.NFKC.String(text))
	return slices.ContainsFunc(p, func(terms []string) bool {
		if len(terms) == 0 || slices.ContainsFunc(terms, func(term string) bool { return !mayHold(lower, term) }) {
			return false
		}
		if held == nil {
			held = Terms(text)
		}
		return !slices.ContainsFunc(terms, func(term string) bool { return !slices.Contains(held, term) })
	})
}

// mayHold relies on a stem starting as its word does, but for its last two letters.
func mayHold(lower, term string) bool {
	if term[0] >= utf8.RuneSelf {
		return strings.Contains(lower, term)
	}
	return strings.Contains(lower, term[:max(1, len(term)-2)]) || irregularStems()[term]
}

var irregularStems = sync.OnceValue(func() map[string]bool {
	stems := map[string]bool{}
	for form := range irregular() {
		stems[stem(form)] = true
	}
	return stems
})
