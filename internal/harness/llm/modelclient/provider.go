// Package modelclient connects the harness to a model's endpoint.
package modelclient

import (
	"context"
	"fmt"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/anthropic"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/openaichat"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/responses"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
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

func connect(e settings.Endpoint) (connection, error) {
	client, err := httpclient.New(e.Proxy)
	switch {
	case err != nil:
		return nil, refusal("In the profile %q, %v.", e.Profile, err)
	case e.Login != "":
		return subscribe(e)
	case e.Format == settings.AnthropicFormat:
		return anthropic.New(e, client)
	// OpenAI's newer models reason between calls only in the Responses format.
	case e.Format == settings.ResponsesFormat, e.Format == settings.ChatFormat && e.BaseURL == "":
		return responses.New(e, client, responses.Platform)
	case e.Format == settings.ChatFormat:
		return openaichat.New(e, client)
	}
	return nil, refusal("The profile %q uses the unknown format %q; choose openai, responses or anthropic with `ohmo config`.", e.Profile, e.Format)
}

func refusal(format string, args ...any) error {
	return &model.Error{Kind: model.Refused, Advice: fmt.Sprintf(format, args...)}
}
