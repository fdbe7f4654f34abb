package channels

import (
	"errors"
	"time"
)

var (
	// ErrCredentials means that the platform refused the bot's token.
	ErrCredentials = errors.New("the token was rejected")
	// ErrGone means that a message can no longer be edited, or a file fetched.
	ErrGone = errors.New("the message is gone")
	// ErrTooLarge means that a file is over the platform's limit.
	ErrTooLarge = errors.New("the file is too large")
)

// SendError says what to do about a failed send or edit. An error of any other
// type is taken as passing, and the message is tried again.
type SendError struct {
	// Permanent means that no later try can succeed: the chat is gone, or it
	// has blocked the bot.
	Permanent bool
	// RetryAfter is how long the platform wants the chat left alone.
	RetryAfter time.Duration
	Err        error
}

func (e *SendError) Error() string { return e.Err.Error() }
func (e *SendError) Unwrap() error { return e.Err }
