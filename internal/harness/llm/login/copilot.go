package login

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/oauth2"

	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	copilotAPI       = "https://api.githubcopilot.com"
	enterprisePrefix = "copilot-api."
)

type copilot struct{ endpoint settings.Endpoint }

// copilotFile keeps the keys of the Python version.
type copilotFile struct {
	Token    string `json:"github_token"`
	Domain   string `json:"enterprise_url,omitempty"`
	ClientID string `json:"client_id,omitempty"`
}

// copilotAddress takes a profile's base URL only if it is one of Copilot's.
func copilotAddress(saved string) string {
	u, err := url.Parse(saved)
	if err == nil && u.Scheme == "https" && (strings.HasSuffix(u.Host, ".githubcopilot.com") || strings.HasPrefix(u.Host, enterprisePrefix)) {
		return "https://" + u.Host
	}
	return copilotAPI
}

var hostName = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)+$`)

// enterprise returns the bare name of a GitHub Enterprise domain, or "" for GitHub's own.
func enterprise(domain string) (string, error) {
	name := strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(domain)), "https://"), "/")
	if name == "" || name == "github.com" {
		return "", nil
	}
	if !hostName.MatchString(name) {
		return "", fmt.Errorf("%q is not a GitHub domain; give one such as company.ghe.com", domain)
	}
	return name, nil
}

func (c copilot) read(l lang.Lang) (file copilotFile, err error) {
	if file.Token = c.endpoint.APIKey; file.Token == "" {
		err = load(c.endpoint.LoginFile, &file)
	}
	if err == nil {
		file.Domain, err = enterprise(file.Domain)
	}
	if err != nil || !IsToken(file.Token) {
		return file, unauthorised(l.T("There is no Copilot login; run `ohmo auth copilot-login`."), err)
	}
	return file, nil
}

func (c copilot) authorise(r *http.Request, body []byte, _ string) (string, error) {
	file, err := c.read(lang.From(r.Context()))
	if file.Domain != "" && local(c.endpoint) == "" {
		r.URL.Host, r.Host = enterprisePrefix+file.Domain, ""
	}
	// Unlike other services of OpenAI's formats, Copilot has no version in those paths.
	if r.URL.Path != "/v1/messages" {
		r.URL.Path = strings.TrimPrefix(r.URL.Path, "/v1")
	}
	r.Header.Set("Openai-Intent", "conversation-edits")
	r.Header.Set("X-Initiator", initiator(body))
	for _, picture := range []string{`"type":"image_url"`, `"type":"input_image"`, `"type":"image"`} {
		if bytes.Contains(body, []byte(picture)) {
			r.Header.Set("Copilot-Vision-Request", "true")
		}
	}
	return file.Token, err
}

// initiator tells a person's message from a step that follows a tool's result, in any of the formats.
func initiator(body []byte) string {
	type item struct {
		Role, Type string
		Content    json.RawMessage
	}
	var request struct{ Messages, Input []item }
	_ = json.Unmarshal(body, &request) // A request with no body is the user's.
	items := slices.Concat([]item{{}}, request.Messages, request.Input)
	last, blocks := items[len(items)-1], []item{}
	if json.Unmarshal(last.Content, &blocks) == nil && len(blocks) > 0 && last.Role == "user" {
		last = blocks[len(blocks)-1]
	}
	if last.Role == "tool" || last.Type == "function_call_output" || last.Type == "tool_result" {
		return "agent"
	}
	return "user"
}

func (c copilot) renewal(l lang.Lang) string {
	if c.endpoint.APIKey != "" {
		return l.T("GitHub rejected the token from %s; replace it, or remove it and run `ohmo auth copilot-login`.", c.endpoint.KeySource)
	}
	return l.T("GitHub rejected the Copilot login; run `ohmo auth copilot-login`.")
}

func (c copilot) describe(l lang.Lang) (string, error) {
	file, err := c.read(l)
	if c.endpoint.APIKey != "" {
		return "the token from " + c.endpoint.KeySource, err
	}
	return "logged in to " + cmp.Or(file.Domain, "github.com"), err
}

// GitHub is where a Copilot login is made, and through which OAuth app.
type GitHub struct{ Domain, ClientID string }

// LastGitHub returns what the saved Copilot login was made with, if there is one.
func LastGitHub(e settings.Endpoint) GitHub {
	var file copilotFile
	_ = load(e.LoginFile, &file) // A damaged file is about to be replaced.
	return GitHub{file.Domain, file.ClientID}
}

// WithToken returns e as it would be with token as its login, to try that first.
func (g GitHub) WithToken(e settings.Endpoint, token string) (settings.Endpoint, error) {
	domain, err := enterprise(g.Domain)
	if e.APIKey = token; domain != "" && local(e) == "" {
		e.BaseURL = "https://" + enterprisePrefix + domain
	}
	return e, err
}

// Save keeps a token as the Copilot login.
func (g GitHub) Save(e settings.Endpoint, token string) error {
	domain, err := enterprise(g.Domain)
	if err != nil {
		return err
	}
	if !IsToken(token) {
		return errors.New("that is not a token: a token is one word")
	}
	return atomicfile.WriteJSON(e.LoginFile, copilotFile{token, domain, g.ClientID})
}

// DeviceFlow has the user approve a code, which it passes to show, and saves the login.
func (g GitHub) DeviceFlow(ctx context.Context, e settings.Endpoint, show func(address, code string)) error {
	domain, err := enterprise(g.Domain)
	if err != nil {
		return err
	}
	client, err := newClient(e)
	if err != nil {
		return err
	}
	defer client.CloseIdleConnections()
	client.Timeout = exchangeWait
	ctx = context.WithValue(ctx, oauth2.HTTPClient, client)
	origin := cmp.Or(local(e), "https://"+cmp.Or(domain, "github.com"))
	app := oauth2.Config{ClientID: g.ClientID, Scopes: []string{"read:user"}, Endpoint: oauth2.Endpoint{
		DeviceAuthURL: origin + "/login/device/code", TokenURL: origin + "/login/oauth/access_token", AuthStyle: oauth2.AuthStyleInParams,
	}}
	device, err := app.DeviceAuth(ctx)
	if errors.As(err, new(*oauth2.RetrieveError)) || err == nil && device.DeviceCode == "" {
		return fmt.Errorf("GitHub gave no code for the client id %q; check it, and tick Enable Device Flow in that app's settings", g.ClientID)
	} else if err != nil {
		return fmt.Errorf("cannot reach GitHub: %w", err)
	}
	show(device.VerificationURI, device.UserCode)
	token, err := app.DeviceAccessToken(ctx, device)
	refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case refused && refusal.ErrorCode == "expired_token", errors.Is(err, context.DeadlineExceeded):
		return errors.New("the code expired before it was approved; try again")
	case refused:
		return fmt.Errorf("GitHub refused the login (%s); try again", cmp.Or(refusal.ErrorCode, refusal.Response.Status))
	case err != nil:
		return fmt.Errorf("the login did not finish: %w", err)
	}
	return g.Save(e, token.AccessToken)
}

// ForgetCopilot removes the saved Copilot login, and reports whether there was one.
func ForgetCopilot(e settings.Endpoint) (bool, error) { return remove(e.LoginFile) }
