package provider_test

import (
	"testing"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/provider"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func TestAnEndpointNeedsNoSettingsInAnyFormat(t *testing.T) {
	for _, format := range []string{"openai", "responses", "anthropic"} {
		service := modeltest.New(t)
		service.Queue(modeltest.Say("Hello."))
		model, err := provider.New(provider.Endpoint{Format: format, BaseURL: service.BaseURL, APIKey: service.Key, Model: "some-model"})
		if err != nil {
			t.Fatal(err)
		}
		chat := harness.Chat{Agent: harness.Agent{Model: model, System: "Be brief."}}
		if answer, err := chat.Send(t.Context(), "Hi."); answer != "Hello." || err != nil {
			t.Errorf("%s answered %q, %v", format, answer, err)
		}
	}
}
