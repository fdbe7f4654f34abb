package discord

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"slices"

	"github.com/bwmarrin/discordgo"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/cache"
	"github.com/ohmo-dev/ohmo/channels/internal/markdown"
	"github.com/ohmo-dev/ohmo/channels/internal/pace"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// draft is the body of a new message or an edit. The SDK's has no nonce.
type draft struct {
	Content string `json:"content,omitempty"`
	// Components is never nil: on an edit, an empty list removes the buttons.
	Components      []discordgo.ActionsRow           `json:"components"`
	AllowedMentions discordgo.MessageAllowedMentions `json:"allowed_mentions"`
	Flags           discordgo.MessageFlags           `json:"flags,omitempty"`
	Reference       *discordgo.MessageReference      `json:"message_reference,omitempty"`
	Attachments     []voiceAttachment                `json:"attachments,omitempty"`
	Nonce           string                           `json:"nonce,omitempty"`
	EnforceNonce    bool                             `json:"enforce_nonce,omitempty"`
}

// newDraft returns a message that notifies nobody by name and embeds no links.
func newDraft(content string, buttons [][]channels.Button) draft {
	return draft{
		Content:         content,
		Components:      actionRows(buttons),
		AllowedMentions: discordgo.MessageAllowedMentions{Parse: []discordgo.AllowedMentionType{}},
		Flags:           discordgo.MessageFlagsSuppressEmbeds,
	}
}

func draftOf(m channels.Outgoing) draft {
	if m.Part.Markup == "" {
		return newDraft(render(markdown.Document{{Text: m.Part.Plain}}), m.Buttons)
	}
	return newDraft(m.Part.Markup, m.Buttons)
}

// actionRows lays buttons out in at most five rows of five.
func actionRows(buttons [][]channels.Button) []discordgo.ActionsRow {
	const most = 5
	var rows [][]channels.Button
	for _, row := range buttons {
		rows = slices.AppendSeq(rows, slices.Chunk(row, most))
	}
	if len(rows) > most {
		rows = slices.Collect(slices.Chunk(slices.Concat(rows...), most))
	}
	actions := make([]discordgo.ActionsRow, min(len(rows), most))
	for i := range actions {
		for _, b := range rows[i] {
			actions[i].Components = append(actions[i].Components,
				discordgo.Button{Label: cmp.Or(clip.Line(b.Label, 80), "…"), Style: discordgo.SecondaryButton, CustomID: b.Data})
		}
	}
	return actions
}

// Send implements [channels.Channel].
func (c *Channel) Send(ctx context.Context, m channels.Outgoing) (string, error) {
	return c.post(ctx, m, draftOf(m), nil)
}

// Discord's codes for a reply to a message that the bot may not read.
const (
	codeReplyNeedsHistory     = 160002
	codeReferenceNeedsHistory = 160009
)

func (c *Channel) post(ctx context.Context, m channels.Outgoing, d draft, file *channels.File) (id string, err error) {
	to, err := c.destination(ctx, m.To)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(to + " " + cmp.Or(m.Key, rand.Text())))
	d.Nonce, d.EnforceNonce = hex.EncodeToString(sum[:12]), true
	defer func() {
		if id != "" {
			c.posted.Put(id, d.Nonce, cache.Forever)
		}
	}()
	if id, err = c.earlierCopy(ctx, to, m, d, file); id != "" || err != nil {
		return id, err
	}
	d.Reference = c.quoting(ctx, to, m.ReplyTo)
	if m.Silent {
		d.Flags |= discordgo.MessageFlagsSuppressNotifications
	}
	for {
		var sent message
		r := request{http.MethodPost, "/channels/" + to + "/messages", d, &sent}
		if file != nil {
			if r.body, err = upload(d, *file); err != nil {
				return "", err
			}
		}
		err = c.call(ctx, to, pace.Cost{InChat: true, Optional: m.Preview}, r)
		if d.Reference == nil || !refused(err, codeReplyNeedsHistory, codeReferenceNeedsHistory, discordgo.ErrCodeInvalidFormBody) {
			return sent.ID, sendError(err)
		}
		d.Reference = nil
	}
}

// quoting shows what is being answered, except in a private chat.
func (c *Channel) quoting(ctx context.Context, channel, id string) *discordgo.MessageReference {
	if parseSnowflake(id) == 0 {
		return nil
	}
	if r, err := c.room(ctx, channel); err != nil || r.private() {
		return nil
	}
	return &discordgo.MessageReference{MessageID: id, FailIfNotExists: new(false)}
}

// Edit implements [channels.Editor].
func (c *Channel) Edit(ctx context.Context, id string, m channels.Outgoing) error {
	in, err := c.destination(ctx, m.To)
	if err != nil {
		return err
	}
	err = c.call(ctx, in, pace.Cost{InChat: true, Optional: m.Preview}, request{method: http.MethodPatch, path: messagePath(in, id), body: draftOf(m)})
	if refused(err, discordgo.ErrCodeUnknownMessage, discordgo.ErrCodeUnknownChannel, discordgo.ErrCodeCannotEditFromAnotherUser, discordgo.ErrCodePerformedOperationOnArchivedThread) {
		return channels.ErrGone
	}
	return sendError(err)
}

// Delete implements [channels.Editor].
func (c *Channel) Delete(ctx context.Context, in channels.Address, id string) error {
	channel, err := c.destination(ctx, in)
	if err != nil {
		return err
	}
	err = c.call(ctx, channel, pace.Cost{}, request{method: http.MethodDelete, path: messagePath(channel, id)})
	if refused(err, discordgo.ErrCodeUnknownMessage, discordgo.ErrCodeUnknownChannel) {
		return nil
	}
	return sendError(err)
}

// Typing implements [channels.Typist]. Like a preview, it fails at once if the
// rate limits are tight.
func (c *Channel) Typing(ctx context.Context, in channels.Address) error {
	channel, err := c.destination(ctx, in)
	if err != nil {
		return err
	}
	return c.call(ctx, "typing "+channel, pace.Cost{Optional: true}, request{method: http.MethodPost, path: "/channels/" + channel + "/typing"})
}

func messagePath(channel, id string) string {
	return "/channels/" + parseSnowflake(channel).String() + "/messages/" + parseSnowflake(id).String()
}
