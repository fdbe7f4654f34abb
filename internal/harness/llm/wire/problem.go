package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// problem is an error that the service reported.
type problem struct {
	// status is 0 for an error in a stream that gives none.
	status        int
	code, message string
	// words is all that was said, in lower case. It may hold the key.
	words string
	// renewed is when a quota starts again, if the service says.
	renewed time.Time
}

func (p *problem) Error() string {
	return fmt.Sprintf("status %d, code %q: %s", p.status, p.code, p.message)
}

// Reported returns the error that an event of a stream holds.
func Reported(event []byte) error { return parseProblem(event) }

// parseProblem reads {"error":{…}}, and the variants of other services: a string
// for the error, no wrapper, or an array around it.
func parseProblem(body []byte) *problem {
	var fields struct {
		Error    json.RawMessage `json:"error"`
		Code     LooseText       `json:"code"`
		Type     LooseText       `json:"type"`
		Message  LooseText       `json:"message"`
		Detail   LooseText       `json:"detail"`
		Param    LooseText       `json:"param"`
		Metadata LooseText       `json:"metadata"`
		Details  LooseText       `json:"details"`
		ResetsAt LooseText       `json:"resets_at"`
		ResetsIn LooseText       `json:"resets_in_seconds"`
		// Errors is ModelScope's wrapper, and Base MiniMax's.
		Errors json.RawMessage `json:"errors"`
		Base   struct {
			Message string `json:"status_msg"`
		} `json:"base_resp"`
	}
	var list []json.RawMessage
	var text string
	switch {
	case json.Unmarshal(body, &list) == nil && len(list) > 0:
		return parseProblem(list[0])
	case json.Unmarshal(body, &text) == nil:
		return &problem{message: text, words: strings.ToLower(text)}
	case json.Unmarshal(body, &fields) != nil:
		return parseProblem(Marshal(string(bytes.TrimSpace(body))))
	case !IsNull(fields.Error):
		return parseProblem(fields.Error)
	case IsObject(string(fields.Errors)) && fields.Message == "":
		return parseProblem(fields.Errors)
	}
	p := &problem{
		code:    strings.TrimSpace(string(fields.Code + " " + fields.Type)),
		message: cmp.Or(string(fields.Message), string(fields.Detail), fields.Base.Message, string(body)),
	}
	// Routers put the words of the service behind them in the metadata.
	p.words = strings.ToLower(fmt.Sprintln(p.code, fields.Param, p.message, fields.Metadata, fields.Details))
	if raw := decode[struct{ Raw LooseText }](json.RawMessage(fields.Metadata)).Raw; raw != "" {
		p.message = parseProblem([]byte(raw)).message
	}
	if status, err := strconv.Atoi(string(fields.Code)); err == nil && status >= 400 && status < 600 {
		p.status = status
	}
	p.renewed = renewal(string(fields.ResetsIn), string(fields.ResetsAt), p.message)
	return p
}

// renewal reads Codex's seconds or Unix time, or the date in Anthropic's message.
func renewal(in, at, message string) time.Time {
	if wait, err := time.ParseDuration(in + "s"); err == nil {
		return time.Now().Add(wait)
	}
	if seconds, err := strconv.ParseInt(at, 10, 64); err == nil {
		return time.Unix(seconds, 0)
	}
	const layout = "2006-01-02 at 15:04 UTC"
	_, date, _ := strings.Cut(message, "regain access on ")
	renewed, _ := time.Parse(layout, clip.Head(date, len(layout))) // Without a date, it is not known.
	return renewed
}

func retryAfter(header http.Header, now time.Time) time.Duration {
	if wait, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms"); err == nil {
		return max(wait, 0)
	}
	value := header.Get("Retry-After")
	if wait, err := time.ParseDuration(value + "s"); err == nil {
		return max(wait, 0)
	}
	if at, err := http.ParseTime(value); err == nil {
		return max(at.Sub(now), 0)
	}
	return 0
}
