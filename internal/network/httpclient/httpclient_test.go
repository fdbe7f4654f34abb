package httpclient

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestTheProxyKeyBeatsTheEnvironment(t *testing.T) {
	for name, value := range map[string]string{"HTTPS_PROXY": "http://env.test:1", "NO_PROXY": "inside.test"} {
		t.Setenv(name, value)
		t.Setenv(strings.ToLower(name), value)
	}
	for _, tc := range []struct{ key, host, want string }{
		{"", "api.test", "http://env.test:1"},
		{"", "inside.test", "<nil>"},
		{"", "localhost", "<nil>"},
		{"socks5://key.test:2", "inside.test", "socks5://key.test:2"},
		{" key.test:2 ", "api.test", "http://key.test:2"},
	} {
		client, err := New(tc.key)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := client.Transport.(*http.Transport).Proxy(&http.Request{URL: &url.URL{Scheme: "https", Host: tc.host}}); err != nil || fmt.Sprint(got) != tc.want {
			t.Errorf("with the key %q, %s goes through %v (%v), want %s", tc.key, tc.host, got, err, tc.want)
		}
	}
}

func TestABadProxyIsRefusedWithoutItsPassword(t *testing.T) {
	if _, err := New("ftp://me:Hunter-22@proxy.test"); err == nil || strings.Contains(err.Error(), "Hunter") {
		t.Errorf("got %v", err)
	}
}
