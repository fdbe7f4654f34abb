package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels/internal/noanswer"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
	"github.com/ohmo-dev/ohmo/internal/version"
)

// callTimeout bounds a call, since a dead connection gives no error by itself.
const callTimeout = 30 * time.Second

// api makes REST calls. It replaces the SDK's client, which waits for rate limits
// without heeding the context and quotes interaction tokens in its errors.
type api struct {
	client *http.Client
	root   string // the URL up to and including the version
	token  string
}

// request is one call. body is a [form], or else is sent as JSON, and the answer
// is decoded into result. Either may be nil.
type request struct {
	method, path string
	body, result any
}

// form is a multipart body.
type form struct {
	contentType string
	data        []byte
}

func (a *api) get(ctx context.Context, path string, result any) error {
	_, err := a.do(ctx, request{method: http.MethodGet, path: path, result: result})
	return err
}

// allowance is how many more calls a route takes before it is reset. It is zero
// if Discord did not say.
type allowance struct {
	remaining int
	reset     time.Duration
}

// do tries once.
func (a *api) do(ctx context.Context, r request) (left allowance, err error) {
	timeout := callTimeout
	if _, upload := r.body.(form); upload {
		timeout = 10 * time.Minute
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	resp, err := a.send(ctx, r)
	if err != nil {
		return left, a.unreachable(err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, 64<<20))
	if err != nil {
		return left, a.unreachable(err)
	}
	if remaining, err := strconv.Atoi(resp.Header.Get("X-RateLimit-Remaining")); err == nil {
		left = allowance{remaining, seconds(resp.Header.Get("X-RateLimit-Reset-After"))}
	}
	if resp.StatusCode/100 != 2 {
		return left, a.refusal(resp, body)
	}
	if r.result != nil && json.Unmarshal(body, r.result) != nil {
		return left, a.unreachable(errors.New("the answer is not from Discord's API"))
	}
	return left, nil
}

func (a *api) send(ctx context.Context, r request) (*http.Response, error) {
	body, isForm := r.body.(form)
	if !isForm && r.body != nil {
		data, err := json.Marshal(r.body)
		if err != nil {
			return nil, err
		}
		body = form{"application/json", data}
	}
	header := map[string]string{"Authorization": "Bot " + a.token, "User-Agent": "DiscordBot (https://github.com/ohmo-dev/ohmo, " + version.Number + ")"}
	if r.body != nil {
		header["Content-Type"] = body.contentType
	}
	return httpclient.Do(ctx, a.client, r.method, a.root+r.path, body.data, header)
}

func (a *api) refusal(resp *http.Response, body []byte) error {
	var reply struct {
		Code       int             `json:"code"`
		Message    string          `json:"message"`
		Errors     json.RawMessage `json:"errors"`
		RetryAfter json.Number     `json:"retry_after"`
		Global     bool            `json:"global"`
	}
	_ = json.Unmarshal(body, &reply) // what stands in front of Discord answers in HTML
	failure := &apiError{
		status: resp.StatusCode, code: reply.Code, global: reply.Global,
		message: clip.Line(a.mask(cmp.Or(reply.Message, http.StatusText(resp.StatusCode))+" "+string(reply.Errors)), 300),
	}
	switch {
	case resp.StatusCode == http.StatusTooManyRequests:
		failure.retryAfter = cmp.Or(seconds(reply.RetryAfter.String()), seconds(resp.Header.Get("Retry-After")), time.Second)
	case reply.Message == "" && resp.StatusCode != http.StatusRequestEntityTooLarge:
		// A proxy's 403 says nothing about the chat, so its status is not kept.
		return a.unreachable(errors.New("the answer, HTTP " + resp.Status + ", is not from Discord's API"))
	}
	return failure
}

func seconds(number string) time.Duration {
	n, _ := strconv.ParseFloat(number, 64)
	return time.Duration(min(max(n, 0), 24*60*60) * float64(time.Second))
}

func (a *api) unreachable(cause error) error {
	return &apiError{cause: noanswer.Clean(cause, a.mask)}
}

func (a *api) mask(text string) string { return strings.ReplaceAll(text, a.token, redact.Mask) }
