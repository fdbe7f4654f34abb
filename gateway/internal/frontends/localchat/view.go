package localchat

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/localchat/chatlines"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/chatapi"
)

const viewNote = "view"

// view picks the current conversation out of the chat, whose lines are of all conversations.
// It is the transcript from Start up to End, and then the lines after Line. The transcript
// stands in for lines that are of an earlier visit, of another app or too old to be kept.
type view struct {
	Persona string `json:"persona"`
	Start   int64  `json:"start"`
	End     int64  `json:"end"`
	Line    int64  `json:"line"`
	// Name changes when a client must drop what it shows.
	Name string `json:"name"`

	conversation *store.Conversation
	// stored is false until a line is added to a new view.
	stored bool
}

// view returns the stored one, or a new one if the conversation has moved on without it.
func (c *Channel) view(tx *store.Tx) (v view, err error) {
	// This is read first, so that a line added meanwhile is part of the view.
	last, lastErr := chatlines.LastID(tx)
	persona, personaErr := tx.PersonaAt(people.Local)
	_, found, findErr := c.conversation(tx)
	note, noteErr := tx.ChannelNote(people.Local.Channel, viewNote)
	if err := cmp.Or(lastErr, personaErr, findErr, noteErr); err != nil {
		return v, err
	}
	now := cmp.Or(found, &store.Conversation{StartSeq: 1, NextSeq: 1})
	v.stored = json.Unmarshal([]byte(note), &v) == nil
	wentOnElsewhere := now.Target.To != people.Local && now.NextSeq > v.End
	// A session that is resumed in an empty one starts where that did.
	var resumed bool
	if v.End == v.Start && now.NextSeq > v.End {
		if resumed, err = store.One(tx, store.Column[bool], `SELECT EXISTS (SELECT 1 FROM transcript WHERE conversation_id = $1 AND seq = $2 AND copied)`, now.ID, v.Start); err != nil {
			return v, err
		}
	}
	if !v.stored || v.Persona != persona || v.Start != now.StartSeq || v.End > now.NextSeq || wentOnElsewhere || resumed {
		v = view{Persona: persona, Start: now.StartSeq, End: now.NextSeq, Line: last, Name: fmt.Sprint(persona, ".", now.StartSeq, ".", now.NextSeq)}
	}
	v.conversation = now
	return v, nil
}

// viewBefore returns the view that l is about to join, and gives a user's line its place in the transcript.
func (c *Channel) viewBefore(tx *store.Tx, l *chatapi.Line) (view, error) {
	v, err := c.view(tx)
	if err != nil {
		return v, err
	}
	if l.From == "user" {
		l.Seq = v.conversation.NextSeq
	}
	if v.stored || l.From != "agent" || v.End == v.Start {
		return v, nil
	}
	// An answer is in the transcript before it reaches the chat, and must not show twice.
	last, err := tx.StoredEntries(v.conversation.ID, v.End-1, 1)
	if len(last) > 0 && !last[0].Copied && last[0].Text == l.Text {
		v.End--
		v.Name += "-"
	}
	return v, err
}

// keep stores the view. If it has lost lines, the transcript stands in up to the owner's next one.
func (v view) keep(tx *store.Tx, displaced []chatapi.Line) error {
	for _, lost := range displaced {
		if lost.ID <= v.Line {
			continue
		}
		next, err := chatlines.FirstPost(tx, v.Line)
		if err != nil {
			return err
		}
		if next != nil && next.Seq >= v.End {
			v.End, v.Line, v.stored = next.Seq, next.ID-1, false
		}
	}
	if v.stored {
		return nil
	}
	note, _ := json.Marshal(v) // Plain values always encode.
	return tx.SetChannelNote(people.Local.Channel, viewNote, string(note))
}
