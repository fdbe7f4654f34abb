// Package chattest is what all the chat platforms' stand-ins can do, so that one
// suite of tests serves every channel.
package chattest

import (
	"path"
	"slices"
	"strings"
	"time"
)

// Platform is a chat platform as its users see it. Users are numbered, and user
// 7 has the display name "User 7". Methods that wait fail the test in the end,
// and belong on the test's goroutine.
type Platform interface {
	// Name is the channel's key in the configuration.
	Name() string
	// Environ holds the credentials and the base URL that point a gateway here.
	Environ() []string
	// Secrets lists the credentials, which must never reach a log or a chat.
	Secrets() []string
	// UserID is a user's id as allow_from and owner take it.
	UserID(user int) string

	// Private is a user's private chat with the bot. The bot can open it too.
	Private(user int) Place
	// Group is a new group that holds the bot and every user.
	Group() Place
	// Thread has a user post text in a group without addressing the bot, and
	// returns the thread that starts there.
	Thread(group Place, user int, text string) Place

	// Say posts a message, and returns what Repeat needs.
	Say(p Post) (id string)
	// Edit has the sender change the text of a message from Say. A mention in it stays.
	Edit(id, text string)
	// React has a user put a thumbs-up on one of the bot's messages.
	React(user int, m Message)
	// Kinds lists what users can send besides plain text, files and voice notes.
	Kinds() []Kind
	// Repeat delivers a message again, as the platform does when it missed the ack.
	Repeat(id string)
	// SendUnknownEvent delivers an event of a type that nobody knows.
	SendUnknownEvent()
	// Click presses the button whose label starts with label. m may be stale.
	// The result waits for the ack, and returns what the user alone is told.
	Click(user int, m Message, label string) (toast func() string)

	// Messages returns the bot's messages in a chat and its threads, oldest first.
	// They leave out deleted ones, and those that one user alone can see.
	Messages(chat Place) []Message
	// Wait returns Messages once ok accepts them. what names the wait in a failure.
	Wait(chat Place, what string, ok func([]Message) bool) []Message
	// WaitListening returns once a gateway is connected and would hear a message.
	// Just after a kill, the dead gateway's connection may still count.
	WaitListening()
	// WaitTaken returns once every event so far has been acknowledged or, where
	// there are no acks, written to a connection.
	WaitTaken()
	// Downloads counts the attempts to fetch an attachment.
	Downloads() int

	// Disconnect drops the connection and refuses new ones until the result is
	// called. What is said meanwhile is not redelivered or replayed if the platform
	// has a history to read it from.
	Disconnect() (restore func())
	// Throttle refuses the next post with the platform's 429, and asks for a pause.
	Throttle(pause time.Duration)
	// Violations describes the posts and edits that came during a pause.
	Violations() []string
	// LoseAnswer carries out the next post that holds text, and then closes the
	// connection without answering.
	LoseAnswer(text string)
	// Block makes every later post to a user's private chat fail for good.
	Block(user int)
}

// Kind is one kind of message, in the shape that the platform gives it.
type Kind struct {
	Name string
	// Say posts it, as one message.
	Say func(user int, in Place)
	// Shows lists its content, all of which the model must be told. For a type that nobody
	// knows, that is the type's name.
	Shows []string
	// File is the content of a file that comes with it, if one does.
	File []byte
}

// Place is a chat, or a thread within one.
type Place struct{ Chat, Thread string }

// Post is a user's message.
type Post struct {
	User int
	In   Place
	// Text may start with "/" for a command, which is then given in the way that
	// works in that place: as a slash command, or with a prefix.
	Text string
	// Mention addresses the bot.
	Mention bool
	// Files go with the text, as one message or one album.
	Files []File
	// ReplyTo is an id from Say. The message quotes that one or, where the app has no quoting, is in its thread.
	ReplyTo string
}

// File is an attachment.
type File struct {
	Name string
	Data []byte
	// Picture and Voice say how the platform presents it. Plays marks a recording or a film
	// of the bot's that has a player in the chat.
	Picture, Voice, Plays bool
	// Size, if set, is claimed in place of the length of Data. A download then
	// gives that many bytes, or the platform's refusal.
	Size int64
}

// Message is one of the bot's messages, as a reader now sees it.
type Message struct {
	ID string
	In Place
	// Text is what is visible, with markup parsed away and escapes undone.
	Text string
	// Buttons holds the labels, and Data what each sends back.
	Buttons, Data []string
	Files         []File
	// Edits counts the changes since it was posted.
	Edits int
	// Notifies is true if any version of it pinged a crowd or a person by name.
	Notifies bool
}

// NamedAsMedia reports whether a file has a player in the apps that go by its name.
func NamedAsMedia(name string) bool {
	return slices.Contains([]string{".ogg", ".mp3", ".m4a", ".wav", ".mp4", ".mov"}, strings.ToLower(path.Ext(name)))
}

// IsOpus reports whether data starts as Opus in Ogg does.
func IsOpus(data []byte) bool {
	return len(data) > 36 && string(data[:4]) == "OggS" && string(data[28:36]) == "OpusHead"
}

// IsMP4 reports whether data starts as MP4 does, with or without a picture.
func IsMP4(data []byte) bool { return len(data) > 8 && string(data[4:8]) == "ftyp" }
