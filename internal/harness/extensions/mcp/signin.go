package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/client/transport"
	"golang.org/x/oauth2"

	"github.com/ohmo-dev/ohmo/internal/network/callback"
)

// Visit sends the user to an address, and returns the one at which their browser
// ends up. That arrives on returned if the browser is on this machine.
type Visit = func(address string, returned <-chan string) (string, error)

// SignIn logs in to a server with OAuth, and stores the tokens.
func (p *Pool) SignIn(ctx context.Context, name string, visit Visit) error {
	s, err := p.find(name)
	if err != nil {
		return err
	}
	if s.entry.Type == "stdio" {
		return fmt.Errorf(`%s is a program, which takes its credentials from "env" and has no login`, name)
	}
	web := newClient()
	web.Timeout = oauthTimeout
	defer web.CloseIdleConnections()
	if s.entry.OAuth.ClientCredentials {
		_, err := s.machineToken(ctx, web, "")
		return err
	}
	l, err := s.authorise(ctx, web, visit)
	if err != nil {
		return err
	}
	defer p.resync()
	return s.editCredentials(ctx, func(c *credentials) error {
		c.Login = l
		return nil
	})
}

func (s *server) authorise(ctx context.Context, web *http.Client, visit Visit) (login, error) {
	l, service, err := s.findService(ctx, web)
	if err != nil {
		return l, err
	}
	// A new login must still allow what the old one did.
	if stored, _ := s.credentialFile.read(); stored.of(s.name, s.entry).Login.Wanted != "" { // The pool reports a damaged file.
		earlier := stored.of(s.name, s.entry).Login
		l.Scope = joinScopes(l.Scope, earlier.Scope, earlier.Wanted)
	}
	// Some services give a refresh token only for this. Alone, it would replace their default scopes.
	if l.Scope != "" && slices.Contains(service.ScopesSupported, "offline_access") {
		l.Scope = joinScopes(l.Scope, "offline_access")
	}
	back, err := callback.Listen(s.entry.OAuth.CallbackPort, "/callback")
	if err != nil {
		return l, err
	}
	defer back.Close()
	l.ClientID, l.ClientSecret = s.entry.OAuth.ClientID, s.entry.OAuth.ClientSecret
	if document := s.entry.OAuth.ClientMetadataURL; l.ClientID == "" && document != "" && takesMetadataDocuments(ctx, web, service.Issuer) {
		l.ClientID, l.AuthMethod = document, "none"
	}
	h, store := l.handler(web, back.Address, strings.Fields(l.Scope))
	if l.ClientID == "" {
		if err := h.RegisterClient(ctx, "ohmo"); err != nil {
			return l, fmt.Errorf(`the server did not register ohmo (%.200s); if it has OAuth, set "oauth.client_id" or "oauth.client_metadata_url", and otherwise put its key in "headers"`, s.explain(err))
		}
	}
	verifier := oauth2.GenerateVerifier()
	start, err := h.GetAuthorizationURL(ctx, back.State, oauth2.S256ChallengeFromVerifier(verifier))
	if err != nil {
		return l, err
	}
	end, err := visit(start, back.Returned)
	if err != nil {
		return l, err
	}
	query, err := back.Parse(end)
	if err != nil {
		return l, err
	}
	if err := h.ProcessAuthorizationCallback(ctx, query, verifier); err != nil {
		return l, fmt.Errorf("the login did not finish: %s", s.explain(err))
	}
	token, err := store.GetToken(ctx)
	if err != nil || token.AccessToken == "" {
		return l, errors.New("the login service gave no token")
	}
	l.ID, l.ClientID, l.ClientSecret, l.AuthMethod = rand.Text(), h.GetClientID(), h.GetClientSecret(), h.GetTokenEndpointAuthMethod()
	l.take(token)
	return l, nil
}

// findService finds and checks a server's login service. The login is yet to be made, and has the scopes to ask for.
func (s *server) findService(ctx context.Context, web *http.Client) (login, *transport.AuthServerMetadata, error) {
	l, scopes, err := s.discover(ctx, web)
	if err != nil {
		return l, nil, err
	}
	if len(s.entry.OAuth.Scopes) > 0 {
		scopes = s.entry.OAuth.Scopes
	}
	h, _ := l.handler(web, "", nil)
	service, err := h.GetServerMetadata(ctx)
	if err != nil {
		return l, nil, fmt.Errorf("the server's login service was not found: %s", s.explain(err))
	}
	for _, endpoint := range []string{service.AuthorizationEndpoint, service.TokenEndpoint, service.RegistrationEndpoint} {
		if endpoint != "" && strings.HasPrefix(s.entry.URL, "https:") && !strings.HasPrefix(endpoint, "https:") {
			return l, nil, errors.New("the server's login service does not use https")
		}
	}
	l.Issuer, l.Scope = service.Issuer, joinScopes(scopes...)
	return l, service, nil
}

// takesMetadataDocuments reports whether a login service accepts the address of a document as a
// client id. The library drops that field of the service's description, so it is read again.
func takesMetadataDocuments(ctx context.Context, web *http.Client, issuer string) bool {
	address, err := url.Parse(issuer)
	if err != nil {
		return false
	}
	origin, path := address.Scheme+"://"+address.Host, strings.TrimSuffix(address.EscapedPath(), "/")
	for _, place := range []string{"/.well-known/oauth-authorization-server" + path, "/.well-known/openid-configuration" + path, path + "/.well-known/openid-configuration"} {
		var described struct {
			Supported bool `json:"client_id_metadata_document_supported"`
		}
		if getJSON(ctx, web, origin+place, &described) == nil {
			return described.Supported
		}
	}
	return false
}
