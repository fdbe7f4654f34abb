// Package modelclient connects the harness to a model's endpoint.
package modelclient

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/anthropic"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/openaichat"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/responses"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/wire"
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

// Check reports whether an endpoint can be reached, accepts its key and has its model. That is
// free where the list of models needs the key, and costs a few tokens elsewhere.
// Failures other than ctx's are *[model.Error].
func Check(ctx context.Context, e settings.Endpoint) error {
	_, err := Examine(ctx, e)
	return err
}

// Examine is [Check], and also returns what is then known of the model.
func Examine(ctx context.Context, e settings.Endpoint) (model.Info, error) {
	client, err := connect(e)
	if err != nil {
		return model.Info{}, err
	}
	defer client.Close()
	err = client.Check(ctx)
	return client.Info(), err
}

// Models returns the names of the models that an endpoint's service lists, if it does.
func Models(ctx context.Context, e settings.Endpoint) []string {
	e.Model = cmp.Or(e.Model, "any") // A client needs one.
	client, err := connect(e)
	if err != nil {
		return nil
	}
	defer client.Close()
	if lister, ok := client.(interface {
		Models(context.Context) []string
	}); ok {
		return lister.Models(ctx)
	}
	return nil
}

func connect(e settings.Endpoint) (connection, error) {
	client, err := httpclient.New(e.Proxy)
	switch {
	case err != nil:
		return nil, refusal("In the profile %q, %v.", e.Profile, err)
	case e.Login != "":
		return subscribe(e)
	case e.MayBeSelfHosted():
		return newLocal(e, client)
	}
	return newClient(e, client)
}

func newClient(e settings.Endpoint, client *http.Client) (*wire.Client, error) {
	switch {
	case e.Format == settings.AnthropicFormat:
		return anthropic.New(e, client)
	// OpenAI's newer models take tools with reasoning only in the Responses format.
	case e.Format == settings.ResponsesFormat, e.IsOpenAI():
		return responses.New(e, client, responses.Platform)
	case e.Format != settings.ChatFormat:
		return nil, refusal("The profile %q uses the unknown format %q; choose openai, responses or anthropic with `ohmo config`.", e.Profile, e.Format)
	}
	chat, err := openaichat.New(e, client)
	if err != nil {
		return nil, err
	}
	other, err := responses.New(e, client, responses.Platform)
	chat.DivertTo(other)
	return chat, err
}

func refusal(format string, args ...any) error {
	return &model.Error{Kind: model.Refused, Advice: fmt.Sprintf(format, args...)}
}
