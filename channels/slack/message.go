package slack

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/markdown"
)

// stamp is Slack's "ts": a message's id within its chat, and its time.
type stamp string

func stampOf(t time.Time) stamp { return stamp(fmt.Sprintf("%d.%06d", t.Unix(), t.Nanosecond()/1000)) }

func (s stamp) time() time.Time {
	micros, err := strconv.ParseInt(strings.Replace(string(s), ".", "", 1), 10, 64)
	if err != nil {
		return time.Time{}
	}
	return time.UnixMicro(micros)
}

func (s stamp) compare(other stamp) int { return s.time().Compare(other.time()) }
func (s stamp) after(other stamp) bool  { return s.compare(other) > 0 }

func later(a, b stamp) stamp {
	if a.after(b) {
		return a
	}
	return b
}

// message is what events and history have in common. The SDK's type cannot tell
// a voice clip, and fails a whole page for one block that it cannot decode.
type message struct {
	Type        string   `json:"type,omitempty"`
	Subtype     string   `json:"subtype,omitempty"`
	Chat        string   `json:"channel,omitempty"`
	User        string   `json:"user,omitempty"`
	Team        string   `json:"user_team,omitempty"` // set in a channel that workspaces share
	Bot         string   `json:"bot_id,omitempty"`
	Text        string   `json:"text,omitempty"`
	Stamp       stamp    `json:"ts"`
	Root        stamp    `json:"thread_ts,omitempty"`
	LatestReply stamp    `json:"latest_reply,omitempty"`
	Files       []file   `json:"files,omitempty"`
	Cards       []card   `json:"attachments,omitempty"`
	Blocks      []*block `json:"blocks,omitempty"`
	Hidden      bool     `json:"hidden,omitempty"`
	Edited      struct {
		At stamp `json:"ts"`
	} `json:"edited,omitzero"`
	// Change is not Slack's. It is the subtype of the event that told of an edit or a deletion.
	Change     string `json:"ohmo_change,omitempty"`
	BotName    string `json:"username,omitempty"`
	BotProfile struct {
		Name string `json:"name"`
	} `json:"bot_profile,omitzero"`
	Metadata struct {
		Payload struct {
			Key string `json:"key"`
		} `json:"event_payload"`
	} `json:"metadata,omitzero"`
}

type file struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Size     int64  `json:"size"`
	MIME     string `json:"mimetype"`
	Subtype  string `json:"subtype"`
	Mode     string `json:"mode"`
	External bool   `json:"is_external"`
}

// card is a forwarded message, a pasted table, a link's preview, or the body of an app's post.
type card struct {
	Forwarded bool     `json:"is_share"`
	Linked    bool     `json:"is_msg_unfurl,omitempty"`
	OfApp     bool     `json:"is_app_unfurl,omitempty"`
	OfURL     string   `json:"from_url,omitempty"`
	Author    string   `json:"author_name"`
	Text      string   `json:"text"`
	Fallback  string   `json:"fallback"`
	Files     []file   `json:"files,omitempty"`
	Blocks    []*block `json:"blocks,omitempty"`
	Originals []struct {
		Message message `json:"message"`
	} `json:"message_blocks,omitempty"`
}

func (c card) isQuote() bool { return c.Forwarded || c.Linked }

// isPreview reports whether a site or an app made c for a link, so that it is not the sender's word.
func (c card) isPreview() bool { return !c.isQuote() && (c.OfApp || c.OfURL != "") }

// read returns a card's words, in Slack's syntax, and all else that it holds.
func (c card) read() (string, []channels.Attachment) {
	whole := message{Text: c.Text, Files: c.Files, Blocks: c.Blocks}
	for _, original := range c.Originals {
		whole.Blocks = slices.Concat(whole.Blocks, original.Message.Blocks)
	}
	text, attached := whole.read()
	return cmp.Or(text, c.Fallback), attached
}

// read returns the words of m's author, in Slack's syntax, and all else that it holds apart from quotations.
func (m message) read() (string, []channels.Attachment) {
	var r blockReader
	for _, f := range m.Files {
		r.attached = append(r.attached, f.attachment())
	}
	parts := []string{m.Text}
	for _, b := range m.Blocks {
		// Slack repeats rich text in the message's text, and so do many apps with their blocks.
		if b != nil && (b.Type != "rich_text" || m.Text == "") {
			if text := r.block(b); text != m.Text {
				parts = append(parts, text)
			}
		}
	}
	for _, c := range m.Cards {
		if !c.isQuote() && !c.isPreview() {
			text, attached := c.read()
			parts, r.attached = append(parts, text), append(r.attached, attached...)
		}
	}
	if m.Subtype == "ekm_access_denied" || !slices.Contains(knownSubtypes, m.Subtype) {
		r.attached = append(r.attached, channels.Attachment{Kind: m.Subtype, Unreadable: true})
	}
	return markdown.JoinFilled("\n\n", parts), r.attached
}

func isPrivate(chat string) bool { return strings.HasPrefix(chat, "D") }

// thread returns the root of the thread that m is a reply in, if it is one.
func (m message) thread() stamp {
	if m.Root == m.Stamp {
		return ""
	}
	return m.Root
}

func (m message) isFrom(me *identity) bool {
	return m.User == me.user || m.Bot != "" && m.Bot == me.bot
}

// fromHuman reports whether a human wrote m, as against a bot or Slack itself.
func (m message) fromHuman(me *identity) bool {
	isNotice := m.Hidden || slices.Contains(noticeSubtypes, m.Subtype)
	return !isNotice && m.Chat != "" && m.Stamp != "" && m.Bot == "" && isHuman(m.User, me)
}

func isHuman(user string, me *identity) bool {
	return user != "" && user != me.user && user != "USLACKBOT"
}

func (f file) attachment() channels.Attachment {
	a := channels.Attachment{Kind: "file", Name: f.Name, Size: f.Size}
	if !f.External && f.Mode != "tombstone" && f.Mode != "hidden_by_limit" {
		a.Ref = f.ID
	}
	switch family, format, _ := strings.Cut(f.MIME, "/"); {
	case f.Subtype == "slack_audio":
		a.Kind = channels.VoiceNote
	case family == "image" && (format == "png" || format == "jpeg" || format == "gif" || format == "webp"):
		a.Kind = channels.Photo
	case family == "audio" || family == "video":
		a.Kind = family
	}
	return a
}
