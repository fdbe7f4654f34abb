// Package channels defines what a chat platform must do for ohmo. Each
// subpackage adapts one platform.
//
// [Channel] is small on purpose. Further abilities are separate interfaces that
// a channel may also implement.
package channels

import (
	"context"
	"io"
	"net/http"
)

// Channel is one bot account on one platform. Its methods are safe for
// concurrent use, and Split and Send work whether or not Listen is running.
type Channel interface {
	// Name is the channel's key in the configuration, such as "telegram".
	Name() string

	// Listen hands each chat's events to r one at a time, in order, until ctx ends.
	// It acknowledges an event to the platform only after r has returned nil
	// for it, and otherwise offers it again. It rides out failures itself and
	// reports them through r.Health, so it returns only ctx's error.
	Listen(ctx context.Context, r Receiver) error

	// Split renders Markdown as parts that each fit one message. Blank input
	// gives no parts.
	Split(markdown string) []Part

	// Send posts one message and returns its id. It waits for its turn under
	// the platform's rate limits, and tries once: see [SendError].
	Send(ctx context.Context, m Outgoing) (id string, err error)
}

// Receiver takes what a channel hears. A nil error means that the event is
// stored, or deliberately ignored. Events may be repeated, and those of different
// chats may come at once.
type Receiver interface {
	Message(ctx context.Context, m Message) error

	// Click returns a few words of plain text for the person who clicked.
	Click(ctx context.Context, c Click) (toast string, err error)

	// Health reports the connection's state: nil as soon as it works, and the
	// reason while it does not.
	Health(err error)

	// Remember durably stores a small note for this bot account, such as a cursor
	// into a chat's history. An empty value removes the note.
	Remember(ctx context.Context, key, value string) error

	// Recall returns the notes whose keys start with prefix, by whole key.
	Recall(ctx context.Context, prefix string) (map[string]string, error)
}

// Webhook is a Channel that the platform calls over HTTP. Listen still runs, on
// one replica, to register the address, catch up and report health.
type Webhook interface {
	// Handler returns nil if the channel is not set up to be called. Otherwise it
	// serves on every replica, and may call r from many requests at once.
	Handler(r Receiver) http.Handler
}

// Downloader is a Channel that can fetch attachments.
type Downloader interface {
	// Download opens the attachment with a Ref. It returns [ErrTooLarge] if the
	// platform will not hand it over for its size, and [ErrGone] if it never will.
	Download(ctx context.Context, ref string) (io.ReadCloser, error)
}

// ThreadReader is a Channel that can read a thread's history.
type ThreadReader interface {
	// Thread returns up to limit messages that came just before the one with id
	// before, oldest first, and always the one that started the thread.
	Thread(ctx context.Context, in Address, before string, limit int) ([]Quote, error)
}

// GroupCreator is a Channel whose bot can start a group.
type GroupCreator interface {
	// CreateGroup returns the id of a new chat that holds the bot and user.
	CreateGroup(ctx context.Context, name, user string) (chat string, err error)
}

// Editor is a Channel that can change its messages. Replies stream on an
// Editor; elsewhere they arrive whole. Both methods are safe to repeat.
type Editor interface {
	// Edit replaces a message's text and buttons. It returns [ErrGone] if the
	// message can no longer be edited.
	Edit(ctx context.Context, id string, m Outgoing) error

	// Delete removes a message. One that is already gone is no error.
	Delete(ctx context.Context, in Address, id string) error
}

// Typist is a Channel that can show that a reply is being written.
type Typist interface {
	// Typing shows the sign for about five seconds.
	Typing(ctx context.Context, in Address) error
}

// TypingStopper is a [Typist] whose sign stays until it is taken away.
type TypingStopper interface {
	StopTyping(ctx context.Context, in Address) error
}

// Drafter is an [Editor] that can show a reply in progress without posting a message.
type Drafter interface {
	// Draft shows a preview for 30 s, or until the bot's next message. m's Key is the same throughout
	// one reply. Where there are no drafts it returns [errors.ErrUnsupported], and a message is edited instead.
	Draft(ctx context.Context, m Outgoing) error
}

// FileSender is a Channel that can post files.
type FileSender interface {
	// SendFile posts a picture, a recording or a film as one where it can, Opus in Ogg as a
	// voice note, and anything else as a file. It ignores m's Part and Buttons. Errors are as for Send.
	SendFile(ctx context.Context, m Outgoing, f File) (id string, err error)
}

// FileStreamer is a [FileSender] that need not be handed a whole file in memory.
type FileStreamer interface {
	// StreamFile is SendFile for content that may be on disk.
	StreamFile(ctx context.Context, m Outgoing, name string, content *io.SectionReader) (id string, err error)
}

// MenuSetter is a Channel whose app can list the bot's commands.
type MenuSetter interface {
	SetMenu(ctx context.Context, commands []Command) error
}

// Checker is a Channel that can try its credentials without receiving anything.
type Checker interface {
	// Check returns the bot's public name, such as "@ohmo_bot". The error wraps
	// [ErrCredentials] if the platform refused them. If they work but lack a scope
	// or an intent, it returns the name together with an error that says which.
	Check(ctx context.Context) (bot string, err error)
}

// Advisor is a [Checker] that knows of settings under which the bot works, but misses something.
type Advisor interface {
	// Advice says what the last Check found and how to change it, or is empty.
	Advice() string
}
