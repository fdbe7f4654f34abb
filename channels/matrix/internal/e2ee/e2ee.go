// Package e2ee is end-to-end encryption for Matrix, by mautrix. That library needs a C library
// unless it is built with the tag goolm, so a build without the tag leaves it out.
//
// Every key is one of the bot's notes. No call keeps anything in memory, and each that moves
// a ratchet holds the bot's lock, so any replica can encrypt at any time.
package e2ee

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/ohmo-dev/ohmo/channels"
)

var (
	// ErrUnreadable is wrapped by every failure to decrypt that is the message's own.
	ErrUnreadable = errors.New("cannot decrypt")
	// ErrNoKey means that a message's key has not arrived. It still may.
	ErrNoKey = fmt.Errorf("%w: the sender's app has not given the bot the key", ErrUnreadable)
	// ErrReplayed marks a copy of an earlier message.
	ErrReplayed = fmt.Errorf("%w: the message is a copy of an earlier one", ErrUnreadable)
	// ErrUnavailable is the answer of a build without the tag.
	ErrUnavailable = fmt.Errorf("%w or encrypt in this room: this ohmo was built without -tags goolm, which releases have", ErrUnreadable)
)

// Device is a login of the bot's.
type Device struct {
	Client                  *http.Client
	Server, User, ID, Token string
	Services                channels.Services
}

// Room is an encrypted room.
type Room struct {
	ID      string
	Readers []string
	// Settings is the content of its m.room.encryption event.
	Settings json.RawMessage
}

// Event is an encrypted event in a room.
type Event struct {
	Room, ID, Sender string
	Content          json.RawMessage
	// IsNew marks one that will be acted on, and so must be no copy. Only the listener may set it.
	IsNew bool
}

// Signing is what a device needs to vouch for itself with its account's identity.
type Signing struct {
	Password, RecoveryKey string
	// MayCreate allows making an identity for an account that has none.
	MayCreate bool
}
