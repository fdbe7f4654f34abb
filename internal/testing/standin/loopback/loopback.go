// Package loopback keeps tests away from every host but this one.
package loopback

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Client returns a client that uses no proxy and dials only loopback addresses.
func Client() *http.Client {
	return &http.Client{Transport: &http.Transport{DialContext: dial, MaxIdleConnsPerHost: 16}}
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	address, err := admit(address)
	if err != nil {
		return nil, err
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

// admit returns the address to dial. It looks no name up, since the look-up
// would itself leave the machine.
func admit(address string) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return "", err
	}
	if strings.EqualFold(host, "localhost") {
		return net.JoinHostPort("127.0.0.1", port), nil
	}
	if ip, err := netip.ParseAddr(host); err != nil || !ip.IsLoopback() {
		return "", fmt.Errorf("tests may dial only loopback addresses, not %s", address)
	}
	return address, nil
}

// ProxyServer is an HTTP proxy that forwards nothing.
type ProxyServer struct {
	// URL suits HTTPS_PROXY and HTTP_PROXY.
	URL string

	mu    sync.Mutex
	asked []string
}

// Proxy starts a proxy that refuses every host, until the test ends.
func Proxy(t testing.TB) *ProxyServer {
	p := &ProxyServer{}
	server := httptest.NewServer(http.HandlerFunc(p.refuse))
	t.Cleanup(server.Close)
	p.URL = server.URL
	return p
}

func (p *ProxyServer) refuse(w http.ResponseWriter, r *http.Request) {
	// Any other request is from a client of a server that had this port before.
	if r.Method == http.MethodConnect || r.URL.IsAbs() {
		p.mu.Lock()
		p.asked = append(p.asked, r.Host)
		p.mu.Unlock()
	}
	http.Error(w, "the test proxy refuses every host", http.StatusForbidden)
}

// Asked returns the hosts asked for so far, in order. Tunnels come with their
// port, as in "example.test:443".
func (p *ProxyServer) Asked() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.asked)
}
