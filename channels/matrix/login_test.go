package matrix

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/channels"
)

// inProcess answers every request itself, whatever its host.
type inProcess http.HandlerFunc

func (serve inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	serve(answer, r)
	return answer.Result(), nil
}

func TestThePasswordGoesOnlyToAHomeserverWithHTTPS(t *testing.T) {
	for named, want := range map[string]string{"https://hs.example.test/": "https://hs.example.test", "": "https://example.test", "http://hs.example.test": ""} {
		var sentTo string
		c := newChannel(t, Config{UserID: "@bot:example.test", HTTPClient: &http.Client{Transport: inProcess(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case strings.HasSuffix(r.URL.Path, "/login"):
				sentTo = r.URL.Scheme + "://" + r.URL.Host
				fmt.Fprint(w, `{"user_id":"@bot:example.test","device_id":"D","access_token":"t"}`)
			case r.URL.Path == "/.well-known/matrix/client" && named == "":
				http.NotFound(w, r)
			default:
				fmt.Fprintf(w, `{"m.homeserver":{"base_url":%q}}`, named)
			}
		})}})
		if _, err := c.Check(t.Context()); sentTo != want || (err == nil) != (want != "") {
			t.Errorf("with %q named, it went to %q: %v", named, sentTo, err)
		}
	}
}

func TestAWrongPasswordIsNotTriedAgainAtOnce(t *testing.T) {
	tries := 0
	c := newChannel(t, Config{BaseURL: "example.test", HTTPClient: &http.Client{Transport: inProcess(func(w http.ResponseWriter, _ *http.Request) {
		tries++
		http.Error(w, `{"errcode":"M_FORBIDDEN","error":"hunter22 is wrong"}`, http.StatusForbidden)
	})}})
	for range 3 {
		_, err := c.Send(t.Context(), channels.Outgoing{To: channels.Address{Chat: "!r:x"}})
		if !errors.Is(err, channels.ErrCredentials) || isPermanent(err) || strings.Contains(err.Error(), "hunter22") || tries != 1 {
			t.Errorf("after %d tries: %v", tries, err)
		}
	}
}
