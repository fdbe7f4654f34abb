package slack

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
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
	Type        string `json:"type,omitempty"`
	Subtype     string `json:"subtype,omitempty"`
	Chat        string `json:"channel,omitempty"`
	User        string `json:"user,omitempty"`
	Bot         string `json:"bot_id,omitempty"`
	Text        string `json:"text,omitempty"`
	Stamp       stamp  `json:"ts"`
	Root        stamp  `json:"thread_ts,omitempty"`
	LatestReply stamp  `json:"latest_reply,omitempty"`
	Files       []file `json:"files,omitempty"`
	Cards       []card `json:"attachments,omitempty"`
	BotName     string `json:"username,omitempty"`
	BotProfile  struct {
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

// card is a forwarded message, a link's preview, or the body of an app's post.
type card struct {
	Forwarded bool   `json:"is_share"`
	Author    string `json:"author_name"`
	Text      string `json:"text"`
	Fallback  string `json:"fallback"`
}

func (c card) words() string { return cmp.Or(c.Text, c.Fallback) }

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

// fromHuman reports whether a human wrote m, as against a bot, an edit or a join.
func (m message) fromHuman(me *identity) bool {
	switch m.Subtype {
	case "", "file_share", "thread_broadcast", "me_message":
		return m.Chat != "" && m.Stamp != "" && m.User != "" && m.Bot == "" && m.User != me.user && m.User != "USLACKBOT"
	}
	return false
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
