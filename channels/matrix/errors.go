package matrix

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/noanswer"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// refusal is a server's answer to a call that failed.
type refusal struct {
	status      int
	Code        string `json:"errcode"`
	Reason      string `json:"error"`
	RetryMillis int64  `json:"retry_after_ms"`
	SoftLogout  bool   `json:"soft_logout"`
}

func readRefusal(resp *http.Response, mask *strings.Replacer) *refusal {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 1<<16)) // The status alone will do.
	r := decode[refusal](body)
	r.status, r.Reason = resp.StatusCode, clip.Line(mask.Replace(r.Reason), 200)
	if seconds, err := strconv.ParseInt(resp.Header.Get("Retry-After"), 10, 32); err == nil {
		r.RetryMillis = cmp.Or(r.RetryMillis, seconds*1000)
	}
	return &r
}

func (r *refusal) Error() string {
	if r.Code == "" {
		return fmt.Sprintf("the Matrix server answered %d %s%s", r.status, http.StatusText(r.status), noanswer.CheckRoute)
	}
	return fmt.Sprintf("the Matrix server refused: %s (%s)", r.Reason, clip.Line(r.Code, 60))
}

// explained says what a sender is to do about it. An answer with no code comes from a proxy, and may pass.
func (r *refusal) explained() error {
	switch {
	case r.status == http.StatusTooManyRequests:
		return &channels.SendError{RetryAfter: time.Duration(min(max(r.RetryMillis, 1000), 3_600_000)) * time.Millisecond, Err: r}
	case r.status == http.StatusRequestEntityTooLarge, r.Code == "M_TOO_LARGE":
		return permanent(fmt.Errorf("%w: %w", channels.ErrTooLarge, r))
	case r.Code == "" || r.Code == "M_CONSENT_NOT_GIVEN" || r.Code == "M_RESOURCE_LIMIT_EXCEEDED":
		return r
	case r.status == http.StatusBadRequest, r.status == http.StatusForbidden, r.status == http.StatusNotFound:
		return permanent(r)
	}
	return r
}

func permanent(err error) error { return &channels.SendError{Permanent: true, Err: err} }

func isPermanent(err error) bool {
	failure, ok := errors.AsType[*channels.SendError](err)
	return ok && failure.Permanent
}

// statusOf returns the HTTP status of a refusal, or 0.
func statusOf(err error) int {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.status
	}
	return 0
}

// isMissing reports whether an event cannot be had. Some servers answer a malformed id with an error of their own.
func isMissing(err error) bool {
	return isPermanent(err) || statusOf(err) == http.StatusInternalServerError
}
