package proxy

import (
	"bufio"
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/transform"

	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/internal/network/guard"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rulesFor reaches one server of the test's, under any name.
func rulesFor(server *httptest.Server) Rules {
	address := server.Listener.Addr().String()
	return Rules{
		Hosts: []string{permit.AnyHost}, Addresses: []string{address}, Forbidden: func(string) bool { return false },
		Upstream: func(*url.URL) (*url.URL, error) { return nil, nil },
		Guard: guard.Guard{
			LookUp: func(context.Context, string, string) ([]netip.Addr, error) {
				return []netip.Addr{netip.MustParseAddr("93.184.0.1")}, nil
			},
			Dial: func(context.Context, string, string) (net.Conn, error) { return net.Dial("tcp", address) },
		},
	}
}

// open returns a session, and the address through which it is used.
func open(t *testing.T, rules Rules) (*Session, *url.URL) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server := Serve(listener, false)
	t.Cleanup(server.Close)
	session, err := server.Open(t.Context(), rules)
	must(t, err)
	t.Cleanup(func() { session.Close() })
	return session, &url.URL{Scheme: "http", Host: listener.Addr().String(), User: url.UserPassword("ohmo", session.password)}
}

func get(t *testing.T, transport *http.Transport, address string) string {
	t.Helper()
	defer transport.CloseIdleConnections()
	answer, err := (&http.Client{Transport: transport}).Get(address)
	must(t, err)
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	must(t, err)
	return fmt.Sprint(answer.StatusCode, " ", string(body), answer.Header, answer.Trailer)
}

func TestAnswersAreScrubbedOrRefused(t *testing.T) {
	const value = `s3cr/et"+`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		key := r.URL.Query().Get("key")
		if key != value {
			t.Errorf("the server got %q", key)
		}
		switch r.URL.Path {
		case "/gzip":
			w.Header().Set("Content-Encoding", "gzip")
			packed := gzip.NewWriter(w)
			defer packed.Close()
			fmt.Fprint(packed, key)
		case "/brotli":
			w.Header().Set("Content-Encoding", "br")
			fmt.Fprint(w, key)
		default:
			w.Header().Set("Trailer", "Late")
			fmt.Fprintf(w, "%q %s", key, r.URL.RawQuery)
			w.Header().Set("Late", key)
		}
	}))
	defer server.Close()
	rules := rulesFor(server)
	secret := permit.Secret{Name: "KEY", Value: value, Hosts: rules.Addresses}
	rules.Secrets = []permit.Secret{secret}
	_, via := open(t, rules)
	placeholder := Placeholder(secret)
	for path, want := range map[string]string{"/gzip": "200 " + placeholder, "/brotli": "502 ", "/": fmt.Sprintf("200 %q key=%[1]s", placeholder)} {
		got := get(t, &http.Transport{Proxy: http.ProxyURL(via)}, server.URL+path+"?key="+placeholder)
		if !strings.HasPrefix(got, want) || strings.Contains(got, "s3cr") {
			t.Errorf("%s: %s", path, got)
		}
	}
	via.User = nil
	if got := get(t, &http.Transport{Proxy: http.ProxyURL(via)}, server.URL); !strings.HasPrefix(got, "407 ") {
		t.Errorf("with no credential: %s", got)
	}
}

func TestASecretIsFoundAcrossReadsAndNothingElseIsHeldBack(t *testing.T) {
	var scrub scrubber
	scrub.add("aab", "X")
	got, err := io.ReadAll(transform.NewReader(iotest.OneByteReader(strings.NewReader("aaab aab aa")), scrub))
	if string(got) != "aX X aa" || err != nil {
		t.Errorf("%q, %v", got, err)
	}
	reader, writer := io.Pipe()
	defer reader.Close()
	go fmt.Fprint(writer, "event\n")
	if line, err := bufio.NewReader(transform.NewReader(reader, scrub)).ReadString('\n'); line != "event\n" {
		t.Errorf("%q, %v", line, err)
	}
}

func TestTheAuthorityHoldsOnlyForTheSecretsHosts(t *testing.T) {
	a, err := newAuthority([]permit.Secret{{Hosts: []string{"*.a.test", "b.test:8443", "127.0.0.1:8443"}}})
	must(t, err)
	roots := x509.NewCertPool()
	roots.AddCert(a.certificate)
	for host, want := range map[string]bool{"x.a.test": true, "b.test": true, "127.0.0.1": true, "c.test": false, "10.0.0.1": false, "fd00::1": false} {
		issued, err := a.issue(host)
		must(t, err)
		leaf, err := x509.ParseCertificate(issued.Certificate[0])
		must(t, err)
		if _, err := leaf.Verify(x509.VerifyOptions{DNSName: host, Roots: roots}); (err == nil) != want {
			t.Errorf("%s: %v", host, err)
		}
	}
}

func TestASecretGoesToNoServerWithABadCertificate(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the request arrived") }))
	server.Config.ErrorLog = silent
	server.StartTLS()
	defer server.Close()
	rules := rulesFor(server)
	rules.Secrets = []permit.Secret{{Name: "KEY", Value: "v4lue", Hosts: []string{"a.test"}}}
	session, via := open(t, rules)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(session.Certificate())
	got := get(t, &http.Transport{Proxy: http.ProxyURL(via), TLSClientConfig: &tls.Config{RootCAs: roots}}, "https://a.test")
	if !strings.HasPrefix(got, "502 ") || !strings.Contains(got, "certificate") {
		t.Error(got)
	}
}

func TestATunnelPassesUntouchedThroughTheUsersProxy(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") }))
	defer server.Close()
	users, upstream := open(t, rulesFor(server))
	rules := rulesFor(server)
	rules.Upstream = func(*url.URL) (*url.URL, error) { return upstream, nil }
	rules.Guard.Dial = func(context.Context, string, string) (net.Conn, error) { return net.Dial("tcp", upstream.Host) }
	_, via := open(t, rules)
	transport := server.Client().Transport.(*http.Transport)
	transport.Proxy = http.ProxyURL(via)
	if got := get(t, transport, "https://example.com"); !strings.HasPrefix(got, "200 hello") || len(users.Close().Reached) != 1 {
		t.Error(got)
	}
}

func TestATunnelEndsWithItsPermit(t *testing.T) {
	session := &Session{rules: Rules{InForce: func(context.Context) bool { return false }}}
	n, err := (&whileInForce{strings.NewReader("more"), session, "a.test:443", time.Now().Add(-time.Minute)}).Read(make([]byte, 4))
	if n != 0 || err == nil || len(session.report.Late) != 1 {
		t.Errorf("%d bytes passed: %v", n, err)
	}
}
