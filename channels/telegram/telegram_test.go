package telegram

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

func TestMalformedSettingsAreExplainedAndNotQuoted(t *testing.T) {
	for _, token := range []string{"", "hidden", "12:", "bot12:hidden", "12:hidden/x", "12:hidden\nmore"} {
		_, err := New(Config{Token: token})
		if !errors.Is(err, channels.ErrCredentials) || strings.Contains(err.Error(), "hidden") || !strings.Contains(err.Error(), "@BotFather") {
			t.Errorf("token %q: %v", token, err)
		}
	}
	for _, base := range []string{"example.test", "ftp://example.test", "http://example.test/?a", "http://exa mple.test"} {
		if _, err := New(Config{Token: "12:hidden", BaseURL: base}); err == nil || !strings.Contains(err.Error(), "api_base_url") {
			t.Errorf("base %q: %v", base, err)
		}
	}
}

func TestCheck(t *testing.T) {
	tg := telegramtest.New(t)
	check := func(token string) (string, error) {
		c, err := New(Config{Token: token, BaseURL: tg.URL + "/", HTTPClient: tg.Client()})
		must(t, err)
		return c.Check(t.Context())
	}
	if got, err := check(" " + tg.Token + "\n"); got != "@ohmo_bot" || err != nil {
		t.Errorf("a pasted token gave %q, %v", got, err)
	}
	if _, err := check("12:revoked"); !errors.Is(err, channels.ErrCredentials) {
		t.Errorf("a wrong token gave %v", err)
	}
	tg.On(telegramtest.Match{}).Fail(telegramtest.BadGateway)
	if _, err := check(tg.Token); err == nil || errors.Is(err, channels.ErrCredentials) {
		t.Errorf("an outage gave %v", err)
	}
	if calls := tg.Calls(); len(calls) != 3 {
		t.Errorf("calls: %v, want one for each check", calls)
	}
}

func TestAServerThatEchoesTheTokenDoesNotLeakIt(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"error page": func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.Path, http.StatusForbidden) },
		"login page": func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "<p>", r.URL.Path) },
		"refusal": func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, `{"ok":false,"error_code":500,"description":%q}`, r.URL.Path)
		},
		"bad redirect": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", r.URL.Path+"%zz")
			w.WriteHeader(http.StatusFound)
		},
		"no answer": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(handler)
			defer server.Close()
			c, err := New(Config{Token: "12:hidden", BaseURL: server.URL, HTTPClient: loopback.Client()})
			must(t, err)
			_, sendErr := c.Send(t.Context(), channels.Outgoing{To: in(alice), Part: c.Split("hello")[0]})
			_, pollErr := c.api.getUpdates(t.Context(), 0, 0)
			for _, err := range []error{sendErr, pollErr} {
				if advice(t, err).Permanent {
					t.Errorf("%v is permanent", err)
				}
				for ; err != nil; err = errors.Unwrap(err) {
					if strings.Contains(err.Error(), "hidden") {
						t.Errorf("the token is in %q", err)
					}
				}
			}
		})
	}
}

func TestTheMenuLeavesOutWhatTelegramCannotList(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		must(t, f.SetMenu(t.Context(), []channels.Command{{Name: "new", Description: "Start afresh"}, {Name: "code-review"}, {Name: "stop"}}))
		want := []telegramtest.Command{{Name: "new", Description: "Start afresh"}, {Name: "stop", Description: "stop"}}
		if got := f.tg.Menu(); !slices.Equal(got, want) {
			t.Errorf("menu %v, want %v", got, want)
		}
	})
}
