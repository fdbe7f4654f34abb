package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	"golang.org/x/oauth2"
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
	web, err := newClient()
	if err != nil {
		return err
	}
	web.Timeout = oauthPatience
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
	back, err := listen(s.entry.OAuth.CallbackPort)
	if err != nil {
		return l, err
	}
	defer back.close()
	l.ClientID, l.ClientSecret = s.entry.OAuth.ClientID, s.entry.OAuth.ClientSecret
	h, store := l.handler(web, back.address, scopes)
	if err := s.register(ctx, h); err != nil {
		return l, err
	}
	verifier := oauth2.GenerateVerifier()
	start, err := h.GetAuthorizationURL(ctx, back.state, oauth2.S256ChallengeFromVerifier(verifier))
	if err != nil {
		return l, err
	}
	end, err := visit(start, back.returned)
	if err != nil {
		return l, err
	}
	query, err := back.parse(end)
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

// callback waits on this machine for the browser.
type callback struct {
	address, state string
	returned       chan string
	server         *http.Server
}

func listen(port int) (*callback, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return nil, err
	}
	c := &callback{address: "http://" + listener.Addr().String() + "/callback", state: rand.Text(), returned: make(chan string, 1)}
	c.server = &http.Server{ReadHeaderTimeout: time.Minute, Handler: c}
	go func() { _ = c.server.Serve(listener) }() // It ends in an error when it is closed.
	return c, nil
}

func (c *callback) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if _, err := c.parse(r.URL.String()); err != nil {
		http.Error(w, "This is not the login that ohmo is waiting for.", http.StatusBadRequest)
		return
	}
	fmt.Fprintln(w, "You can close this page and go back to ohmo.")
	select {
	case c.returned <- r.URL.String():
	default:
	}
}

func (c *callback) parse(address string) (url.Values, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Query().Get("state") != c.state {
		return nil, errors.New("that is not where this login ended; try again, and copy the whole address that starts with http://127.0.0.1")
	}
	return u.Query(), nil
}

// close stops listening, once the browser has its page.
func (c *callback) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_, _ = c.server.Shutdown(ctx), c.server.Close()
}
