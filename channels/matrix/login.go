package matrix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/supervise"
	"github.com/ohmo-dev/ohmo/channels/matrix/internal/e2ee"
)

const (
	// loginNote does not come back with a backup. A device's ratchets cannot be wound back, so a restored gateway signs in as a new one.
	loginNote = "login"
	// wrongPasswordPause keeps the account from being locked.
	wrongPasswordPause = 5 * time.Minute
)

// login is a device of the bot's account, which all replicas share.
type login struct {
	Server string `json:"-"`
	User   string `json:"user_id"`
	Device string `json:"device_id"`
	Token  string `json:"access_token"`
}

type loginRequest struct {
	Type       string `json:"type"`
	Identifier struct {
		Type string `json:"type"`
		User string `json:"user"`
	} `json:"identifier"`
	Password string `json:"password"`
	Device   string `json:"device_id,omitempty"`
	Name     string `json:"initial_device_display_name"`
}

// holdsLock marks the context of a caller that holds the bot's lock.
type holdsLock struct{}

// signIn returns the stored login, or makes one. Only a first call, or one after the server has ended the login, takes the lock.
func (c *Channel) signIn(ctx context.Context) (login, error) {
	if current, _, err := c.loginState(); current.Token != "" || err != nil {
		return current, err
	}
	if ctx.Value(holdsLock{}) == nil {
		unlock, err := c.services.Lock(ctx)
		if err != nil {
			return login{}, err
		}
		defer unlock()
	}
	current, refused, err := c.loginState()
	if current.Token != "" || err != nil {
		return current, err
	}
	current, err = c.loadOrLogIn(ctx, refused)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		c.login = current
	} else if pause := supervise.RetryAfter(err); pause > 0 {
		c.loginFailure, c.loginAfter = err, time.Now().Add(pause)
	}
	return current, err
}

func (c *Channel) loginState() (current, refused login, failure error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Now().Before(c.loginAfter) {
		failure = c.loginFailure
	}
	return c.login, c.refused, failure
}

func (c *Channel) loadOrLogIn(ctx context.Context, refused login) (login, error) {
	server, err := c.findServer(ctx)
	if err != nil {
		return login{}, err
	}
	note, err := c.services.Note(ctx, loginNote)
	stored := decode[login]([]byte(note))
	if stored.Server = server; err != nil || stored.Token != "" && stored.Token != refused.Token {
		return stored, err
	}
	request := loginRequest{Type: "m.login.password", Password: c.config.Password, Device: refused.Device, Name: "ohmo"}
	request.Identifier.Type, request.Identifier.User = "m.id.user", c.config.UserID
	fresh := login{Server: server}
	err = c.callAs(ctx, fresh, http.MethodPost, v3("login"), request, &fresh)
	switch r, _ := errors.AsType[*refusal](err); {
	case r != nil && isPermanent(err):
		// Messages wait for better credentials, so this is not permanent for them.
		return login{}, &channels.SendError{RetryAfter: wrongPasswordPause, Err: credentialsError{
			fmt.Sprintf("cannot sign in as %s, since %v; check user_id and password", c.config.UserID, r),
		}}
	case err != nil:
		return login{}, err
	case fresh.Token == "" || fresh.User != c.config.UserID:
		_ = c.callAs(ctx, fresh, http.MethodPost, v3("logout"), struct{}{}, nil) // At worst a device is left over.
		return login{}, &channels.SendError{RetryAfter: wrongPasswordPause, Err: credentialsError{
			fmt.Sprintf("the Matrix server knows this account as %q; set user_id to that", fresh.User),
		}}
	}
	return fresh, c.services.SetNotes(ctx, map[string]string{loginNote: string(encode(fresh))})
}

// credentialsError is a [channels.ErrCredentials] that does not speak of a token.
type credentialsError struct{ text string }

func (e credentialsError) Error() string { return e.text }
func (credentialsError) Unwrap() error   { return channels.ErrCredentials }

// signedOut notes that the server has ended a login. After a soft logout the device lives on, with its keys.
func (c *Channel) signedOut(ended login, soft bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.login != ended {
		return
	}
	if c.login, c.refused = (login{}), ended; !soft {
		c.refused.Device = ""
	}
}

// signOutUnlessAttached removes a device whose keys are about to be lost.
func (c *Channel) signOutUnlessAttached(ctx context.Context) {
	current, _, _ := c.loginState()
	if c.attached || current.Token == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	_ = c.callAs(ctx, current, http.MethodPost, v3("logout"), struct{}{}, nil) // At worst a device is left over.
	c.signedOut(current, false)
}

// findServer asks the domain of the bot's id where its homeserver is, unless that is configured.
func (c *Channel) findServer(ctx context.Context) (string, error) {
	if c.config.BaseURL != "" {
		return c.config.BaseURL, nil
	}
	_, domain, _ := strings.Cut(c.config.UserID, ":")
	var answer struct {
		Homeserver struct {
			URL string `json:"base_url"`
		} `json:"m.homeserver"`
	}
	own := "https://" + domain
	if err := c.callAs(ctx, login{Server: own}, http.MethodGet, "/.well-known/matrix/client", nil, &answer); err != nil && statusOf(err) != http.StatusNotFound {
		return "", fmt.Errorf("cannot find the homeserver of %s: %s", domain, err.Error())
	}
	server := strings.TrimRight(cmp.Or(answer.Homeserver.URL, own), "/")
	if !isURL(server, "https") {
		return "", fmt.Errorf("%s names a homeserver without HTTPS, to which no password is sent unless you set api_base_url", domain)
	}
	return server, nil
}

// device returns the bot's side of end-to-end encryption.
func (c *Channel) device(ctx context.Context) (e2ee.Device, error) {
	as, err := c.signIn(ctx)
	return e2ee.Device{Client: c.client, Server: as.Server, User: as.User, ID: as.Device, Token: as.Token, Services: c.services}, err
}
