package slack

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/slack-go/slack"

	"github.com/ohmo-dev/ohmo/channels/internal/noanswer"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// api carries every request, the SDK's too, and turns each failure into an [apiError].
type api struct {
	client  *http.Client
	root    *url.URL // up to the method's name
	token   string
	secrets redact.Secrets
	// skew is how far Slack's clock is ahead of ours, if that is over a second or two.
	skew atomic.Int64
}

func newAPI(cfg Config) (*api, error) {
	base := cmp.Or(strings.TrimRight(strings.TrimSpace(cfg.BaseURL), "/"), "https://slack.com")
	root, err := url.Parse(strings.TrimSuffix(base, "/api") + "/api/")
	if err != nil || root.Host == "" || root.Scheme != "http" && root.Scheme != "https" || strings.ContainsAny(base, "?#") {
		return nil, errors.New("api_base_url for Slack must be a URL such as https://slack.com/api")
	}
	a := &api{client: new(*cmp.Or(cfg.HTTPClient, httpclient.Default())), root: root, token: cfg.BotToken}
	a.client.CheckRedirect = a.redirect
	a.secrets.Add(cfg.BotToken, cfg.AppToken, cfg.SigningSecret)
	return a, nil
}

// trusts reports whether the token may go to u.
func (a *api) trusts(u *url.URL) bool {
	host := "." + strings.ToLower(u.Hostname())
	return u.Scheme == a.root.Scheme && u.Host == a.root.Host ||
		u.Scheme == "https" && (strings.HasSuffix(host, ".slack.com") || strings.HasSuffix(host, ".slack-gov.com"))
}

func (a *api) redirect(next *http.Request, via []*http.Request) error {
	// A POST has the token in its body.
	if via[0].Method != http.MethodGet || len(via) > 5 {
		return http.ErrUseLastResponse
	}
	if !a.trusts(next.URL) {
		next.Header.Del("Authorization")
	}
	return nil
}

// Do implements the SDK's HTTP client.
func (a *api) Do(req *http.Request) (*http.Response, error) {
	body, header, err := a.exchange(req)
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(bytes.NewReader(body))}, nil
}

// exchange returns a successful answer.
func (a *api) exchange(req *http.Request) ([]byte, http.Header, error) {
	resp, err := a.client.Do(req)
	if err != nil {
		return nil, nil, a.unreachable(err)
	}
	defer resp.Body.Close()
	a.setClock(resp.Header.Get("Date"))
	body, err := io.ReadAll(io.LimitReader(resp.Body, 64<<20))
	if err != nil {
		return nil, nil, a.unreachable(err)
	}
	method, isCall := strings.CutPrefix(req.URL.Path, a.root.Path)
	var reply slack.SlackResponse
	_ = json.Unmarshal(body, &reply) // an upload's answer is not JSON, nor is a proxy's
	switch {
	case resp.StatusCode == http.StatusTooManyRequests || reply.Error == "ratelimited":
		seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
		return nil, nil, &apiError{method: method, code: "ratelimited", retryAfter: time.Duration(max(seconds, 1)) * time.Second}
	case resp.StatusCode == http.StatusOK && (reply.Ok || !isCall):
		return body, resp.Header, nil
	case reply.Error == "":
		return nil, nil, a.unreachable(errors.New("the answer, HTTP " + resp.Status + ", is not from the Web API"))
	}
	return nil, nil, &apiError{method: method, code: a.quote(reply.Error), needed: a.quote(reply.Needed)}
}

// call is for the methods whose answers the SDK does not decode well enough.
func (a *api) call(ctx context.Context, method string, form url.Values, result any) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, a.root.String()+method, strings.NewReader(form.Encode()))
	if err != nil {
		return a.unreachable(err)
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.Header.Set("Authorization", "Bearer "+a.token)
	body, _, err := a.exchange(req)
	if err != nil {
		return err
	}
	return decode(body, result)
}

// decode skips fields of an unexpected type, so that one odd message spoils no other.
func decode(data []byte, into any) error {
	err := json.Unmarshal(data, into)
	if _, odd := errors.AsType[*json.UnmarshalTypeError](err); odd {
		return nil
	}
	return err
}

func (a *api) unreachable(cause error) error {
	return &apiError{cause: noanswer.Clean(cause, a.secrets.Remove)}
}

func (a *api) quote(text string) string { return clip.Line(a.secrets.Remove(text), 200) }

func (a *api) setClock(date string) {
	theirs, err := http.ParseTime(date)
	if err != nil {
		return
	}
	skew := time.Until(theirs)
	if skew <= 0 && skew > -2*time.Second {
		skew = 0 // the header is rounded down, and took a moment to arrive
	}
	a.skew.Store(int64(skew))
}

// stampAt returns what Slack's clock showed at t.
func (a *api) stampAt(t time.Time) stamp { return stampOf(t.Add(time.Duration(a.skew.Load()))) }
