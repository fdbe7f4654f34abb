package telegram

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/go-telegram/bot/models"

	"github.com/ohmo-dev/ohmo/channels"
)

// message is a message, or an external reply, which has the same fields for content. The SDK's type
// alone would hide a field that it does not know, and fail for one that it cannot decode.
type message struct {
	models.Message
	fields map[string]json.RawMessage
	// broken names the fields that could not be decoded.
	broken []string
}

// decodeMessage returns nil if raw is no object.
func decodeMessage(raw json.RawMessage) *message {
	m := &message{}
	if json.Unmarshal(raw, &m.fields) != nil || m.fields == nil {
		return nil
	}
	if json.Unmarshal(raw, &m.Message) == nil {
		return m
	}
	m.Message = models.Message{}
	for _, key := range slices.Sorted(maps.Keys(m.fields)) {
		one, _ := json.Marshal(map[string]json.RawMessage{key: m.fields[key]}) // it was JSON a moment ago
		if json.Unmarshal(one, new(models.Message)) != nil || json.Unmarshal(one, &m.Message) != nil {
			m.broken = append(m.broken, key)
		}
	}
	return m
}

func (m *message) has(field string) bool { return m.fields[field] != nil }

func (m *message) isService() bool { return slices.ContainsFunc(serviceFields, m.has) }

// content returns the message's words and all else that it holds, of which there is always something.
func (m *message) content() (body, []channels.Attachment) {
	text, attached := bodyOf(&m.Message), attachmentsOf(&m.Message)
	var rich richNode
	if m.has("rich_message") && json.Unmarshal(m.fields["rich_message"], &rich) == nil {
		var within []channels.Attachment
		text, within = rich.read()
		attached = append(attached, within...)
	} else if m.has("rich_message") {
		attached = append(attached, unreadable("rich_message"))
	}
	// Beside content that was read, a new field is taken for a detail of it.
	understood := len(attached) > 0 || !text.empty() && m.Caption == ""
	for _, key := range slices.Sorted(maps.Keys(m.fields)) {
		isNew := !understood && key != "origin" && !slices.Contains(knownFields, key)
		isBroken := key != "rich_message" && slices.Contains(m.broken, key) && slices.Contains(contentFields, key)
		if isNew || isBroken || slices.Contains(closedFields, key) {
			attached = append(attached, unreadable(key))
		}
	}
	if text.empty() && len(attached) == 0 {
		// A Bot API server passes on nothing of a type that is newer than itself.
		attached = append(attached, unreadable(unsupported))
	}
	return text, attached
}

const unsupported = "unsupported message"

func unreadable(kind string) channels.Attachment {
	return channels.Attachment{Kind: kind, Unreadable: true}
}
