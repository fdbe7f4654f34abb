package loopback

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"testing"
)

func TestOnlyLoopbackAddressesAreAdmitted(t *testing.T) {
	for address, want := range map[string]string{
		"127.0.0.1:80":              "127.0.0.1:80",
		"[::1]:80":                  "[::1]:80",
		"LocalHost:80":              "127.0.0.1:80",
		"192.0.2.1:80":              "",
		"[2001:db8::1]:80":          "",
		"0.0.0.0:80":                "",
		":80":                       "",
		"localhost.example.test:80": "",
		"127.0.0.1":                 "",
	} {
		if got, err := admit(address); got != want || (err == nil) != (want != "") {
			t.Errorf("admit(%q) = %q, %v; want %q", address, got, err, want)
		}
	}
}

func TestProxyRefusesAndRecords(t *testing.T) {
	origin := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("the proxy forwarded a request")
	}))
	defer origin.Close()
	host := origin.Listener.Addr().String()
	proxy := Proxy(t)
	client := Client()
	client.Transport.(*http.Transport).Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(proxy.URL) }

	for _, scheme := range []string{"http://", "https://"} {
		if resp, err := client.Get(scheme + host); err == nil {
			resp.Body.Close()
			if resp.StatusCode != http.StatusForbidden {
				t.Errorf("%s: status %d, want 403", scheme, resp.StatusCode)
			}
		}
	}
	if got, want := proxy.Asked(), []string{host, host}; !slices.Equal(got, want) {
		t.Errorf("asked for %q, want %q", got, want)
	}
}
