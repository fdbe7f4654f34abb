package wire

import (
	"encoding/json"
	"slices"

	"github.com/ohmo-dev/ohmo/harness/model"
)

// Kept is the data of a [model.Opaque]. It is stored in users' transcripts, so
// its keys never change.
type Kept struct {
	// Origin names the model and the address that can read the signed data.
	Origin string `json:"origin,omitempty"`
	// Fresh means that the message was written without the signed data before it,
	// which the endpoint had refused.
	Fresh bool `json:"fresh,omitempty"`

	// Reasoning is not signed, so it goes to any endpoint of chat completions.
	Reasoning *string `json:"reasoning_content,omitempty"`
	// Think is reasoning that came in the text between think tags, and goes back there.
	Think string `json:"think,omitempty"`
	// ExtraContent is by the call's position, since the loop may rename ids.
	ExtraContent []json.RawMessage `json:"extra_content,omitempty"`
	Details      json.RawMessage   `json:"reasoning_details,omitempty"`

	// Parts is the order of a message whose reasoning stands among its text and calls.
	Parts []Part `json:"parts,omitempty"`
}

// Part is signed reasoning, the next call, or a stretch of the message's text.
type Part struct {
	Signed json.RawMessage `json:"signed,omitempty"`
	Call   bool            `json:"call,omitempty"`
	From   int             `json:"from,omitempty"`
	To     int             `json:"to,omitempty"`
	// ID and Phase are those of an item of the Responses format.
	ID    string `json:"id,omitempty"`
	Phase string `json:"phase,omitempty"`
}

func (p Part) signed() bool { return p.Signed != nil }

// Message is a message with those parts of its opaque data that the endpoint can read.
type Message struct {
	model.Message
	Kept Kept
}

// Piece is a [Part] with its content: one of Signed, Text and Call.
type Piece struct {
	Signed    json.RawMessage
	Text      string
	Call      *model.Call
	ID, Phase string
}

// Pieces returns an assistant's message in the order in which it was written. One
// that has been edited since loses its reasoning, which would be refused.
func (m *Message) Pieces() []Piece {
	parts := m.Kept.Parts
	if !m.fits(parts) {
		parts = append([]Part{{To: len(m.Text)}}, slices.Repeat([]Part{{Call: true}}, len(m.Calls))...)
	}
	pieces, calls := make([]Piece, 0, len(parts)), m.Calls
	for _, part := range parts {
		piece := Piece{Signed: part.Signed, Text: m.Text[part.From:part.To], ID: part.ID, Phase: part.Phase}
		if part.Call {
			piece.Call, calls = &calls[0], calls[1:]
		}
		if part.Call || part.signed() || !isBlank(piece.Text) {
			pieces = append(pieces, piece)
		}
	}
	return pieces
}

func (m *Message) fits(parts []Part) bool {
	calls, end := 0, 0
	for _, part := range parts {
		if part.From < 0 || part.From > part.To {
			return false
		}
		if end = max(end, part.To); part.Call {
			calls++
		}
	}
	return calls == len(m.Calls) && end == len(m.Text)
}

// open reads the messages' opaque data.
func (c *Client) open(history []model.Message, unsigned bool) []Message {
	messages := make([]Message, len(history))
	for i, m := range slices.Backward(history) {
		var kept Kept
		if m.Opaque != nil && m.Opaque.Format == c.format.Name && json.Unmarshal(m.Opaque.Data, &kept) != nil {
			kept = Kept{} // Damaged data must not end the conversation.
		}
		if unsigned || kept.Origin != "" && kept.Origin != c.origin {
			kept = Kept{Reasoning: kept.Reasoning}
		}
		messages[i], unsigned = Message{m, kept}, unsigned || kept.Fresh
	}
	return messages
}
