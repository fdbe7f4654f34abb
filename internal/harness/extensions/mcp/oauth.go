package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"

	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	oauthTimeout = 30 * time.Second
	// renewalMargin is how long before its end a token is renewed.
	renewalMargin = 30 * time.Second
	maxScopeBytes = 4_000
)

// login is an OAuth grant, with what is needed to renew it.
type login struct {
	// ID tells one sign-in from the next.
	ID           string `json:"id"`
	Resource     string `json:"resource"`
	Metadata     string `json:"resource_metadata,omitempty"`
	Issuer       string `json:"issuer"`
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret,omitempty"`
	AuthMethod   string `json:"auth_method,omitempty"`
	// Scope is what was asked for at the sign-in, and Wanted what the server has since found missing.
	Scope   string    `json:"scope,omitempty"`
	Wanted  string    `json:"wanted_scope,omitempty"`
	Access  string    `json:"access_token"`
	Refresh string    `json:"refresh_token,omitempty"`
	Expiry  time.Time `json:"expires_at,omitzero"`
}

// handler returns the library's OAuth client, and the store in which it leaves tokens.
func (l login) handler(web *http.Client, redirect string, scopes []string) (*transport.OAuthHandler, transport.TokenStore) {
	store := transport.NewMemoryTokenStore()
	h := transport.NewOAuthHandler(transport.OAuthConfig{
		ClientID: l.ClientID, ClientSecret: l.ClientSecret, CredentialsIssuer: l.Issuer, TokenEndpointAuthMethod: l.AuthMethod,
		ProtectedResourceMetadataURL: l.Metadata, RedirectURI: redirect, Scopes: scopes, PKCEEnabled: true, TokenStore: store, HTTPClient: web,
	})
	h.SetBaseURL(l.Resource)
	return h, store
}

func (l *login) take(t *transport.Token) {
	l.Issuer, l.Access, l.Refresh, l.Expiry = t.Issuer, t.AccessToken, t.RefreshToken, t.ExpiresAt
}

func (l login) needsRenewal(rejected string) bool {
	return l.Refresh != "" && (l.Access == rejected || !l.Expiry.IsZero() && time.Until(l.Expiry) < renewalMargin)
}

// token returns the access token, or "" if there is no login. rejected is one
// that the server has just refused. The file is read each time, since another
// process may have renewed the login.
func (s *server) token(ctx context.Context, web *http.Client, rejected string) (string, error) {
	if s.entry.OAuth.ClientCredentials {
		return s.machineToken(ctx, web, rejected)
	}
	stored, _ := s.credentialFile.read() // The pool reports a damaged file.
	current := stored.of(s.name, s.entry).Login
	var err error
	if current.needsRenewal(rejected) {
		// Once it is asked for, the new token must be stored, whatever becomes of the request.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), oauthTimeout)
		defer cancel()
		err = s.editCredentials(ctx, func(c *credentials) (err error) {
			if c.Login.Access == current.Access && c.Login.Refresh == current.Refresh {
				err = c.Login.renew(ctx, web)
			}
			current = c.Login
			return err
		})
	}
	if current.Access != "" {
		s.pool.remember(current.Access, current.Refresh)
	}
	return current.Access, err
}

func (l *login) renew(ctx context.Context, web *http.Client) error {
	h, _ := l.handler(web, "", nil)
	token, err := h.RefreshToken(ctx, l.Refresh)
	if refusal, ok := errors.AsType[transport.OAuthError](err); ok && strings.HasPrefix(refusal.ErrorCode, "invalid_") || errors.Is(err, transport.ErrOAuthAuthorizationRequired) {
		return fmt.Errorf("%w: the login has expired or was revoked", errUnauthorised)
	}
	if err != nil {
		return fmt.Errorf("%w: the login could not be renewed: %s", errUnsent, err.Error())
	}
	l.take(token)
	return nil
}

var challengeParameter = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(resource_metadata|scope|error)=(?:"([^"]*)"|([^\s,]+))`)
})

