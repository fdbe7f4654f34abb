// Package login gets, keeps and sends the tokens of the Codex, ChatGPT and
// Copilot subscriptions, always under ohmo's own name.
package login

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
	"unicode"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/version"
)

const ownName = "ohmo"

// service is one subscription.
type service interface {
	// authorise gives a request its token, which it returns, and its other headers.
	// rejected is a token that has just been refused, if any.
	authorise(r *http.Request, body []byte, rejected string) (string, error)
	// renewal tells the user how to replace a rejected login.
	renewal(lang.Lang) string
	describe(lang.Lang) (string, error)
}

func serviceOf(e settings.Endpoint, client *http.Client) service {
	switch e.Login {
	case settings.CodexLogin:
		return codex{e.LoginFile}
	case settings.ChatGPTLogin:
		return newChatGPT(e, client)
	}
	return copilot{e}
}

// Describe says whose login is saved, without using it. The error is a
// *[model.Error] that says how to get one.
func Describe(ctx context.Context, e settings.Endpoint) (string, error) {
	return serviceOf(e, nil).describe(lang.From(ctx))
}

// Secrets returns the tokens that are saved now. They change without the
// settings changing, so ask again before each turn.
func Secrets(s *settings.Settings) []string {
	var theirs codexFile
	var ours chatGPTFile
	var github copilotFile
	// A file that cannot be read has no token that ohmo could use.
	_ = errors.Join(load(s.LoginFile(settings.CodexLogin), &theirs), load(s.LoginFile(settings.ChatGPTLogin), &ours), load(s.LoginFile(settings.CopilotLogin), &github))
	return strings.Fields(strings.Join([]string{
		theirs.APIKey, theirs.Tokens.Access, theirs.Tokens.Refresh, theirs.Tokens.ID, ours.Access, ours.Refresh, github.Token,
	}, " "))
}

// local returns the origin of a base URL on this machine, such as a stand-in's,
// or "". It then takes the place of the service and of its login pages.
func local(e settings.Endpoint) string {
	u, err := url.Parse(e.BaseURL)
	if err != nil || !httpclient.IsLoopback(e.BaseURL) {
		return ""
	}
	return u.Scheme + "://" + u.Host
}

// newClient returns a client that names ohmo, and follows no redirect with a token.
func newClient(e settings.Endpoint) (*http.Client, error) {
	client, err := httpclient.New(e.Proxy)
	if err != nil {
		return nil, &model.Error{Kind: model.Refused, Advice: fmt.Sprintf("In the profile %q, %v.", e.Profile, err)}
	}
	client.Transport = named{client.Transport}
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return client, nil
}

type named struct{ next http.RoundTripper }

func (n named) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("User-Agent", ownName+"/"+version.Number)
	return n.next.RoundTrip(r)
}

func (n named) CloseIdleConnections() { (&http.Client{Transport: n.next}).CloseIdleConnections() }

func unauthorised(advice string, cause error) error {
	return &model.Error{Kind: model.Unauthorized, Advice: advice, Err: cause}
}

// load leaves into alone if there is no file. Its error quotes nothing from one.
func load[T any](path string, into *T) error {
	text, err := textfile.Read(path)
	if err != nil || strings.TrimSpace(text.Content) == "" {
		return err
	}
	if json.Unmarshal([]byte(text.Content), into) != nil {
		return fmt.Errorf("%s is damaged", path)
	}
	return nil
}

func remove(path string) (existed bool, err error) {
	if err = os.Remove(path); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return true, err
}

// IsToken reports whether text can be sent as a token.
func IsToken(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII })
}

// claims are those of OpenAI's tokens.
type claims struct {
	Issuer string `json:"iss"`
	// Audience is a string or a list of them.
	Audience json.RawMessage `json:"aud"`
	Expiry   int64           `json:"exp"`
	Nonce    string          `json:"nonce"`
	Email    string          `json:"email"`
	Auth     struct {
		Account string `json:"chatgpt_account_id"`
	} `json:"https://api.openai.com/auth"`
}

// claimsOf returns none for a token that is not a JWT.
func claimsOf(token string) (c claims) {
	if parts := strings.Split(token, "."); len(parts) == 3 {
		payload, _ := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "="))
		_ = json.Unmarshal(payload, &c)
	}
	return c
}
