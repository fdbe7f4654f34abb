package slack

import (
	"errors"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/noanswer"
)

// apiError is a failed call. It never holds a token.
type apiError struct {
	// cause is set if Slack gave no answer, and the rest if it refused.
	cause      error
	method     string
	code       string
	needed     string
	retryAfter time.Duration
}

var (
	badToken = []string{"invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type"}
	// closedChat holds the refusals that say that the bot has no way into a chat.
	closedChat = []string{
		"channel_not_found", "not_in_channel", "is_archived", "user_not_found", "user_disabled", "user_not_visible",
		"cannot_dm_bot", "messages_tab_disabled", "ekm_access_denied", "restricted_action", "posting_to_channel_denied",
		"restricted_action_read_only_channel", "restricted_action_thread_only_channel", "restricted_action_thread_locked",
		"posting_to_general_channel_denied", "invalid_channel", "team_access_not_granted",
	}
	badBlocks  = []string{"invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long"}
	badContent = []string{
		"msg_too_long", "no_text", "file_uploads_disabled", "file_uploads_except_images_disabled", "file_type_not_allowed",
		"file_upload_size_restricted", "storage_limit_reached",
	}
)

func (e *apiError) Error() string {
	ofApp := e.method == "apps.connections.open"
	switch {
	case e.cause != nil:
		return noanswer.Describe("Slack", e.cause)
	case ofApp && slices.Contains(badToken, e.code):
		return "the app token was rejected by Slack (" + e.code + "); make one on the app's Basic Information page and set it with `ohmo config` or SLACK_APP_TOKEN"
	case slices.Contains(badToken, e.code):
		return "the bot token was rejected by Slack (" + e.code + "); copy it from the app's OAuth & Permissions page and set it with `ohmo config` or SLACK_BOT_TOKEN"
	case ofApp && e.code == "missing_scope":
		return "the Slack app token lacks the scope connections:write; make one that has it on the app's Basic Information page"
	case e.code == "missing_scope":
		return lacksScopes(e.needed)
	}
	return "Slack answered " + e.code + " to " + e.method
}

func lacksScopes(scopes string) string {
	return "the Slack bot token lacks " + scopes + "; add that under Bot Token Scopes on the app's OAuth & Permissions page, and reinstall the app"
}

func (e *apiError) Unwrap() error {
	if slices.Contains(badToken, e.code) {
		return channels.ErrCredentials
	}
	return e.cause
}

// refused reports whether Slack answered with one of codes.
func refused(err error, codes ...string) bool {
	failure, ok := errors.AsType[*apiError](err)
	return ok && slices.Contains(codes, failure.code)
}

// retryAfter returns the pause that Slack asked for, or 0.
func retryAfter(err error) time.Duration {
	if failure, ok := errors.AsType[*apiError](err); ok {
		return failure.retryAfter
	}
	return 0
}

// sendError says what to do about a failed call, where there is more to say than "try again".
func sendError(err error) error {
	switch {
	case retryAfter(err) > 0:
		return &channels.SendError{RetryAfter: retryAfter(err), Err: err}
	case refused(err, slices.Concat(closedChat, badBlocks, badContent)...):
		return permanent(err)
	}
	return err
}

// unreadable reports whether no later try will get a chat's history.
func unreadable(err error) bool { return refused(err, closedChat...) || refused(err, "missing_scope") }

func permanent(err error) error { return &channels.SendError{Permanent: true, Err: err} }

// unanswered reports whether a call may have been carried out although it failed.
func unanswered(err error) bool {
	failure, ok := errors.AsType[*apiError](err)
	return ok && (failure.cause != nil || failure.code == "internal_error" || failure.code == "fatal_error")
}
