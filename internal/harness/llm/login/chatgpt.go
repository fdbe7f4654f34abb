package login

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	chatGPTAPI    = "https://api.openai.com/v1"
	chatGPTIssuer = "https://auth.openai.com"

	exchangeWait = 30 * time.Second
	renewBefore  = 5 * time.Minute
)

// chatGPT is OpenAI's "Sign in with ChatGPT" for open-source apps.
type chatGPT struct {
	path, issuer string
	client       *http.Client
}

func newChatGPT(e settings.Endpoint, client *http.Client) chatGPT {
	return chatGPT{e.LoginFile, cmp.Or(local(e), chatGPTIssuer), client}
}

type chatGPTFile struct {
	ClientID string    `json:"client_id"`
	Email    string    `json:"email,omitempty"`
	Access   string    `json:"access_token,omitempty"`
	Refresh  string    `json:"refresh_token,omitempty"`
	Expiry   time.Time `json:"expires_at,omitzero"`
}

func (f *chatGPTFile) take(g grant) {
	f.Access, f.Refresh = g.Access, cmp.Or(g.Refresh, f.Refresh)
	f.Expiry = time.Now().Add(time.Duration(cmp.Or(g.ExpiresIn, 3600)) * time.Second).UTC().Truncate(time.Second)
}

func (c chatGPT) read(l lang.Lang) (file chatGPTFile, err error) {
	switch err = load(c.path, &file); {
	case err == nil && IsToken(file.Access):
		return file, nil
	case file.ClientID != "":
		return file, unauthorised(c.renewal(l), err)
	}
	return file, unauthorised(l.T("There is no ChatGPT login; run `ohmo auth login chatgpt`."), err)
}

func (chatGPT) renewal(l lang.Lang) string {
	return l.T("The ChatGPT login has ended; run `ohmo auth login chatgpt`.")
}

func (c chatGPT) describe(l lang.Lang) (string, error) {
	file, err := c.read(l)
	return "signed in as " + cmp.Or(file.Email, "a ChatGPT user"), err
}

func (c chatGPT) authorise(r *http.Request, _ []byte, rejected string) (string, error) {
	file, err := c.read(lang.From(r.Context()))
	if err != nil || file.Access != rejected && time.Until(file.Expiry) > renewBefore {
		return file.Access, err
	}
	token, err := c.renew(r.Context(), file.Access)
	if failure, ok := errors.AsType[*model.Error](err); ok && failure.Passing() && file.Access != rejected && time.Until(file.Expiry) > 0 {
		return file.Access, nil
	}
	return token, err
}

// spentCodes mean that a refresh token will never work again.
var spentCodes = []string{
	"invalid_grant", "invalid_client", "invalid_refresh_token", "token_expired", "refresh_token_expired", "refresh_token_invalidated", "refresh_token_reused",
}

// renew replaces the stale token, unless another process has just done so.
func (c chatGPT) renew(ctx context.Context, stale string) (string, error) {
	l := lang.From(ctx)
	passing := func(err error) (string, error) {
		return "", &model.Error{Kind: model.Unavailable, Err: err, Advice: l.T("I could not renew the ChatGPT login; if that goes on, run `ohmo auth login chatgpt`.")}
	}
	unlock, err := c.lock(ctx)
	if err != nil {
		return passing(err)
	}
	defer unlock()
	file, err := c.read(l)
	if err != nil || file.Access != stale {
		return file.Access, err
	}
	// A refresh token works once, so its successor must be saved even if the turn is stopped.
	g, err := c.post(context.WithoutCancel(ctx), "token", url.Values{
		"grant_type": {"refresh_token"}, "client_id": {file.ClientID}, "refresh_token": {file.Refresh}, "resource": {chatGPTAPI},
	})
	if refusal, ok := errors.AsType[refusal](err); ok && slices.Contains(spentCodes, refusal.code) {
		return "", unauthorised(c.renewal(l), errors.Join(err, atomicfile.WriteJSON(c.path, chatGPTFile{ClientID: file.ClientID, Email: file.Email})))
	}
	if err == nil {
		file.take(g)
		err = atomicfile.WriteJSON(c.path, file)
	}
	if err != nil {
		return passing(err)
	}
	return file.Access, nil
}

// lock keeps other processes and goroutines from changing the login.
func (c chatGPT) lock(ctx context.Context) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*exchangeWait)
	defer cancel()
	return atomicfile.Lock(ctx, c.path)
}

type grant struct {
	Access    string `json:"access_token"`
	Refresh   string `json:"refresh_token"`
	ID        string `json:"id_token"`
	Scope     string `json:"scope"`
	ExpiresIn int    `json:"expires_in"`
}

// refusal leaves out the service's description, which may repeat a token.
type refusal struct {
	status int
	code   string
}

func (r refusal) Error() string { return fmt.Sprintf("OpenAI answered %d %.40q", r.status, r.code) }

// post calls the token or the revoke endpoint. The OAuth library cannot send the
// resource with a refresh, which this issuer needs.
func (c chatGPT) post(ctx context.Context, endpoint string, form url.Values) (g grant, err error) {
	ctx, cancel := context.WithTimeout(ctx, exchangeWait)
	defer cancel()
	header := map[string]string{"Content-Type": "application/x-www-form-urlencoded"}
	res, err := httpclient.Do(ctx, c.client, http.MethodPost, c.issuer+"/api/accounts/oauth/"+endpoint, []byte(form.Encode()), header)
	if err != nil {
		return g, err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(io.LimitReader(res.Body, 1<<20))
	switch {
	case res.StatusCode != http.StatusOK:
		var flat struct{ Error string }
		var nested struct{ Error struct{ Code string } }
		_, _ = json.Unmarshal(body, &flat), json.Unmarshal(body, &nested) // It has either shape, or none.
		return g, refusal{res.StatusCode, cmp.Or(flat.Error, nested.Error.Code)}
	case err == nil && endpoint == "token" && (json.Unmarshal(body, &g) != nil || !IsToken(g.Access)):
		err = errors.New("OpenAI's answer holds no token")
	}
	return g, err
}

// ErrNotRevoked means that a login is gone from this machine, but may live on at OpenAI.
var ErrNotRevoked = errors.New("OpenAI did not confirm that the login has ended; disconnect ohmo in ChatGPT's settings")

// ForgetChatGPT revokes and removes the ChatGPT login, and reports whether there was one.
func ForgetChatGPT(ctx context.Context, e settings.Endpoint) (bool, error) {
	client, err := newClient(e)
	if err != nil {
		return false, err
	}
	defer client.CloseIdleConnections()
	c := newChatGPT(e, client)
	unlock, err := c.lock(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	var unconfirmed error
	if file, err := c.read(lang.English); err == nil {
		if _, err := c.post(ctx, "revoke", url.Values{"token": {file.Refresh}, "token_type_hint": {"refresh_token"}, "client_id": {file.ClientID}}); err != nil {
			unconfirmed = ErrNotRevoked
		}
	}
	existed, err := remove(c.path)
	return existed, cmp.Or(err, unconfirmed)
}
