package login

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"golang.org/x/oauth2"

	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/network/callback"
)

const (
	// registeringClient asks OpenAI to issue a client id to this user's ohmo.
	registeringClient = "dynamic_agent_client"
	planScope         = "chatgpt.tokens.use.direct"
	callbackPath      = "/auth/callback"
)

// registration outlives a login, so that ChatGPT lists ohmo once.
type registration struct {
	HostID   string `json:"ext_agent_host_id"`
	ClientID string `json:"client_id,omitempty"`
}

// SignIn is one attempt to sign in with ChatGPT.
type SignIn struct {
	// URL is for the user's browser.
	URL string
	// Returned gets the address that a browser on this machine comes back to.
	Returned <-chan string

	chatGPT
	registration    registration
	back            *callback.Listener
	nonce, verifier string
}

func (c chatGPT) registrationPath() string {
	return filepath.Join(filepath.Dir(c.path), "chatgpt_client.json")
}

// BeginSignIn starts to listen for the browser, until Close. A client id belongs
// to one account, so another account needs afresh.
func BeginSignIn(e settings.Endpoint, afresh bool) (*SignIn, error) {
	client, err := newClient(e)
	if err != nil {
		return nil, err
	}
	s := &SignIn{chatGPT: newChatGPT(e, client), nonce: rand.Text(), verifier: oauth2.GenerateVerifier()}
	if load(s.registrationPath(), &s.registration) != nil || s.registration.HostID == "" {
		s.registration = registration{HostID: uuid.New().URN()}
		if err := atomicfile.WriteJSON(s.registrationPath(), s.registration); err != nil {
			return nil, err
		}
	}
	if afresh {
		s.registration.ClientID = ""
	}
	if s.back, err = callback.Listen(0, callbackPath); err != nil {
		return nil, err
	}
	s.Returned = s.back.Returned
	options := []oauth2.AuthCodeOption{
		oauth2.S256ChallengeOption(s.verifier), oauth2.SetAuthURLParam("nonce", s.nonce),
		oauth2.SetAuthURLParam("resource", chatGPTAPI), oauth2.SetAuthURLParam("ext_agent_host_id", s.registration.HostID),
	}
	if s.registration.ClientID == "" {
		options = append(options, oauth2.SetAuthURLParam("agent_name_hint", ownName))
	}
	s.URL = (&oauth2.Config{
		ClientID: cmp.Or(s.registration.ClientID, registeringClient), RedirectURL: s.back.Address,
		Scopes:   []string{"openid", "profile", "email", "offline_access", "resource.invoke", planScope},
		Endpoint: oauth2.Endpoint{AuthURL: s.issuer + "/api/accounts/authorize"},
	}).AuthCodeURL(s.back.State, options...)
	return s, nil
}

// Close stops listening, once the browser has its page.
func (s *SignIn) Close() {
	s.back.Close()
	s.client.CloseIdleConnections()
}

// Recognise returns an error unless address is where this attempt's browser ended up.
func (s *SignIn) Recognise(address string) error {
	_, err := s.back.Parse(address)
	return err
}

// Finish exchanges the code in the browser's last address, and saves the login.
func (s *SignIn) Finish(ctx context.Context, address string) error {
	query, err := s.back.Parse(address)
	if err != nil {
		return err
	}
	id := cmp.Or(query.Get("client_id"), s.registration.ClientID)
	switch {
	case query.Has("error"):
		return fmt.Errorf("the sign-in was refused (%.40q); for another account than last time, add --new-account", query.Get("error"))
	case id == "" || id == registeringClient || id != cmp.Or(s.registration.ClientID, id):
		return errors.New("OpenAI did not confirm ohmo's registration; try again with --new-account")
	}
	if err := atomicfile.WriteJSON(s.registrationPath(), registration{s.registration.HostID, id}); err != nil {
		return err
	}
	g, err := s.post(ctx, "token", url.Values{
		"grant_type": {"authorization_code"}, "client_id": {id}, "code": {query.Get("code")},
		"code_verifier": {s.verifier}, "redirect_uri": {s.back.Address}, "resource": {chatGPTAPI},
	})
	if err != nil {
		return fmt.Errorf("the sign-in did not finish (%w); try again, and check that your plan can be used in other apps", err)
	}
	// The ID token came straight from the issuer, so TLS vouches for it in place of its signature.
	who := claimsOf(g.ID)
	if who.Issuer != s.issuer || who.Nonce != s.nonce || !strings.Contains(string(who.Audience), strconv.Quote(id)) || who.Expiry < time.Now().Unix() {
		return errors.New("OpenAI's answer is not for this sign-in; check this machine's clock and try again")
	}
	if !slices.Contains(strings.Fields(cmp.Or(g.Scope, query.Get("scope"))), planScope) {
		return errors.New("ohmo was not allowed to use your plan; try again with --new-account, and allow it")
	}
	unlock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	file := chatGPTFile{ClientID: id, Email: who.Email}
	file.take(g)
	return atomicfile.WriteJSON(s.path, file)
}
