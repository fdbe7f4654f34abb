package channels

import "context"

// Attacher is a Channel that needs the gateway while it sends, and not only while it listens.
type Attacher interface {
	// Attach is called once on every replica, before any other use of the channel.
	Attach(Services)
}

// Services is what the gateway does for an [Attacher].
type Services interface {
	// Note returns one of the notes of [Receiver.Remember], or "".
	Note(ctx context.Context, key string) (string, error)

	// SetNotes stores all of some notes, or none. An empty value removes its note.
	SetNotes(ctx context.Context, notes map[string]string) error

	// Lock waits until nobody else holds this bot's lock, on any replica.
	Lock(ctx context.Context) (unlock func(), err error)

	// Admits reports whether the gateway listens to a user.
	Admits(ctx context.Context, user string) (bool, error)

	// Language is the gateway's, as a tag such as "zh".
	Language() string
}

// Kept starts the key of a note that comes back with a restored backup. Other notes do not,
// since a place in a chat's history would be out of date.
const Kept = "kept:"
