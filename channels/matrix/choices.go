package matrix

import (
	"context"
	"html"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
)

// maxChoices is the number of emoji that there are for them: nine digits, and the letters.
const maxChoices = 9 + 26

// choice is a button, which is pressed by reacting with its emoji. It is stored in its message.
type choice struct {
	Emoji string `json:"key"`
	Data  string `json:"data"`
}

func emojiFor(i int) string {
	if i < 9 {
		return string(rune('1'+i)) + "\uFE0F\u20E3"
	}
	return string(rune('🇦' + i - 9))
}

// offer adds buttons to a message, and a line for each to its text.
func (m *content) offer(rows [][]channels.Button) {
	buttons := slices.Concat(rows...)
	for i, b := range buttons[:min(len(buttons), maxChoices)] {
		if i == 0 {
			m.Body, m.HTML = m.Body+"\n", m.HTML+"<br>"
		}
		line := emojiFor(i) + " " + b.Label
		m.Body, m.HTML = m.Body+"\n"+line, m.HTML+"<br>"+html.EscapeString(line)
		m.Choices = append(m.Choices, choice{emojiFor(i), b.Data})
	}
}

// chosen returns the data of the button that an emoji presses, or "". Apps differ in whether they send the variation selector.
func (m content) chosen(emoji string) string {
	for _, c := range m.Choices {
		if strings.ReplaceAll(c.Emoji, "\uFE0F", "") == strings.ReplaceAll(emoji, "\uFE0F", "") {
			return c.Data
		}
	}
	return ""
}

// addReactions makes each choice one tap. The message works without them, so a failure is only logged.
// They are not encrypted, since servers count reactions by their emoji.
func (c *Channel) addReactions(ctx context.Context, room, message string, choices []choice) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	for _, offered := range choices {
		reaction := content{Relation: relation{Type: relAnnotation, Event: message, Emoji: offered.Emoji}}
		err := c.call(ctx, http.MethodPut, v3("rooms", room, "send", typeReaction, transactionID(message+offered.Emoji)), reaction, nil)
		if err != nil {
			c.log.Debug("could not add a prompt's reactions", "channel", name, "error", err)
			return
		}
	}
}
