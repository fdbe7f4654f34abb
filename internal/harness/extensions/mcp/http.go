package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"

	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
	"github.com/ohmo-dev/ohmo/internal/version"
)

// closeTimeout bounds the request that ends a session.
const closeTimeout = time.Second

// dial gives c a wire over streamable HTTP or SSE.
func (s *server) dial(c *connection) (err error) {
	plain := newClient()
	c.release = plain.CloseIdleConnections
	web := &http.Client{Transport: &authTransport{server: s, plain: plain}, CheckRedirect: sameOrigin}
	quiet := slog.New(slog.DiscardHandler)
	if c.kind == "http" {
		c.wire, err = transport.NewStreamableHTTP(s.entry.URL,
			transport.WithHTTPBasicClient(web), transport.WithHTTPLogger(quiet), transport.WithHTTPMaxMessageBytes(maxMessageBytes),
			transport.WithContinuousListening(), transport.WithContinuousListeningBackoff(time.Second, maxBackoff)) //nolint:staticcheck // servers with sessions notify only there
		return err
	}
	const callersDecide = 24 * time.Hour
	wire, err := transport.NewSSE(s.entry.URL,
		transport.WithHTTPClient(web), transport.WithSSELogger(quiet), transport.WithMaxMessageBytes(maxMessageBytes), transport.WithResponseTimeout(callersDecide))
	if err != nil {
		return err
	}
	wire.SetConnectionLostHandler(func(err error) { c.lose(fmt.Errorf("its stream ended: %w", err)) })
	c.wire = wire
	return nil
}

func newClient() *http.Client {
	client := httpclient.Default()
	client.CheckRedirect = sameOrigin
	return client
}

// sameOrigin keeps credentials from following a redirect elsewhere.
func sameOrigin(next *http.Request, earlier []*http.Request) error {
	if first := earlier[0].URL; len(earlier) > 5 || next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
		return fmt.Errorf(`the server redirects to %s://%s; if that is right, put it in "url"`, next.URL.Scheme, next.URL.Host)
	}
	return nil
}

func canonical(headers map[string]string) map[string]string {
	out := map[string]string{}
	for name, value := range headers {
		out[http.CanonicalHeaderKey(name)] = value
	}
	return out
}

// authTransport adds a server's credentials to each request, and reads its refusals.
type authTransport struct {
	*server
	plain *http.Client
}

func (c *authTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method == http.MethodDelete {
		ctx, cancel := context.WithTimeout(r.Context(), closeTimeout)
		defer cancel()
		r = r.WithContext(ctx)
	}
	if answersServer(r) {
		// The library gives a server's request 30 seconds, and a person takes longer over a question.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), oauthTimeout)
		defer cancel()
		r = r.WithContext(ctx)
	}
	resp, err := c.deliver(r)
	if r.Header.Get("Last-Event-ID") == "" {
		return resp, err
	}
	// This request resumes the answer to a call that the server has taken, so its
	// failure must not pass for a sign that the call did not run.
	if err == nil && resp.StatusCode != http.StatusOK {
		resp.Body.Close()
		err = errors.New(resp.Status)
	}
	if err != nil {
		return nil, errors.New("the answer broke off: " + err.Error())
	}
	return resp, nil
}

// answersServer reports whether a request carries the response to a request of the server's.
func answersServer(r *http.Request) bool {
	if r.GetBody == nil {
		return false
	}
	body, err := r.GetBody()
	if err != nil {
		return false
	}
	defer body.Close()
	var message struct {
		Method string `json:"method"`
	}
	return json.NewDecoder(body).Decode(&message) == nil && message.Method == ""
}

func (c *authTransport) deliver(r *http.Request) (*http.Response, error) {
	resp, token, err := c.try(r, "")
	if err == nil && token != "" && (resp.StatusCode == http.StatusUnauthorized || c.widenMachineToken(missingScopes(resp))) {
		resp.Body.Close()
		resp, _, err = c.try(r, token)
	}
	if err != nil {
		return nil, err
	}
	if scopes := missingScopes(resp); len(scopes) > 0 && token != "" {
		resp.Body.Close()
		return nil, c.needScopes(r.Context(), scopes)
	}
	inSession := r.Method == http.MethodPost && (r.Header.Get(transport.HeaderKeySessionID) != "" || c.entry.Type == "sse")
	switch {
	case resp.StatusCode == http.StatusUnauthorized, resp.StatusCode == http.StatusForbidden && !inSession:
		resp.Body.Close()
		return nil, fmt.Errorf("%w (%s)", errUnauthorised, resp.Status)
	case resp.StatusCode == http.StatusNotFound && inSession:
		resp.Body.Close()
		return nil, errExpired
	case resp.StatusCode == http.StatusBadRequest && inSession:
		// The protocol says 404, but its own example server answers so.
		body, _ := io.ReadAll(io.LimitReader(resp.Body, 4096))
		resp.Body.Close()
		if resp.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(bytes.ToLower(body), []byte("valid session id")) {
			return nil, errExpired
		}
	}
	return resp, nil
}

// try sends r once, and returns the token of the login that it used, if any.
func (c *authTransport) try(r *http.Request, rejected string) (resp *http.Response, token string, err error) {
	r = r.Clone(r.Context())
	if rejected != "" && r.GetBody != nil {
		if r.Body, err = r.GetBody(); err != nil {
			return nil, "", err
		}
	}
	r.Header.Set("User-Agent", "ohmo/"+version.Number)
	for name, value := range c.entry.Headers {
		r.Header.Set(name, value)
	}
	if token, err = c.token(r.Context(), c.plain, rejected); err != nil {
		return nil, "", err
	}
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err = c.plain.Transport.RoundTrip(r)
	return resp, token, err
}
