package login

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/catalogue"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// Connect returns a subscription's endpoint with its real address and format, and
// a client that signs requests to that address. The login is read for each
// request, so it may be made or renewed later. Errors, the client's too, are
// *[model.Error].
func Connect(e settings.Endpoint) (settings.Endpoint, *http.Client, error) {
	client, err := newClient(e)
	if err != nil {
		return e, nil, err
	}
	t := &transport{service: serviceOf(e, client), client: client, profile: e.Profile}
	format, address := settings.ResponsesFormat, chatGPTAPI
	switch e.Login {
	case settings.CodexLogin:
		address = codexAPI
	case settings.CopilotLogin:
		format, address = cmp.Or(catalogue.Lookup(catalogue.Copilot, e.Model).Format, settings.ChatFormat), copilotAddress(e.BaseURL)
	}
	if local(e) != "" {
		address = e.BaseURL
	}
	e.Format, e.BaseURL, e.APIKey, e.KeySource = format, address, "", ""
	if t.base, err = url.Parse(address); err != nil {
		return e, nil, &model.Error{Kind: model.Refused, Advice: fmt.Sprintf("The profile %q has a base URL that is not valid.", e.Profile)}
	}
	return e, &http.Client{Transport: t, CheckRedirect: client.CheckRedirect}, nil
}

type transport struct {
	service service
	client  *http.Client
	profile string
	base    *url.URL
}

func (t *transport) CloseIdleConnections() { t.client.CloseIdleConnections() }

// RoundTrip tries once more if the token is refused and there is a newer one.
func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	body, err := readBody(r)
	if err != nil {
		return nil, err
	}
	if r.URL.Scheme != t.base.Scheme || r.URL.Host != t.base.Host {
		return nil, fmt.Errorf("the login of %q is not for %s", t.profile, r.URL.Host)
	}
	if _, ok := t.service.(chatGPT); ok {
		body = inNamespace(body)
	}
	rejected := ""
	for range 2 {
		signed := r.Clone(r.Context())
		token, err := t.service.authorise(signed, body, rejected)
		if err != nil {
			return nil, err
		}
		if token == rejected {
			break
		}
		signed.Header.Set("Authorization", "Bearer "+token)
		if len(body) > 0 {
			signed.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
			signed.Body, signed.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		}
		res, err := t.client.Transport.RoundTrip(signed)
		if err != nil || res.StatusCode < http.StatusBadRequest {
			return res, err
		}
		if res.StatusCode != http.StatusUnauthorized {
			mask(res, token)
			return res, nil
		}
		res.Body.Close()
		rejected = token
	}
	return nil, unauthorised(t.service.renewal(lang.From(r.Context())), errors.New("the service answered 401"))
}

func readBody(r *http.Request) ([]byte, error) {
	if r.Body == nil {
		return nil, nil
	}
	defer r.Body.Close()
	return io.ReadAll(r.Body)
}

// mask takes the token out of an error's body, since some services repeat it.
func mask(res *http.Response, token string) {
	body, _ := io.ReadAll(io.LimitReader(res.Body, 64<<10)) // The status is enough to go on.
	res.Body.Close()
	body = bytes.ReplaceAll(body, []byte(token), []byte(redact.Mask))
	res.Body, res.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
}
