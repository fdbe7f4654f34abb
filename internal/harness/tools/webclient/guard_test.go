package webclient

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/network/guard"
)

// network gives a client names of its own, and leads every dial to one test
// server, whatever the address.
type network struct {
	*Client
	t *testing.T

	mu     sync.Mutex
	dialed []string
	looked int
}

func newNetwork(t *testing.T, config settings.Web, handler http.HandlerFunc) *network {
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"} {
		t.Setenv(name, "")
		t.Setenv(strings.ToLower(name), "")
	}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	n := &network{Client: New(config), t: t}
	n.guard.LookUp = func(_ context.Context, _, host string) (ips []netip.Addr, err error) {
		n.mu.Lock()
		defer n.mu.Unlock()
		found := map[string]string{
			"site.test": "93.184.0.1", "other.test": "93.184.0.2", "wiki.test": "10.1.2.3", "localhost": "127.0.0.1",
			"mixed.test": "93.184.0.1 ::ffff:192.168.0.1", "fickle.test": []string{"93.184.0.1", "127.0.0.1"}[min(n.looked, 1)],
		}[host]
		n.looked++
		for _, ip := range strings.Fields(found) {
			ips = append(ips, netip.MustParseAddr(ip))
		}
		if ips == nil {
			err = errors.New("no such host")
		}
		return ips, err
	}
	n.guard.Dial = func(ctx context.Context, _, address string) (net.Conn, error) {
		n.mu.Lock()
		n.dialed = append(n.dialed, address)
		n.mu.Unlock()
		return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
	}
	return n
}

func (n *network) address(written string) *url.URL {
	n.t.Helper()
	address, err := ParseURL(written)
	if err != nil {
		n.t.Fatal(err)
	}
	return address
}

func (n *network) fetch(written string) (Page, error) {
	return n.Fetch(n.t.Context(), n.address(written))
}

func (n *network) wantRefused(written ...string) {
	n.t.Helper()
	for _, address := range written {
		if _, err := n.fetch(address); !errors.As(err, new(guard.Refusal)) {
			n.t.Errorf("%s: %v; want a refusal", address, err)
		}
	}
}

func (n *network) wantFetched(written ...string) {
	n.t.Helper()
	for _, address := range written {
		if page, err := n.fetch(address); err != nil || page.Text != "hello" {
			n.t.Errorf("%s: %q, %v", address, page.Text, err)
		}
	}
}

func (n *network) wantDialed(want ...string) {
	n.t.Helper()
	n.mu.Lock()
	defer n.mu.Unlock()
	if got := slices.Compact(n.dialed); !slices.Equal(got, want) {
		n.t.Errorf("dialed %q; want %q", got, want)
	}
}

func greetOrRedirect(w http.ResponseWriter, r *http.Request) {
	if to := r.URL.Query().Get("to"); to != "" {
		http.Redirect(w, r, to, http.StatusFound)
		return
	}
	if r.URL.Path == "/loop" {
		http.Redirect(w, r, "/loop", http.StatusFound)
		return
	}
	fmt.Fprint(w, "hello")
}

func TestPrivateTargetsAreNeverDialed(t *testing.T) {
	n := newNetwork(t, settings.Web{}, greetOrRedirect)
	n.wantRefused("http://wiki.test", "https://localhost:8443", "http://[::1]/", "http://10.0.0.1", "http://mixed.test", "http://site.test@wiki.test")
	n.wantDialed()
	n.wantRefused("http://site.test/?to=http://wiki.test/", "http://site.test/?to=http://192.168.0.1/")
	n.wantDialed("93.184.0.1:80")
}

func TestTheJudgedAddressIsTheOneDialed(t *testing.T) {
	n := newNetwork(t, settings.Web{}, greetOrRedirect)
	n.wantRefused("http://fickle.test/?to=/again")
	n.wantDialed("93.184.0.1:80")
}

func TestTheOwnerOpensPrivateTargets(t *testing.T) {
	for _, entry := range []string{"Wiki.test", "10.1.2.3", "10.0.0.0/8"} {
		n := newNetwork(t, settings.Web{AllowPrivate: []string{entry}}, greetOrRedirect)
		n.wantFetched("http://wiki.test")
		n.wantRefused("http://wiki.test/?to=http://localhost/")
		n.wantDialed("10.1.2.3:80")
	}
}

func TestBehindAProxyTheTargetIsJudged(t *testing.T) {
	n := newNetwork(t, settings.Web{Proxy: "http://192.168.0.9:3128"}, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Host != "site.test" && r.URL.Host != "unresolved.test" {
			t.Errorf("the proxy was asked for %s", r.RequestURI)
		}
		greetOrRedirect(w, r)
	})
	n.wantFetched("http://site.test", "http://unresolved.test")
	n.wantRefused("http://wiki.test", "https://wiki.test", "http://localhost", "http://192.168.0.9:3128", "http://site.test/?to=http://wiki.test/",
		"http://intranet", "http://db.Internal.", "http://127.1", "http://2130706433", "http://0x7f.0x1", "http://１０.０.０.１")
	n.wantDialed("192.168.0.9:3128")
}

func TestRedirectsAreLimited(t *testing.T) {
	n := newNetwork(t, settings.Web{}, greetOrRedirect)
	for address, want := range map[string]string{"http://site.test/loop": "more than 5 redirects", "http://site.test/?to=file:///a": "only http and https"} {
		if _, err := n.fetch(address); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestAnAddressOfAnotherKindIsNamedAsThat(t *testing.T) {
	for written, want := range map[string]string{
		"about:blank":            "only http and https addresses can be fetched, not about",
		"mailto:ann@site.test":   "only http and https addresses can be fetched, not mailto",
		"data:text/plain,hello":  "only http and https addresses can be fetched, not data",
		"localhost:8080/a":       "https://localhost:8080/a",
		"site.test/wiki/Help:Me": "https://site.test/wiki/Help:Me",
	} {
		address, err := ParseURL(written)
		if err != nil && err.Error() != want || err == nil && address.String() != want {
			t.Errorf("%s gives %v, %v; want %s", written, address, err, want)
		}
	}
}
