package channels

import (
	"bytes"
	"io"
	"time"
)

// Address is a place where messages go.
type Address struct {
	Channel string `json:"channel"`
	Chat    string `json:"chat,omitempty"`
	// Thread is a thread or topic within the chat.
	Thread string `json:"thread,omitempty"`
	// User, with no Chat, means the private chat with that account.
	User string `json:"user,omitempty"`
}

// Sender is a human's account. Adapters drop what bots and anonymous senders write.
type Sender struct {
	// ID never changes. Username may, and has no leading "@".
	ID, Username string
	// Name is for display only.
	Name string
	// Language is a tag such as "zh-CN", and Timezone a name such as
	// "Asia/Shanghai", where the platform tells.
	Language, Timezone string
}

// Message is something said to the bot: in a private chat, or in a group by
// addressing it or as the group's policy allows.
type Message struct {
	// Key is the same each time the platform repeats this message, and unique
	// within the channel, also when the bot's account changes.
	Key string
	// ID is the platform's id, for [Outgoing.ReplyTo].
	ID   string
	From Sender
	In   Address
	// Sent is when the platform took the message, by its clock. It may be zero.
	Sent time.Time
	// Edited is when it was last changed, for [Observer.Edited].
	Edited time.Time `json:",omitzero"`
	// Group is false in a private chat. GroupName may be empty.
	Group     bool
	GroupName string
	// Unaddressed marks a message in a group's thread that addresses nobody. It
	// counts only if its sender is already talking to the bot there.
	Unaddressed bool
	// ForAnyBot marks a command in a group that names no bot. It counts only if it is one of ohmo's.
	ForAnyBot bool
	// Text is the text or caption, less the mention that addressed the bot. A
	// command starts with "/name", whatever form the platform gives it.
	Text        string
	Quote       *Quote
	Attachments []Attachment
	// Album is the same on messages that the sender posted as one.
	Album string
	// Unfinished marks a text so near the app's limit that the app may have cut a longer one
	// there. Its rest is then waited for, briefly.
	Unfinished bool
}

// Quote is the earlier message that a message replies to, or forwards.
type Quote struct {
	Author Sender
	// FromBot marks one of the bot's own messages.
	FromBot bool
	Text    string
	// Attachments are fetched for the model, as a message's own are.
	Attachments []Attachment
}

// Attachment describes something other than text in a message.
type Attachment struct {
	// Kind is [Photo], [VoiceNote] or another plain word: "file", "sticker". For what the
	// channel cannot read, it is the platform's name of the type.
	Kind string `json:"kind"`
	// Name is a file's name or a sticker's emoji, if it has one.
	Name string `json:"name,omitempty"`
	// Ref is for [Downloader], and empty if there is nothing to fetch. It is
	// stored, so it holds no secret and works after a restart.
	Ref string `json:"ref,omitempty"`
	// Size is in bytes, and 0 if unknown.
	Size int64 `json:"size,omitempty"`
	// Text is the content of what is no file, such as a poll's options or a place's coordinates.
	Text string `json:"text,omitempty"`
	// Unreadable marks a type whose content the channel cannot get.
	Unreadable bool `json:"unreadable,omitempty"`
}

// The kinds of attachment that get special treatment.
const (
	Photo     = "photo"
	VoiceNote = "voice note"
)

// Click is a press of a [Button]. Data comes from the client: trust only From.
type Click struct {
	From Sender
	Data string
}

// Part is one message's worth of rendered text. It may be stored and sent later.
type Part struct {
	// Markup is in the platform's own format.
	Markup string `json:"markup"`
	// Plain is sent in its place if the platform refuses the markup.
	Plain string `json:"plain"`
	// Rich, if set, is tried first. It has what Markup cannot show, such as a table.
	Rich string `json:"rich,omitempty"`
}

// Outgoing is one message from the bot.
type Outgoing struct {
	To   Address
	Part Part
	// Buttons holds rows of buttons.
	Buttons [][]Button
	// ReplyTo is the message being answered. The channel decides whether to
	// quote it, and sends all the same if it is gone.
	ReplyTo string
	// Key is the same on every try of one message, for platforms that can
	// drop repeats.
	Key string
	// MaybeSentSince is set if an earlier try, made after this time, may have
	// arrived. A channel that can find that copy returns its id and sends nothing.
	MaybeSentSince time.Time
	// Silent asks for no notification sound.
	Silent bool
	// Preview marks a message that may be skipped. It fails at once if the rate
	// limits are tight, and never uses up what a real message needs.
	Preview bool
	// SoFar is set on a preview of a reply. It is the Markdown so far, which as a rule only grows.
	SoFar string
}

// Button is a labelled choice under a message.
type Button struct {
	Label string `json:"label"`
	// Data comes back in a [Click]. It holds at most 64 bytes.
	Data string `json:"data"`
}

// File is a file to post.
type File struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

// Content returns the file's data as a [FileStreamer] takes it.
func (f File) Content() *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(f.Data), 0, int64(len(f.Data)))
}

// Command is an entry in the app's command menu. Name has no slash.
type Command struct {
	Name, Description string
}
