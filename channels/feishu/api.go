package feishu

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

const maxAnswer = 16 << 20

// api carries every call, the SDK's included. It adds the tenant's token, and
// turns each failure into an [apiError], where the SDK would return no error.
type api struct {
	client        *http.Client
	base          string
	appID, secret string

	token    atomic.Pointer[token]
	renewing *semaphore.Weighted
	quota    quota
}

type token struct {
	value   string
	renewAt time.Time
}

// Do implements the SDK's HttpClient.
func (a *api) Do(req *http.Request) (*http.Response, error) { return a.authorised(req, false) }

func (a *api) authorised(req *http.Request, download bool) (*http.Response, error) {
	if err := a.quota.admit(); err != nil {
		return nil, err
	}
	for renewed := false; ; renewed = true {
		current, err := a.currentToken(req.Context())
		if err != nil {
			return nil, err
		}
		req.Header.Set("Authorization", "Bearer "+current.value)
		resp, err := a.exchange(req, download)
		if renewed || !hasCode(err, codeBadToken, codeBadAppToken, codeBadTokenForm) {
			a.quota.note(err)
			return resp, err
		}
		a.token.CompareAndSwap(current, nil)
		if req = req.Clone(req.Context()); req.GetBody != nil {
			if req.Body, err = req.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

func (a *api) currentToken(ctx context.Context) (*token, error) {
	if err := a.renewing.Acquire(ctx, 1); err != nil {
		return nil, &apiError{cause: err}
	}
	defer a.renewing.Release(1)
	if current := a.token.Load(); current != nil && time.Now().Before(current.renewAt) {
		return current, nil
	}
	var answer struct {
		Token  string `json:"tenant_access_token"`
		Expire int    `json:"expire"`
	}
	err := a.signIn(ctx, "/open-apis/auth/v3/tenant_access_token/internal", map[string]string{"app_id": a.appID, "app_secret": a.secret}, &answer)
	if err != nil {
		return nil, err
	}
	// The wall clock, unlike the monotonic one, goes on while a laptop sleeps.
	fresh := &token{value: answer.Token, renewAt: time.Now().Round(0).Add(time.Duration(answer.Expire)*time.Second - 5*time.Minute)}
	a.token.Store(fresh)
	return fresh, nil
}

// signIn posts the app's credentials to a route that takes no token.
func (a *api) signIn(ctx context.Context, path string, credentials map[string]string, answer any) error {
	return a.call(ctx, http.MethodPost, path, encode(credentials), answer, func(req *http.Request) (*http.Response, error) {
		req.Header.Set("Content-Type", "application/json; charset=utf-8")
		return a.exchange(req, false)
	})
}

// get reads a route that the SDK's two small services lack.
func (a *api) get(ctx context.Context, path string, answer any) error {
	return a.call(ctx, http.MethodGet, path, "", answer, a.Do)
}

func (a *api) call(ctx context.Context, method, path, body string, answer any, do func(*http.Request) (*http.Response, error)) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, a.base+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	resp, err := do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	return json.NewDecoder(resp.Body).Decode(answer)
}

// exchange makes one request. A download that succeeds is left unread.
func (a *api) exchange(req *http.Request, download bool) (*http.Response, error) {
	resp, err := a.client.Do(req)
	if err != nil {
		return nil, unreachable(err)
	}
	if download && resp.StatusCode == http.StatusOK {
		return resp, nil
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
	if err != nil {
		return nil, unreachable(err)
	}
	var answer struct {
		Code *int   `json:"code"`
		Msg  string `json:"msg"`
	}
	if json.Unmarshal(body, &answer) == nil && answer.Code != nil && *answer.Code == 0 && resp.StatusCode == http.StatusOK {
		// The SDK would put every header and the body in its error for another type.
		sound := *resp
		sound.Header, sound.Body = http.Header{"Content-Type": {"application/json"}}, io.NopCloser(bytes.NewReader(body))
		return &sound, nil
	}
	var secrets redact.Secrets
	secrets.Add(a.secret, strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer "))
	failure := &apiError{status: resp.StatusCode, code: value(answer.Code), message: clip.Line(secrets.Remove(answer.Msg), 500)}
	if failure.code == codeQuotaSpent {
		return nil, quotaError(quotaPause)
	}
	if resp.StatusCode == http.StatusTooManyRequests || hasCode(failure, codeAppThrottled, codeChatThrottled) {
		seconds, _ := strconv.Atoi(resp.Header.Get("x-ogw-ratelimit-reset"))
		failure.retryAfter = time.Duration(min(max(seconds, 1), 3600)) * time.Second
	}
	return nil, failure
}

// unreachable leaves out the URL, since the socket's holds a ticket.
func unreachable(err error) error { return &apiError{cause: httpclient.Cause(err)} }

// encode returns the JSON of one of this package's own values, which cannot fail.
// It leaves "<" and "&" as they are, since Feishu's limits count bytes.
func encode(v any) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v)
	return strings.TrimSuffix(b.String(), "\n")
}

// value reads one of the SDK's optional fields.
func value[T any](field *T) (v T) {
	if field != nil {
		v = *field
	}
	return v
}

// required reads the id that a successful answer must hold.
func required(id *string) (string, error) {
	if value(id) == "" {
		return "", errors.New("an answer from Feishu lacks its id; check api_base_url")
	}
	return *id, nil
}
