package feishu

import (
	"encoding/json"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/feishu/internal/cardmd"
	"github.com/ohmo-dev/ohmo/channels/internal/markdown"
)

// maxText is in bytes of a request's body. It leaves 6 KB of a card's 30 for the
// buttons and the rest.
const maxText = 24000

// Split implements [channels.Channel]. Tables are laid out in code blocks, since
// Feishu refuses a card with more than a few of its own.
func (c *Channel) Split(source string) []channels.Part {
	return markdown.Parts(source, cardmd.Render, fits)
}

func fits(d markdown.Document) bool {
	return wireSize(postOf(d.Plain())) <= maxText && wireSize(encode(cardmd.Render(d))) <= maxText
}

// wireSize measures JSON as it is sent, within a JSON string.
func wireSize(content string) int {
	body, _ := json.Marshal(content)
	return len(body)
}
