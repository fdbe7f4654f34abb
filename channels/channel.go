// Package channels defines what a chat platform must do for ohmo. Each
// subpackage adapts one platform.
//
// [Channel] is small on purpose. Further abilities are separate interfaces that
// a channel may also implement.
package channels

import "context"

// Channel is one bot account on one platform. Its methods are safe for
// concurrent use, and Split and Send work whether or not Listen is running.
type Channel interface {
	// Name is the channel's key in the configuration, such as "telegram".
	Name() string

	// Listen hands events to r one at a time, in arrival order, until ctx ends.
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
// stored, or deliberately ignored. Events may be repeated.
type Receiver interface {
	Message(ctx context.Context, m Message) error

	// Click returns a few words of plain text for the person who clicked.
	Click(ctx context.Context, c Click) (toast string, err error)

	// Health reports the connection's state: nil as soon as it works, and the
	// reason while it does not.
	Health(err error)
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

// FileSender is a Channel that can post files. Errors are as for Send.
type FileSender interface {
	SendFile(ctx context.Context, to Address, f File) (id string, err error)
}

// MenuSetter is a Channel whose app can list the bot's commands.
type MenuSetter interface {
	SetMenu(ctx context.Context, commands []Command) error
}

// Checker is a Channel that can try its credentials without receiving anything.
type Checker interface {
	// Check returns the bot's public name, such as "@ohmo_bot". The error wraps
	// [ErrCredentials] if the platform refused them.
	Check(ctx context.Context) (bot string, err error)
}
