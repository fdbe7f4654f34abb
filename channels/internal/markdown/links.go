package markdown

import (
	"net/url"
	"regexp"
	"strings"
	"sync"
)

// Linked makes a link of each bare URL outside code, for markup in which a platform links none by itself.
func (d Document) Linked() (linked Document) {
	for _, s := range d {
		add := func(text, link string) {
			if piece := s; text != "" {
				piece.Text, piece.Link = text, link
				linked = append(linked, piece)
			}
		}
		done := 0
		if s.Link == "" && !s.Style.Has(Code|Block) {
			for _, at := range addresses(s.Text) {
				add(s.Text[done:at[0]], "")
				add(s.Text[at[0]:at[1]], s.Text[at[0]:at[1]])
				done = at[1]
			}
		}
		add(s.Text[done:], s.Link)
	}
	return linked
}

// address takes brackets only in pairs, and leaves a sentence's last mark outside.
var address = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`https?://(?:[^\s\p{Z}\p{C}<>()"\x60，。；：！？、（）“”]|\([^\s<>()]*\))+`)
})

// addresses returns the byte ranges of the URLs in text.
func addresses(text string) (ranges [][2]int) {
	for _, at := range address().FindAllStringIndex(text, -1) {
		found := strings.TrimRight(text[at[0]:at[1]], ".,;:!?'*]")
		if u, err := url.Parse(found); err == nil && u.Hostname() != "" {
			ranges = append(ranges, [2]int{at[0], at[0] + len(found)})
		}
	}
	return ranges
}
