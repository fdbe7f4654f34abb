package search

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// courtesies are words with which people greet, thank, agree and hesitate. They name no subject, though a search still uses them.
var courtesies = sync.OnceValue(func() map[string]bool {
	stems := map[string]bool{}
	for word := range set(`afternoon agree ah ahead alright amazing anyway appreciate awesome bad best brilliant bye cheers continue cool done enough evening exactly
		excellent fine get go good goodbye great ha haha happy hello help hey hi hm hmm indeed later let lol lot love minute moment morning much never nice night nope
		now oh ok okay oops perfect please problem really right see sense sorry sound still sure thank thing think thx today tomorrow try ty up wait way welcome
		well whatever wonderful worry wow yeah yep yes yup`) {
		stems[stem(word)] = true
	}
	return stems
})

var chineseCourtesies = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`谢谢|多谢|感谢|问题|可以|收到|明白|知道|早上|晚上|晚安|再见|今天|明天|辛苦|继续|意思|一下|一次|这样|快乐|愉快|随便|[好行对嗯哦哈啦呀嘛哇不没太真很再去做想等]`)
})

var asksForFact = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(what|when|where|which|who|whose)\b|[?？]|什么|[哪谁几]|多少`)
})

// Subject is how much a message gives to look up.
type Subject int

// The amounts of subject. Two Chinese characters count as a term.
const (
	NoSubject Subject = iota
	OneTerm
	// TwoTerms, with no question, may yet be an idiom such as "take care".
	TwoTerms
	// Enough is more terms, or any that the message asks about.
	Enough
)

// SubjectOf counts a message's terms, other than courtesies.
func SubjectOf(text string) Subject {
	halves := 0
	for _, term := range Terms(chineseCourtesies().ReplaceAllString(text, " ")) {
		switch runes := []rune(term); {
		case isUnspaced(runes[0]):
			halves += 2 - len(runes) // A pair's characters have been counted.
		case !courtesies()[term] && isWord(term):
			halves += 2
		}
	}
	if halves >= 2 && asksForFact().MatchString(text) {
		return Enough
	}
	return min(Subject(halves/2), Enough)
}

// isWord is false for an emoji.
func isWord(term string) bool {
	return strings.ContainsFunc(term, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}
