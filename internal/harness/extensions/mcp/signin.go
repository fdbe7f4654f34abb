package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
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
	l, scopes, err := s.discover(ctx, web)
	if err != nil {
		return l, err
	}
	if len(s.entry.OAuth.Scopes) > 0 {
		scopes = s.entry.OAuth.Scopes
	}
	back, err := callback.Listen(s.entry.OAuth.CallbackPort, "/callback")
	if err != nil {
		return l, err
	}
	defer back.Close()
	l.ClientID, l.ClientSecret = s.entry.OAuth.ClientID, s.entry.OAuth.ClientSecret
	h, store := l.handler(web, back.Address, scopes)
	if err := s.register(ctx, h); err != nil {
		return l, err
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

// register checks the login service, and gets a client id from it unless one is configured.
func (s *server) register(ctx context.Context, h *transport.OAuthHandler) error {
	service, err := h.GetServerMetadata(ctx)
	if err != nil {
		return fmt.Errorf("the server's login service was not found: %s", s.explain(err))
	}
	for _, endpoint := range []string{service.AuthorizationEndpoint, service.TokenEndpoint, service.RegistrationEndpoint} {
		if endpoint != "" && strings.HasPrefix(s.entry.URL, "https:") && !strings.HasPrefix(endpoint, "https:") {
			return errors.New("the server's login service does not use https")
		}
	}
	if h.GetClientID() != "" {
		return nil
	}
	if err := h.RegisterClient(ctx, "ohmo"); err != nil {
		return fmt.Errorf(`the server did not register ohmo (%.200s); if it has OAuth, set "oauth.client_id", and otherwise put its key in "headers"`, s.explain(err))
	}
	return nil
}
