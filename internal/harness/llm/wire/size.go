package wire

import (
	"cmp"
	"unicode"

	"github.com/ohmo-dev/ohmo/harness/model"
)

const (
	// leastReply is the smallest limit on a reply that is worth asking for.
	leastReply = 512
	// leastWindow is the smallest window that a refusal is believed about.
	leastWindow = 2048
)

// replyLimit returns the most tokens that a request's reply may have, or 0 for no limit.
func (c *Client) replyLimit(req model.Request, quirks Quirks) int {
	usual := max(c.known().MaxTokens, 0)
	switch {
	case quirks.Has(NoLimit):
		return 0
	case req.MaxTokens > 0:
		return min(req.MaxTokens, cmp.Or(usual, req.MaxTokens))
	}
	return usual
}

// roomForReply returns the limit on the reply with which a request fits an account's tokens a
// minute, where Groq counts the whole limit. It is not remembered, since plans change.
func (c *Client) roomForReply(req model.Request, quirks Quirks, p *problem) int {
	allowed, requested := p.allowance(), p.number(requestedPattern)
	if allowed == 0 || requested <= allowed {
		return 0
	}
	const margin = 64 // Their count of the same input varies a little.
	return c.replyLimit(req, quirks) - (requested - allowed) - margin
}

func (c *Client) learnWindow(p *problem) {
	if window, known := p.number(windowPattern), c.known().Window; window >= leastWindow && (known == 0 || window < known) {
		c.window.Store(int64(window))
	}
}

// wasTruncated reports whether a server counted far fewer tokens than a request must have held.
func wasTruncated(req model.Request, counted int) bool {
	least := leastTokens(req.System)
	for _, t := range req.Tools {
		least += leastTokens(t.Description)
	}
	for _, m := range req.Messages {
		least += leastTokens(m.Text)
	}
	return counted > 0 && counted < least*3/4 && least-counted > 1000
}

// leastTokens is a count that tokenizers do not go far below: one for each word or number, and one
// for every two characters of a script without spaces.
func leastTokens(text string) int {
	words, characters, inWord := 0, 0, false
	for _, r := range text {
		unspaced := r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
		isPart := !unspaced && unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark)
		if unspaced {
			characters++
		} else if isPart && !inWord {
			words++
		}
		inWord = isPart
	}
	return words + characters/2
}
