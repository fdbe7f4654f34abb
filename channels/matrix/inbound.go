package matrix

import (
	"context"
	"slices"

	"github.com/ohmo-dev/ohmo/channels"
)

// audience is whom a message is for.
type audience int

const (
	theBot audience = iota // or perhaps the bot, if the message is marked as unaddressed
	theGroup
)

// normalise returns what a human said, and to whom. id is that of the message, and e may be an edit of it.
func (c *Channel) normalise(ctx context.Context, r *room, id string, e event) (heard channels.Message, to audience, err error) {
	bot, m := c.config.UserID, e.content()
	heard = channels.Message{Key: bot + ":" + id, ID: messageID(r.id, id), From: r.sender(e.Sender), Sent: e.time()}
	if heard.In, heard.Group = c.addressIn(r, e.Sender); heard.Group {
		heard.GroupName = r.get("m.room.name").Name
	}
	heard.In.Thread = m.Relation.thread()
	if quoted := m.Relation.ReplyTo.Event; quoted != "" && !m.Relation.FallingBack {
		if heard.Quote, err = c.readQuote(ctx, r, quoted); err != nil {
			return heard, to, err
		}
	}
	whole, attachments := read(r.id, e)
	text, named := m.withoutAddress(whole, r.sender(bot), heard.Group)
	mentioned := m.mentioned()
	addressed := !heard.Group || named || slices.Contains(mentioned, bot) || heard.Quote != nil && heard.Quote.FromBot
	text, isCommand := c.asCommand(text, addressed)
	if heard.Text, heard.Attachments = text, attachments; text == "" && len(attachments) == 0 && heard.Quote == nil {
		if heard.Text = whole; whole == "" { // a mention alone is a greeting
			heard.Attachments = []channels.Attachment{{Kind: "empty message", Unreadable: true}}
		}
	}
	if addressed || c.config.GroupPolicy == "open" || isCommand && len(mentioned) == 0 {
		return heard, theBot, nil
	}
	toOthers := len(mentioned) > 0 || heard.Quote != nil && heard.Quote.Author.ID != e.Sender
	if heard.Unaddressed = true; heard.In.Thread != "" && !toOthers {
		return heard, theBot, nil
	}
	return heard, theGroup, nil
}

// handle gives the gateway an event that is not the bot's own, and has been decrypted if it can be.
func (l *listener) handle(ctx context.Context, r *room, e event) error {
	m, how := e.content(), useOf(e.Type)
	switch {
	case how == redaction:
		return l.deleted(ctx, r, e)
	case how == ignored, e.isRedacted(), m.isFromBot(), slices.Contains(l.config.BridgeBots, e.Sender):
		return nil
	case how == reaction:
		return l.reacted(ctx, r, e)
	case m.Relation.Type == relReplace && e.Type != typeEncrypted:
		return l.edited(ctx, r, e)
	case m.Relation.Type == relAnnotation, m.Relation.Type == "m.reference" && (how == unknown || e.Type == typeEncrypted):
		return nil // It only adds to another event, as each step of a live location does.
	}
	heard, to, err := l.normalise(ctx, r, e.ID, e)
	switch {
	case err != nil:
		return err
	case to == theGroup:
		return notStored(l.observer.Overheard(ctx, heard))
	case !heard.Group:
		if err := l.notePrivate(ctx, e.Sender, r.id); err != nil {
			return err
		}
	}
	return notStored(l.receiver.Message(ctx, heard))
}

func (l *listener) notePrivate(ctx context.Context, user, room string) error {
	if last, err := l.services.Note(ctx, privateNote+user); err != nil || last == room {
		return notStored(err)
	}
	return notStored(l.services.SetNotes(ctx, map[string]string{privateNote + user: room}))
}
