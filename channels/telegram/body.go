package telegram

import (
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"
)

// body is a message's text or caption. Entities count in UTF-16 units.
type body struct {
	units    []uint16
	entities []models.MessageEntity // all within the text
}

func bodyOf(m *models.Message) body {
	text, entities := m.Text, m.Entities
	if text == "" {
		text, entities = m.Caption, m.CaptionEntities
	}
	units := utf16.Encode([]rune(text))
	return body{units, slices.DeleteFunc(slices.Clone(entities), func(e models.MessageEntity) bool {
		return e.Offset < 0 || e.Length <= 0 || e.Length > len(units)-e.Offset
	})}
}

func (b body) empty() bool { return len(b.units) == 0 }

func (b body) slice(from, to int) string { return string(utf16.Decode(b.units[from:to])) }

func (b body) read() string { return b.readPart(0, len(b.units)) }

// readPart is slice with the target of each link after its label.
func (b body) readPart(from, to int) string {
	var text strings.Builder
	for _, e := range b.entities {
		if end := e.Offset + e.Length; e.Type == models.MessageEntityTypeTextLink && from < end && end <= to {
			text.WriteString(b.slice(from, end) + " (" + e.URL + ")")
			from = end
		}
	}
	return text.String() + b.slice(from, to)
}

// addressee is whom a text names.
type addressee int

const (
	anyone addressee = iota
	thisBot
	anotherBot
	// anyBot is that of a command without a bot's name.
	anyBot
)

// address returns the text less the name that addresses the bot. In a private
// chat only a leading mention does that; a later one is part of the sentence.
func (b body) address(me *models.User, group bool) (string, addressee) {
	for _, e := range b.entities {
		if e.Type != models.MessageEntityTypeBotCommand || e.Offset != 0 {
			continue
		}
		command, bot, named := strings.Cut(b.slice(0, e.Length), "@")
		if named && !strings.EqualFold(bot, me.Username) {
			return b.read(), anotherBot
		}
		text := command + b.slice(e.Length, len(b.units))
		if named || slices.ContainsFunc(b.entities, func(e models.MessageEntity) bool { return b.mentions(e, me) }) {
			return text, thisBot
		}
		return text, anyBot
	}
	for _, e := range b.entities {
		if !b.mentions(e, me) || !group && e.Offset != 0 {
			continue
		}
		before, after := b.readPart(0, e.Offset), b.readPart(e.Offset+e.Length, len(b.units))
		if before == "" {
			after = strings.TrimLeft(after, ",:")
		}
		return strings.TrimSpace(strings.TrimSuffix(before, " ") + after), thisBot
	}
	return b.read(), anyone
}

func (b body) mentions(e models.MessageEntity, me *models.User) bool {
	if e.Type == models.MessageEntityTypeTextMention {
		return e.User != nil && e.User.ID == me.ID
	}
	return e.Type == models.MessageEntityTypeMention && strings.EqualFold(b.slice(e.Offset, e.Offset+e.Length), "@"+me.Username)
}
