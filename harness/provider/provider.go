// Package provider connects the harness to a model service.
package provider

import (
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelclient"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

// Endpoint is a model at a service.
type Endpoint struct {
	// Format is "openai", "responses" or "anthropic", as in a profile.
	Format string
	// BaseURL is empty for the vendor's own, and APIKey for a service that needs none.
	BaseURL, APIKey string
	Model           string
	// Window is as in [model.Info], and MaxOutput bounds a reply's tokens. Each may be 0. A local
	// server is asked for its own window, which applies if it is smaller or Window is 0.
	Window, MaxOutput int
}

// New returns the provider for an endpoint, without contacting it. A provider
// holds its own connections, so keep it for as long as you use the endpoint.
func New(e Endpoint) (model.Provider, error) {
	return modelclient.New(settings.Endpoint{
		Profile: e.Format, Format: e.Format, BaseURL: e.BaseURL, APIKey: e.APIKey, Model: e.Model,
		Window: e.Window, WindowSet: e.Window > 0, MaxTokens: e.MaxOutput,
	})
}

// FromSettings is [New] for one of the user's profiles, which `oh` and `ohmo` use
// too. With no name, it is the active one.
func FromSettings(profile string) (model.Provider, error) {
	s, err := settings.LoadUsual()
	if err != nil {
		return nil, err
	}
	e, err := s.Endpoint(profile)
	if err != nil {
		return nil, err
	}
	return modelclient.New(e)
}
