package feishu

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/network/backoff"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

var errExpired = errors.New("the QR code has expired")

// registration creates an app by OAuth's device flow (RFC 8628). The SDK's scene/registration
// does the same, but takes no HTTP client, so no proxy, and prints to standard output.
type registration struct {
	client *http.Client
	// server is api_base_url, if that is set. Otherwise domain chooses the server.
	server, domain string

	deviceCode string
	interval   time.Duration
	expires    time.Time
}

// registrationAnswer has the fields of both steps.
type registrationAnswer struct {
	DeviceCode string `json:"device_code"`
	Page       string `json:"verification_uri_complete"`
	Interval   int    `json:"interval"`
	// The SDK reads the first of these, and the RFC names the second.
	ExpireIn  int `json:"expire_in"`
	ExpiresIn int `json:"expires_in"`

	AppID     string `json:"client_id"`
	AppSecret string `json:"client_secret"`
	User      struct {
		Domain string `json:"tenant_brand"`
	} `json:"user_info"`

	Error       string `json:"error"`
	Description string `json:"error_description"`
}

func (a registrationAnswer) refusal() error {
	return fmt.Errorf("the app's creation was refused by Feishu: %s", clip.Line(cmp.Or(a.Description, a.Error, "it gave no reason"), 200))
}

func register(ctx context.Context, given channels.Settings, host channels.Host) (channels.Registration, error) {
	s := given.(*settings)
	r := &registration{
		client: cmp.Or(host.HTTPClient, httpclient.Default()),
		server: strings.TrimRight(string(s.APIBaseURL), "/"), domain: cmp.Or(s.Domain, "feishu"),
	}
	answer, err := r.post(ctx, url.Values{
		"action": {"begin"}, "archetype": {"PersonalAgent"}, "auth_method": {"client_secret"}, "request_user_info": {"open_id"},
	})
	if err != nil {
		return channels.Registration{}, err
	}
	page, err := url.Parse(answer.Page)
	if err != nil || page.Host == "" || answer.DeviceCode == "" {
		return channels.Registration{}, answer.refusal()
	}
	r.deviceCode, r.interval = answer.DeviceCode, time.Duration(cmp.Or(max(answer.Interval, 0), 5))*time.Second
	r.expires = time.Now().Add(time.Duration(cmp.Or(answer.ExpireIn, answer.ExpiresIn, 600)) * time.Second)

	// createOnly keeps the page from changing an app that another program uses.
	query := page.Query()
	maps.Copy(query, url.Values{"from": {"sdk"}, "tp": {"sdk"}, "source": {"ohmo"}, "name": {"ohmo"}, "createOnly": {"true"}, "addons": {addons()}})
	page.RawQuery = query.Encode()
	return channels.Registration{
		URL: page.String(), Expires: r.expires, Wait: r.wait,
		WhileConnected: lang.From(ctx).T("If the bot does not hear you, open its app in the developer console. Under Events & Callbacks, " +
			"choose the long connection for both, and publish a version."),
	}, nil
}

// events returns those that the app must subscribe to.
func events() []string { return slices.Sorted(maps.Keys(handlers)) }

// addons encodes what the page is to grant: all that the bot needs, and nothing of Feishu's wider template.
func addons() string {
	type forApp struct {
		Tenant []string `json:"tenant"`
	}
	var asked struct {
		Preset bool   `json:"preset"`
		Scopes forApp `json:"scopes"`
		Events struct {
			Items forApp `json:"items"`
		} `json:"events"`
		Callbacks struct {
			Items []string `json:"items"`
		} `json:"callbacks"`
	}
	asked.Scopes.Tenant, asked.Events.Items.Tenant, asked.Callbacks.Items = neededScopes(), events(), []string{clickEvent}
	// Writing to memory cannot fail.
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	_, _ = io.WriteString(w, encode(asked))
	_ = w.Close()
	return base64.RawURLEncoding.EncodeToString(packed.Bytes())
}

// wait rides out failed polls, since the app may be made meanwhile and its secret comes no other way.
func (r *registration) wait(ctx context.Context) (map[string]string, error) {
	for moved := false; ; {
		answer, err := r.post(ctx, url.Values{"action": {"poll"}, "device_code": {r.deviceCode}})
		// Only the server of the user's own platform hands over the credentials.
		elsewhere := answer.User.Domain != r.domain && slices.Contains([]string{"feishu", "lark"}, answer.User.Domain)
		if elsewhere {
			r.domain = answer.User.Domain
		}
		switch {
		case answer.AppID != "" && answer.AppSecret != "":
			return map[string]string{"domain": r.domain, "app_id": answer.AppID, "app_secret": answer.AppSecret}, nil
		case elsewhere && !moved:
			moved = true
			continue
		case answer.Error == "slow_down":
			r.interval += 5 * time.Second
		case answer.Error == "access_denied":
			return nil, errors.New("the app's creation was declined")
		case answer.Error == "expired_token":
			return nil, errExpired
		case answer.Error != "" && answer.Error != "authorization_pending":
			return nil, answer.refusal()
		}
		if time.Now().After(r.expires) {
			return nil, cmp.Or(err, errExpired)
		}
		if err := backoff.Sleep(ctx, r.interval); err != nil {
			return nil, err
		}
	}
}

// post returns an error only if Feishu gave no answer. Its refusals come as JSON, with status 400.
func (r *registration) post(ctx context.Context, form url.Values) (answer registrationAnswer, err error) {
	server := "https://accounts.feishu.cn"
	if r.domain == "lark" {
		server = "https://accounts.larksuite.com"
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, cmp.Or(r.server, server)+"/oauth/v1/app/registration", strings.NewReader(form.Encode()))
	if err != nil {
		return answer, err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	resp, err := r.client.Do(req)
	if err != nil {
		return answer, unreachable(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusInternalServerError || json.NewDecoder(io.LimitReader(resp.Body, maxAnswer)).Decode(&answer) != nil {
		return registrationAnswer{}, &apiError{status: resp.StatusCode}
	}
	return answer, nil
}
