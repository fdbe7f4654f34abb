package modelclient

import (
	"net/http"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

type pathRecorder struct{ path string }

func (p *pathRecorder) RoundTrip(r *http.Request) (*http.Response, error) {
	p.path = r.URL.Path
	return nil, http.ErrServerClosed
}

func TestOpenAIsOwnAddressGetsResponses(t *testing.T) {
	for base, want := range map[string]string{"": "/v1/responses", "https://api.openai.com/v1": "/v1/responses", "https://models.test/v1": "/v1/chat/completions"} {
		var asked pathRecorder
		client, err := newClient(settings.Endpoint{Format: settings.ChatFormat, BaseURL: base, Model: "gpt-6-sol"}, &http.Client{Transport: &asked})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := client.Stream(t.Context(), model.Request{}, nil); err == nil || asked.path != want {
			t.Errorf("%q: asked for %s, and got %v", base, asked.path, err)
		}
	}
}