// discover finds how a server describes itself as a protected resource, and the
// scopes that it wants. The library looks in only one of the places.
func (s *server) discover(ctx context.Context, web *http.Client) (l login, scopes []string, err error) {
	challenge, err := s.challenge(ctx, web)
	if err != nil {
		return l, nil, err
	}
	address, _ := url.Parse(s.entry.URL) // The settings have checked it.
	origin, path := address.Scheme+"://"+address.Host, strings.TrimSuffix(address.EscapedPath(), "/")
	const wellKnown = "/.well-known/oauth-protected-resource"
	for _, place := range []string{challenge["resource_metadata"], origin + wellKnown + path, origin + wellKnown} {
		var described struct {
			Resource string   `json:"resource"`
			Scopes   []string `json:"scopes_supported"`
		}
		if !strings.HasPrefix(place, origin+"/") || getJSON(ctx, web, place, &described) != nil || described.Resource == "" {
			continue
		}
		if !strings.HasPrefix(origin+path+"/", strings.TrimSuffix(described.Resource, "/")+"/") || !strings.HasPrefix(described.Resource, origin) {
			return l, nil, fmt.Errorf("the server asks for a login to another address, %.100q", described.Resource)
		}
		scope := cmp.Or(challenge["scope"], strings.Join(described.Scopes, " "))
		return login{Resource: described.Resource, Metadata: place}, strings.Fields(scope), nil
	}
	return login{Resource: origin}, strings.Fields(challenge["scope"]), nil
}

// challenge returns the WWW-Authenticate parameters with which a server refuses a request that has
// no token.
func (s *server) challenge(ctx context.Context, web *http.Client) (map[string]string, error) {
	method, body := http.MethodPost, `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	if s.entry.Type == "sse" {
		method, body = http.MethodGet, ""
	}
	header := map[string]string{"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
	resp, err := httpclient.Do(ctx, web, method, s.entry.URL, []byte(body), header)
	if err != nil {
		return nil, errors.New(s.explain(err))
	}
	defer resp.Body.Close()
	return challengeOf(resp), nil
}

func challengeOf(resp *http.Response) map[string]string {
	parameters := map[string]string{}
	for _, match := range challengeParameter().FindAllStringSubmatch(strings.Join(resp.Header.Values("WWW-Authenticate"), ", "), -1) {
		parameters[strings.ToLower(match[1])] = match[2] + match[3]
	}
	return parameters
}

// missingScopes returns those that a server asks for when it finds a token too narrow.
func missingScopes(resp *http.Response) []string {
	if resp.StatusCode != http.StatusForbidden {
		return nil
	}
	if challenge := challengeOf(resp); challenge["error"] == "insufficient_scope" {
		return strings.Fields(clip.Head(challenge["scope"], maxScopeBytes))
	}
	return nil
}

// joinScopes returns each scope of some lists once, with spaces between them.
func joinScopes(lists ...string) string {
	var all []string
	for scope := range strings.FieldsSeq(strings.Join(lists, " ")) {
		if !slices.Contains(all, scope) {
			all = append(all, scope)
		}
	}
	return strings.Join(all, " ")
}

// needScopes notes scopes for the next sign-in, and returns the refusal that asks for one. Only the
// user can widen a login, in their browser.
func (s *server) needScopes(ctx context.Context, scopes []string) error {
	wanted, more := strings.Join(scopes, " "), false
	if !s.entry.OAuth.ClientCredentials {
		err := s.editCredentials(ctx, func(c *credentials) error {
			if more = joinScopes(c.Login.Scope, wanted) != c.Login.Scope; more && len(c.Login.Wanted) < maxScopeBytes {
				c.Login.Wanted = joinScopes(c.Login.Wanted, wanted)
			}
			return nil
		})
		if err != nil {
			s.pool.log.Warn("the scopes that an MCP server wants cannot be noted", "server", s.name, "error", err)
		}
	}
	if !more {
		return fmt.Errorf("%w: it needs the scope %.200q, which its login service was asked for and did not give", errScope, wanted)
	}
	return fmt.Errorf("%w: it needs the scope %.200q. The owner can add that by running `ohmo mcp login %s` or `oh mcp login %[3]s`", errScope, wanted, s.name)
}

func getJSON[T any](ctx context.Context, web *http.Client, address string, into *T) error {
	resp, err := httpclient.Do(ctx, web, http.MethodGet, address, nil, nil)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return errors.New(resp.Status)
	}
	return json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(into)
}
