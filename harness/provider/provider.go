// Package provider connects the harness to a model's endpoint.
package provider

import (
	"context"
	"fmt"

	"github.com/ohmo-dev/ohmo/harness/internal/openaichat"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/httpclient"
)

// New returns the provider for an endpoint, without contacting it. A provider
// holds its own connections, so keep it for as long as the endpoint is the same.
// The error is a *[model.Error].
func New(e settings.Endpoint) (model.Provider, error) {
	client, err := connect(e)
	if err != nil {
		return nil, err
	}
	return client, nil
}

// Check reports whether an endpoint can be reached and accepts its key. That is
// free where the list of models needs the key, and costs a few tokens elsewhere.
// Failures other than ctx's are *[model.Error].
func Check(ctx context.Context, e settings.Endpoint) error {
	client, err := connect(e)
	if err != nil {
		return err
	}
	defer client.Close()
	return client.Check(ctx)
}

func connect(e settings.Endpoint) (*openaichat.Client, error) {
	if e.Format != "openai" {
		return nil, &model.Error{Kind: model.Refused, Advice: fmt.Sprintf(
			"The profile %q uses the %q format, which this version cannot speak; choose an OpenAI-compatible profile with `ohmo config`.", e.Profile, e.Format)}
	}
	client, err := httpclient.New(e.Proxy)
	if err != nil {
		return nil, &model.Error{Kind: model.Refused, Advice: fmt.Sprintf("In the profile %q, %v.", e.Profile, err)}
	}
	return openaichat.New(e, client)
}
