package mail

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/proxy"

	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// callTimeout leaves time to upload the largest mail twice, on a slow line.
const callTimeout = 5 * time.Minute

// Tests replace these.
var (
	// dial goes through the SOCKS proxy in ALL_PROXY, if there is one.
	dial  = proxy.Dial
	roots *x509.CertPool
	// signInTimeout bounds connecting and signing in.
	signInTimeout = 20 * time.Second
)

// ServerURL reads the address of an "imap" or an "smtp" server: a host, with or without a port, or a
// URL. In the result, imaps and smtps mean TLS from the start, and imap and smtp mean STARTTLS,
// which only a loopback address goes without.
func ServerURL(protocol, written string) (string, error) {
	scheme, host, hasScheme := strings.Cut(strings.ToLower(written), "://")
	if !hasScheme {
		scheme, host = "", scheme
	}
	u, err := url.Parse("//" + strings.TrimSuffix(host, "/"))
	if err != nil || u.Hostname() == "" || u.Path != "" || u.User != nil || hasScheme && strings.TrimSuffix(scheme, "s") != protocol {
		return "", fmt.Errorf("the %s server must be a host such as %[2]s.example.com, or a host and a port", strings.ToUpper(protocol), protocol)
	}
	switch port := u.Port(); {
	case hasScheme:
	case port == "" || port == "993" || port == "465":
		scheme = protocol + "s"
	case port == "143" || port == "587" || port == "25" || port == "2525" || httpclient.IsLoopback(u.String()):
		scheme = protocol
	default:
		scheme = protocol + "s"
	}
	port := cmp.Or(u.Port(), map[string]string{"imaps": "993", "imap": "143", "smtps": "465", "smtp": "587"}[scheme])
	return scheme + "://" + net.JoinHostPort(u.Hostname(), port), nil
}

// connect opens a connection, and has signIn set it up. That gets a configuration if it must use
// STARTTLS. The connection is closed when ctx ends.
func connect(ctx context.Context, server string, signIn func(conn net.Conn, startTLS *tls.Config) error) error {
	u, err := url.Parse(server)
	if err != nil {
		return err
	}
	starting, cancel := context.WithTimeoutCause(ctx, signInTimeout, fmt.Errorf("no answer within %s", signInTimeout))
	defer cancel()
	open, config := dial, &tls.Config{ServerName: u.Hostname(), RootCAs: roots}
	loopback := httpclient.IsLoopback(server)
	if loopback {
		open = new(net.Dialer).DialContext
	}
	conn, err := open(starting, "tcp", u.Host)
	if err == nil {
		hangUp := func() { _ = conn.Close() } // Whatever waits on it then fails.
		context.AfterFunc(ctx, hangUp)
		defer context.AfterFunc(starting, hangUp)()
		switch {
		case strings.HasSuffix(u.Scheme, "s"):
			secure := tls.Client(conn, config)
			if err = secure.HandshakeContext(starting); err == nil {
				err = signIn(secure, nil)
			}
		case loopback:
			err = signIn(conn, nil)
		default:
			err = signIn(conn, config)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", u.Host, cmp.Or(context.Cause(starting), err))
	}
	return nil
}

func withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, callTimeout, fmt.Errorf("the server took over %s", callTimeout))
}

// said is a server's words about a sign-in, which some repeat the password in.
func said(account vault.Account, text string) string {
	return clip.Line(strings.ReplaceAll(text, account.Password, "…"), 300)
}

// Check signs in to both of an account's servers, and words what it found.
func Check(ctx context.Context, account vault.Account) (found string, _ error) {
	err := withSession(ctx, account, func(s *session) error {
		err := s.open(inbox, false)
		if err == nil {
			found = fmt.Sprintf("signed in to read and to send; messages in the inbox: %d", s.selected.NumMessages)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	ctx, cancel := withTimeout(ctx)
	defer cancel()
	client, err := connectSMTP(ctx, account)
	if err != nil {
		return "", err
	}
	_ = client.Quit() // The sign-in has worked.
	return found, nil
}
