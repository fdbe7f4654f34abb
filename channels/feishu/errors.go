package feishu

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/noanswer"
)

// Feishu's error codes.
const (
	codeBadParameter   = 230001
	codeBotDisabled    = 230006
	codeRecalled       = 230011
	codeNoThread       = 230019
	codeChatThrottled  = 230020
	codeTooLong        = 230025
	codeNoPermission   = 230027
	codeStillSending   = 230049
	codeInvisible      = 230050
	codeTypeNotAllowed = 230054
	codeNoThreadsHere  = 230071
	codeBadCard        = 230099
	codeDeleted        = 230110
	codeFileTooLarge   = 234037
	codeCardInUse      = 200810
	codeStreamTimedOut = 200850
	codeStreamOff      = 300309
	codeStaleSequence  = 300317
	codeAppThrottled   = 99991400
	codeQuotaSpent     = 99991403
	codeBadToken       = 99991663
	codeBadAppToken    = 99991664
	codeBadTokenForm   = 99991671
	codeMissingScope   = 99991672
	codeBadMessageID   = 99992354
)

// apiError is a failed call. It never holds a secret.
type apiError struct {
	// cause is set if Feishu gave no answer, and the rest if it refused.
	cause        error
	status, code int
	message      string
	retryAfter   time.Duration
}

func (e *apiError) Error() string {
	switch {
	case e.cause != nil:
		return noanswer.Describe("Feishu", e.cause)
	case e.code == 0:
		return fmt.Sprintf("the answer, with status %d, is not one of Feishu's%s", e.status, noanswer.CheckRoute)
	case e.badCredentials():
		return fmt.Sprintf("the app id or secret was rejected by Feishu (%d: %s); check app_id, app_secret, and that domain names the platform where the app was made", e.code, e.message)
	case e.code == codeQuotaSpent:
		return fmt.Sprintf("your organisation has spent this month's API calls on Feishu (%d), so answers wait; "+
			"the quota is renewed on the 1st, or an administrator can upgrade the plan", e.code)
	case e.code == codeMissingScope:
		return "the Feishu app lacks a scope; add it and publish a new version: " + e.message
	}
	return fmt.Sprintf("Feishu answered %d: %s", e.code, e.message)
}

func (e *apiError) Unwrap() error {
	switch {
	case e.badCredentials():
		return channels.ErrCredentials
	case e.code == codeQuotaSpent:
		return &channels.SendError{RetryAfter: e.retryAfter, Err: errors.New(e.Error())}
	}
	return e.cause
}

// badCredentials knows the codes of the token's route and of the socket's.
func (e *apiError) badCredentials() bool {
	return slices.Contains([]int{10003, 10014, 10015, 1000040345}, e.code)
}

func hasCode(err error, codes ...int) bool {
	failure, ok := errors.AsType[*apiError](err)
	return ok && slices.Contains(codes, failure.code)
}

// lacksRights reports whether a change in the developer console would cure err.
func lacksRights(err error) bool {
	return hasCode(err, codeMissingScope, codeNoPermission, codeBotDisabled)
}

// refused reports whether the same request would always fail.
func refused(err error) bool {
	failure, ok := errors.AsType[*apiError](err)
	if !ok || failure.status >= http.StatusInternalServerError || failure.retryAfter > 0 ||
		lacksRights(err) || hasCode(err, codeStillSending, codeCardInUse, codeStaleSequence) {
		return false
	}
	// These ranges are those of messages, chats and cards, and of invalid ids.
	return failure.code >= 200000 && failure.code < 400000 || failure.code/1000 == 99992
}

// outcomeUnknown reports whether a failed call may have been carried out.
func outcomeUnknown(err error) bool {
	failure, ok := errors.AsType[*apiError](err)
	return ok && (failure.cause != nil || failure.status >= http.StatusInternalServerError)
}

// messageGone reports whether the message that a call names cannot be had.
func messageGone(err error) bool {
	return hasCode(err, codeRecalled, codeDeleted, codeInvisible, codeBadMessageID)
}

func permanent(err error) error { return &channels.SendError{Permanent: true, Err: err} }
