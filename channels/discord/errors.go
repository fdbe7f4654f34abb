package discord

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/noanswer"
)

var (
	errToken   = fmt.Errorf("%w by Discord; press Reset Token on the Bot page of the developer portal, and set the new one with `ohmo config` or DISCORD_BOT_TOKEN", channels.ErrCredentials)
	errContent = errors.New("the Message Content intent is off; switch it on under Privileged Gateway Intents, on the Bot page of Discord's developer portal")
)

// apiError is a failed call. It never holds the token.
type apiError struct {
	// cause is set if Discord gave no answer, and the rest if it refused.
	cause        error
	status, code int
	message      string
	retryAfter   time.Duration
	global       bool // retryAfter holds for every route
}

func (e *apiError) Error() string {
	switch {
	case e.cause != nil:
		return noanswer.Describe("Discord", e.cause)
	case e.status == http.StatusUnauthorized:
		return errToken.Error()
	case e.code == discordgo.ErrCodeMissingAccess || e.code == discordgo.ErrCodeMissingPermissions:
		return "Discord answered " + e.message + "; let the bot's role view the channel, read its history, send messages and attach files"
	}
	return fmt.Sprintf("Discord answered %d: %s (code %d)", e.status, e.message, e.code)
}

func (e *apiError) Unwrap() error {
	switch {
	case e.status == http.StatusUnauthorized:
		return channels.ErrCredentials
	case e.status == http.StatusRequestEntityTooLarge:
		return channels.ErrTooLarge
	case e.retryAfter > 0:
		return &channels.SendError{RetryAfter: e.retryAfter, Err: errors.New(e.Error())}
	}
	return e.cause
}

// refused reports whether Discord answered with one of its error codes.
func refused(err error, codes ...int) bool {
	failure, ok := errors.AsType[*apiError](err)
	return ok && slices.Contains(codes, failure.code)
}

// isPermanent reports whether Discord refused what was asked, and would again. A
// rejected token is not permanent: messages wait for a new one.
func isPermanent(err error) bool {
	failure, ok := errors.AsType[*apiError](err)
	if !ok {
		return false
	}
	const blockedByCloudflare = 40333
	return failure.status == http.StatusRequestEntityTooLarge ||
		slices.Contains([]int{http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound}, failure.status) &&
			!slices.Contains([]int{0, discordgo.ErrCodeOpeningDirectMessagesTooFast, blockedByCloudflare}, failure.code)
}

func permanent(err error) error { return &channels.SendError{Permanent: true, Err: err} }

// sendError marks a failed send as permanent if no later try can succeed.
func sendError(err error) error {
	if isPermanent(err) {
		return permanent(err)
	}
	return err
}
