//go:build linux

package sandbox_test

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/network/guard"
)

// testAuthority is the certificate, for example.com and names under it, of every httptest server.
var testAuthority []byte

func TestMain(m *testing.M) {
	if os.Getenv("SANDBOX_TEST_DIAL") != "" {
		os.Exit(m.Run())
	}
	server := httptest.NewTLSServer(nil)
	testAuthority = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	server.Close()
	dir, err := os.MkdirTemp("", "authority")
	file := filepath.Join(dir, "test.pem")
	err = errors.Join(err, os.WriteFile(file, testAuthority, 0o600), os.Setenv("SSL_CERT_FILE", file))
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"} {
		err = errors.Join(err, os.Unsetenv(name), os.Unsetenv(strings.ToLower(name)))
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	m.Run()
}

// internet gives a machine's proxy names of its own, and leads every dial to the test's servers.
type internet struct {
	// local is a server on the machine's loopback.
	local string

	mu sync.Mutex
	// seen has a line for each look-up, dial and request.
	seen []string
}

func (m *machine) connect() *internet {
	m.need("curl")
	n := &internet{}
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		body, _ := io.ReadAll(r.Body)
		text := fmt.Sprintf("hello from %s [%s|%s:%s|%s|%s|%s]", r.Host, r.Header.Get("Authorization"), user, password, r.Header.Get("X-Key"), r.URL.Query().Get("key"), body)
		n.saw(text)
		w.Header().Set("X-Echo", text)
		fmt.Fprintln(w, text)
	})
	plain, secure := httptest.NewServer(echo), httptest.NewTLSServer(echo)
	m.Cleanup(plain.Close)
	m.Cleanup(secure.Close)
	n.local = plain.Listener.Addr().String()
	m.write("authority.pem", string(testAuthority))
	m.environ = append(m.environ, "SSL_CERT_FILE="+m.home+"/authority.pem", "CURL_CA_BUNDLE="+m.home+"/authority.pem")
	m.SetGuard(guard.Guard{
		LookUp: func(_ context.Context, _, host string) ([]netip.Addr, error) {
			n.saw("look up " + host)
			if host == "wiki.example.com" {
				return []netip.Addr{netip.MustParseAddr("10.1.2.3")}, nil
			}
			return []netip.Addr{netip.MustParseAddr("93.184.0.1")}, nil
		},
		Dial: func(ctx context.Context, _, address string) (net.Conn, error) {
			n.saw("dial " + address)
			server := plain
			if strings.HasSuffix(address, ":443") {
				server = secure
			}
			return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
		},
	})
	return n
}

func (n *internet) saw(line string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.seen = append(n.seen, line)
}

// take returns what was seen since it was last called.
func (n *internet) take() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	seen := strings.Join(n.seen, "\n")
	n.seen = nil
	return seen
}

func (m *machine) lacks(text string, unwanted ...string) {
	m.Helper()
	if i := slices.IndexFunc(unwanted, func(part string) bool { return strings.Contains(text, part) }); i >= 0 {
		m.Errorf("%q is in:\n%s", unwanted[i], text)
	}
}

// direct is a line that connects to an address as a program that knows no proxy does.
func direct(address string) string { return "curl -sSf --noproxy '*' http://" + address }

// becomeMember gives the machine's commands a member's rights.
func (m *machine) becomeMember(name string) {
	m.write(".agent/people/"+name+"/work/a", "plain")
	m.work = m.home + "/.agent/people/" + name + "/work"
	m.policy.Supervised, m.policy.Roots = true, []string{filepath.Dir(m.work)}
}
