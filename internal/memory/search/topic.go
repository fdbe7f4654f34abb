package search

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// everydayWords are the commonest words that name no thing, by kind. Any memory has them, so sharing one with a note says nothing.
var everydayWords = sync.OnceValue(func() map[string]bool {
	const (
		verbs = `ask become beat begin believe bet blow break bring call care carry catch change check come count cut deal drop end enjoy expect fall feel figure find
			finish follow forget give guess hang happen hear hit hold hope keep kid know leave like live look lose make matter mean meet mention mind miss move need
			note pass play proceed put read remember rest roll run say seem set show sleep speak stand start stay stop suppose take talk tell turn understand use
			want wish wonder work must might may shall cannot don doesn didn isn aren wasn won couldn wouldn shouldn haven ain gonna gotta wanna im dont cant thats`
		qualities = `able awful beautiful better big busy certain clear close correct crazy cute dear different easy easier fair fantastic fast free full fun funny glad
			hard high huge important impressive incredible interesting kind large last late least less little long lovely low lucky mad neat new next odd old
			okey possible pretty quick ready real sad safe same short silly simple slow small smart solid soon strange super sweet terrible tired true weird
			whole wild worse worst wrong`
		adverbs = `absolutely actually ago almost along already always anymore anytime around away back basically certainly completely definitely down else even ever
			far honestly maybe obviously off often only out over perhaps probably quite rather seriously sometimes somehow through together totally truly
			under until without yet`
		amounts = `another anybody anyone anything bit bunch couple each either every everybody everyone everything few first half many million myself none nobody
			nothing one second sec several somebody someone something thousand ton twice two yourself`
		times    = `day hour month tonight time week weekend year yesterday`
		abstract = `case chance course doubt fact hand head heart idea job life luck news part piece place plan point question reason rush hurry side sort stuff
			trouble word world`
		address = `bro buddy dude folks friend guy man mate pal sir`
		cries   = `aha aw aww damn eh god gosh hah hehe hiya howdy huh meh mhm nah ooh phew ugh uh um whoa yay yikes yo ya`
	)
	stems := map[string]bool{}
	for word := range set(strings.Join([]string{verbs, qualities, adverbs, amounts, times, abstract, address, cries}, " ")) {
		stems[stem(word)] = true
	}
	return stems
})

var topicPatterns = sync.OnceValue(func() (p struct{ everydayChinese, ofOwnLife, definite, points *regexp.Regexp }) {
	p.everydayChinese = regexp.MustCompile(`最近|现在|以后|回头|马上|刚才|已经|一直|总是|周末|时候|时间|非常|特别|当然|确实|其实|应该|可能|也许|一定|一般|差不多|` +
		`觉得|感觉|同意|理解|了解|清楚|记得|喜欢|希望|需要|考虑|开始|休息|注意|放心|小心|担心|开心|高兴|帮忙|帮助|麻烦|客气|打扰|抱歉|关系|道理|办法|事情|东西|厉害|` +
		`[的了是在我你您他她它们吗呢吧啊和与也都就这那有个什么哪怎样还又才先挺更最多少大小点些来到得着过把给让说看听聊见办算要会能别一错事儿啥呗咯喽哟哎唉嘿呵噢]`)
	p.ofOwnLife = regexp.MustCompile(`(?i)\b(what|when|where|which|who|how)\b.*\b(i|we|my|our|did|was|the)\b|我.*(什么|[哪谁几]|多少)`)
	p.definite = regexp.MustCompile(`(?i)\b(?:my|our|the)\s+(\pL+)|我们?的(\p{Han})`)
	p.points = regexp.MustCompile(`[a-z,] \p{Lu}\pL|\d|[?？]|什么|[哪谁几]|多少|我们?的|帮我|(?i:^(my|our|when)\b|\b(what|where|which|who|whose|` +
		`add|book|buy|call|cancel|check|cook|email|find|message|order|pay|phone|plan|remind|renew|schedule|send|show|tell|text|write)\b)`)
	return p
})

// idiomTerms is the most terms that an idiom is taken to have.
const idiomTerms = 4

// Topic is what a message is about. Only a text that shares it is worth bringing up unasked.
type Topic struct {
	// names are the terms that name something, and terms all but the courtesies.
	names, terms []string
	// definite are the names that follow "my" or "the".
	definite []string
	// isRemark is set for a short message that neither asks nor points at anything, and so may be an idiom such as "piece of cake".
	isRemark bool
}

// TopicOf takes a message's terms other than the everyday ones. Those count too after "my" or "the" in
// a request, and in a question about the person's own life.
func TopicOf(text string) (t Topic) {
	text = clip.Head(text, 8_000)
	p := topicPatterns()
	ofOwnLife, points := p.ofOwnLife.MatchString(text), p.points.MatchString(text)
	for _, match := range p.definite.FindAllStringSubmatch(text, maxWords) {
		t.definite = append(t.definite, slices.DeleteFunc(Terms(match[1]+match[2]), func(term string) bool {
			return courtesies()[term] || everydayWords()[term] && !points
		})...)
	}
	rest := chineseCourtesies().ReplaceAllString(text, " ")
	if !ofOwnLife {
		rest = p.everydayChinese.ReplaceAllString(rest, " ")
	}
	terms := Terms(rest)
	for _, term := range terms {
		switch runes := []rune(term); {
		case isUnspaced(runes[0]):
			// One character is part of too many words, unless it stands alone.
			if len(runes) == 2 || points && !slices.ContainsFunc(terms, func(other string) bool { return other != term && strings.Contains(other, term) }) {
				t.names, points = append(t.names, term), points || len(runes) == 2
			}
		case !courtesies()[term] && isWord(term):
			if t.terms = append(t.terms, term); ofOwnLife || !everydayWords()[term] {
				t.names = append(t.names, term)
			}
		}
	}
	isKeywords := len(strings.Fields(text)) == len(t.names)
	t.isRemark, t.names = !points && !isKeywords && len(t.terms) <= idiomTerms, append(t.names, t.definite...)
	return t
}

// MayBeIdiom reports whether a past message with the same words is likely to be just the same saying.
func (t Topic) MayBeIdiom() bool { return t.isRemark && len(t.definite) == 0 }

// IsZero reports whether the message is about nothing.
func (t Topic) IsZero() bool { return len(t.names) == 0 }

// In reports whether a text names what the message does. For a remark, that takes a definite name, or a second term if there is one.
func (t Topic) In(text string) bool {
	held := Terms(text)
	shared := func(terms []string) (n int) {
		for _, term := range terms {
			if slices.Contains(held, term) {
				n++
			}
		}
		return n
	}
	return shared(t.names) > 0 && (!t.isRemark || shared(t.definite) > 0 || shared(t.terms) >= min(2, len(t.terms)))
}
