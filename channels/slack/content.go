package slack

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/slack-go/slack"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	// maxText is in bytes, below the 4,000 at which an edit is refused.
	maxText      = 3900
	maxLabel     = 75
	maxRowLength = 25
)

// literal returns the options for text that Slack must not interpret. Beside
// blocks, it is what notifications and search show.
func literal(text string) []slack.MsgOption {
	escaped := escape(text)
	if len(escaped) > maxText {
		escaped = clip.Head(escaped, maxText)
		if at := strings.LastIndexByte(escaped, '&'); at > strings.LastIndexByte(escaped, ';') {
			escaped = escaped[:at]
		}
	}
	return []slack.MsgOption{slack.MsgOptionText(escaped, false), slack.MsgOptionDisableMarkdown(), slack.MsgOptionParse(false)}
}

// rendered is a block that Split has already encoded.
type rendered struct{ json.RawMessage }

func (rendered) BlockType() slack.MessageBlockType { return slack.MBTRichText }
func (rendered) ID() string                        { return "" }

func plainText(text string) *slack.TextBlockObject {
	return &slack.TextBlockObject{Type: slack.PlainTextType, Text: text, Emoji: new(false)}
}

func plainBlock(text string) slack.Block {
	return slack.NewSectionBlock(plainText(escape(text)), nil, nil)
}

// label is escaped like all text, since it may hold a command's name.
func label(text string) *slack.TextBlockObject {
	length := maxLabel
	for utf8.RuneCountInString(escape(clip.Line(text, length))) > maxLabel {
		length--
	}
	return plainText(escape(clip.Line(text, length)))
}

// content returns the options for a message with this body and m's buttons.
func content(m channels.Outgoing, body ...slack.Block) []slack.MsgOption {
	rows := m.Buttons
	if len(body)+len(rows) > maxBlocks {
		rows = [][]channels.Button{slices.Concat(rows...)}
	}
	blocks := slices.Clone(body)
	for _, long := range rows {
		for row := range slices.Chunk(long, maxRowLength) {
			var buttons []slack.BlockElement
			for i, b := range row {
				buttons = append(buttons, slack.NewButtonBlockElement(fmt.Sprintf("b%d.%d", len(blocks), i), b.Data, label(b.Label)))
			}
			blocks = append(blocks, slack.NewActionBlock("", buttons...))
		}
	}
	return append(literal(m.Part.Plain), slack.MsgOptionBlocks(blocks...))
}
