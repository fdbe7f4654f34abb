package telegram

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/noanswer"
)

// apiError is a failed call. It never holds the token.
type apiError struct {
	// cause is set if Telegram gave no answer, and the rest if it refused.
	cause       error
	code        int
	description string
	retryAfter  time.Duration
	migrateTo   int64
}

func (e *apiError) Error() string {
	switch {
	case e.cause != nil:
		return noanswer.Describe("Telegram", e.cause)
	case e.code == http.StatusUnauthorized:
		return "the token was rejected by Telegram; get the current one from @BotFather and set it with `ohmo config` or TELEGRAM_BOT_TOKEN"
	case e.code == http.StatusNotFound:
		return "Telegram answered 404 Not Found; check the token and api_base_url"
	case e.code == http.StatusConflict && strings.Contains(strings.ToLower(e.description), "webhook"):
		return "this Telegram bot has a webhook, which shuts out polling; if nothing needs it, remove it by opening https://api.telegram.org/bot<token>/deleteWebhook"
	case e.code == http.StatusConflict:
		return "another program is polling Telegram with this token; stop it, or give each program its own bot"
	}
	return fmt.Sprintf("Telegram answered %d: %s", e.code, e.description)
}

func (e *apiError) Unwrap() error {
	if e.code == http.StatusUnauthorized {
		return channels.ErrCredentials
	}
	return e.cause
}

// unwrapSDK drops the words that the SDK puts around an [apiError].
func unwrapSDK(err error) error {
	if failure, ok := errors.AsType[*apiError](err); ok {
		return failure
	}
	return err
}

// refused reports whether err is a 400 with one of the lower-case phrases.
// Telegram tells its refusals apart only in words.
func refused(err error, phrases ...string) bool {
	failure, ok := errors.AsType[*apiError](err)
	return ok && failure.code == http.StatusBadRequest && slices.ContainsFunc(phrases, func(phrase string) bool {
		return strings.Contains(strings.ToLower(failure.description), phrase)
	})
}

// migratedTo returns the new id of a group that has become a supergroup, or 0.
func migratedTo(err error) int64 {
	if failure, ok := errors.AsType[*apiError](err); ok {
		return failure.migrateTo
	}
	return 0
}

func permanent(err error) error { return &channels.SendError{Permanent: true, Err: err} }

// unavailable reports whether a newer feature was refused: for this call, or by a server that does not know it.
func unavailable(err error) bool {
	failure, ok := errors.AsType[*apiError](err)
	return ok && (failure.code == http.StatusBadRequest || failure.code == http.StatusNotFound)
}
