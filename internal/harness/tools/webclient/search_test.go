package webclient

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

const query = "tides & moon #1"

// services stands in for the three search services, each under its own path.
func services(w http.ResponseWriter, r *http.Request) {
	key := r.Header.Get("X-Subscription-Token")
	switch {
	case r.URL.Query().Get("q") != query:
		http.Error(w, "no query", http.StatusBadRequest)
	case r.URL.Path == "/moved":
		http.Redirect(w, r, "http://other.test/brave?"+r.URL.RawQuery, http.StatusFound)
	case r.URL.Path == "/brave" && (key != "secret" || r.Header.Get("Accept") != "application/json"):
		http.Error(w, `{"type":"ErrorResponse"}`, http.StatusUnprocessableEntity)
	case r.URL.Path == "/brave":
		fmt.Fprint(w, `{"type":"search","web":{"results":[{"title":"Tides","url":"https://a.test/?x=1","description":"Sea &amp; <strong>Moon</strong>"}]}}`)
	case r.URL.Path == "/searx" && r.URL.Query().Get("format") == "json":
		fmt.Fprint(w, `{"results":[{"title":"Tides","url":"https://a.test/?x=1","content":"Sea & Moon"},{"title":"More","url":"https://b.test"}]}`)
	case r.URL.Path == "/html":
		fmt.Fprint(w, `<div class="results"><div class="result result--ad"><a class="result__a" href="https://duckduckgo.com/y.js?ad=1">Buy</a></div>
			<div class="result"><h2><a class="result__a" href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fa.test%2F%3Fx%3D1&amp;rut=2">Tides</a></h2>
			<a class="result__snippet">Sea &amp; <b>Moon</b></a></div></div>`)
	case r.URL.Path == "/robots":
		w.WriteHeader(http.StatusAccepted)
	case r.URL.Path == "/portal":
		fmt.Fprint(w, "<p>Sign in")
	default:
		http.Error(w, "Forbidden", http.StatusForbidden)
	}
}

func TestEachServiceGivesResults(t *testing.T) {
	for _, config := range []settings.Web{
		{SearchProvider: "duckduckgo", SearchURL: "http://site.test/html"},
		{SearchProvider: "brave", SearchURL: "http://site.test/brave", SearchKey: "secret"},
		{SearchProvider: "searxng", SearchURL: "http://wiki.test/searx"},
		{SearchURL: "http://wiki.test/searx"},
		{SearchURL: "http://site.test/html"},
	} {
		got, err := newNetwork(t, config, services).Search(t.Context(), query, 1, nil)
		if err != nil || !slices.Equal(got, []Result{{"Tides", "https://a.test/?x=1", "Sea & Moon"}}) {
			t.Errorf("%+v: %q, %v", config, got, err)
		}
	}
}

func TestAFailedSearchNamesTheFix(t *testing.T) {
	for want, config := range map[string]settings.Web{
		"check for robots":    {SearchProvider: "duckduckgo", SearchURL: "http://site.test/robots"},
		"search.formats":      {SearchURL: "http://site.test/no-json"},
		"not answer with":     {SearchURL: "http://site.test/portal"},
		"BRAVE_API_KEY":       {SearchProvider: "brave"},
		"web.search_url":      {SearchProvider: "searxng"},
		"brave_api_key wrong": {SearchProvider: "brave", SearchURL: "http://site.test/brave", SearchKey: "old"},
	} {
		if _, err := newNetwork(t, config, services).Search(t.Context(), query, 5, nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%+v: %v; want %q", config, err, want)
		}
	}
}

func TestTheKeyStaysWithItsService(t *testing.T) {
	config := settings.Web{SearchProvider: "brave", SearchURL: "http://wiki.test/moved", SearchKey: "secret"}
	n := newNetwork(t, config, func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "wiki.test" && r.Header.Get("X-Subscription-Token") != "" {
			t.Errorf("%s got the key", r.Host)
		}
		services(w, r)
	})
	if _, err := n.Search(t.Context(), query, 5, nil); !strings.Contains(fmt.Sprint(err), "422") {
		t.Errorf("after a redirect: %v", err)
	}
	if got, err := n.Search(t.Context(), query, 5, n.address("http://site.test/searx")); len(got) != 2 {
		t.Errorf("at the model's address: %q, %v", got, err)
	}
	if _, err := n.Search(t.Context(), query, 5, n.address("http://wiki.test/searx")); !strings.Contains(fmt.Sprint(err), "not a public address") {
		t.Errorf("at the model's private address: %v", err)
	}
}
