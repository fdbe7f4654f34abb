package browser

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/proxy"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/browser/cdp"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/webclient"
	"github.com/ohmo-dev/ohmo/internal/network/guard"
)

const (
	// maxFailures bounds the hosts that are remembered between two steps, and maxExpected those that pages have asked for.
	maxFailures = 100
	maxExpected = 10_000
)

// network is the browser's only way out: a proxy with the rules of web_fetch.
type network struct {
	address     string
	credentials cdp.Credentials
	close       func()

	mu sync.Mutex
	// failures says, by host, why it was not reached.
	failures map[string]error
	// expected has the hosts that pages have asked for. Any other is the browser's own idea.
	expected map[string]bool
}

// refusal is a host that the rules close.
type refusal struct{ error }

func openNetwork(config Config) (*network, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot start the browser's proxy: %w", err)
	}
	n, server := &network{address: listener.Addr().String(), failures: map[string]error{}, expected: map[string]bool{}}, proxy.Serve(listener, false)
	allowed := config.Web.AllowPrivate
	if slices.Contains(allowed, "localhost") {
		allowed = append(slices.Clip(allowed), "127.0.0.1") // The proxy spells it so.
	}
	session, err := server.Open(context.Background(), proxy.Rules{
		Hosts: []string{permit.AnyHost}, Guard: guard.New(allowed), Upstream: webclient.Upstream(config.Web), Failed: n.fail,
		Forbidden: func(host string) bool {
			denied := permission.Rules{DeniedTools: config.DeniedTools}.DeniesSite(net.JoinHostPort(host, "443"))
			if denied {
				n.note(host, refusal{fmt.Errorf("%s is listed in denied_tools", host)})
			}
			return denied || !n.expects(host)
		},
	})
	if err != nil {
		server.Close()
		return nil, err
	}
	n.credentials.Response = "ProvideCredentials"
	n.credentials.Username, n.credentials.Password, _ = strings.Cut(session.Credential(), ":")
	n.close = func() {
		session.Close()
		server.Close()
	}
	return n, nil
}

// proxyName returns an address's host as the proxy spells it.
func proxyName(address string) string {
	host := strings.TrimSuffix(parse(address).Hostname(), ".")
	if host == "localhost" {
		return "127.0.0.1"
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Unmap().String()
	}
	return host
}

func (n *network) expect(address string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.expected) == maxExpected {
		clear(n.expected)
	}
	n.expected[proxyName(address)] = true
}

// expects waits a moment, since word of a WebSocket or of a worker's request can come after its connection.
func (n *network) expects(host string) bool {
	for start := time.Now(); time.Since(start) < maxSearch; time.Sleep(pollEvery) {
		n.mu.Lock()
		expected := n.expected[strings.TrimSuffix(host, ".")]
		n.mu.Unlock()
		if expected {
			return true
		}
	}
	return false
}

func (n *network) fail(destination string, err error) {
	if errors.Is(err, context.Canceled) {
		return
	}
	if reason, refused := errors.AsType[guard.Refusal](err); refused {
		err = refusal{fmt.Errorf("%w; the owner can open it with web.allow_private in settings.json", reason)}
	}
	host, _, _ := net.SplitHostPort(destination)
	n.note(host, err)
}

func (n *network) note(host string, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.failures) < maxFailures {
		n.failures[host] = err
	}
}

// takeFailures returns and forgets why hosts were not reached.
func (n *network) takeFailures() map[string]error {
	n.mu.Lock()
	defer n.mu.Unlock()
	defer clear(n.failures)
	return maps.Clone(n.failures)
}
