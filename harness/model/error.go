package model

import "time"

// Failure is the kind of a provider's error.
type Failure string

// The kinds of failure. The first two pass with time.
const (
	Unavailable  Failure = "unavailable"
	RateLimited  Failure = "rate_limited"
	Unauthorized Failure = "unauthorized"
	OutOfQuota   Failure = "out_of_quota"
	UnknownModel Failure = "unknown_model"
	TooLong      Failure = "too_long"
	Refused      Failure = "refused"
)

// Error is a failed request.
type Error struct {
	Kind Failure
	// Advice is one plain sentence for the user: what went wrong, and the fix.
	Advice string
	// RetryAfter is the wait that the provider asked for, or the time until its
	// quota is renewed, if it says.
	RetryAfter time.Duration
	// Err is the cause, for logs.
	Err error
}

func (e *Error) Error() string {
	if e.Err == nil {
		return e.Advice
	}
	return string(e.Kind) + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// Passing reports whether the same request may succeed later.
func (e *Error) Passing() bool { return e.Kind == Unavailable || e.Kind == RateLimited }
