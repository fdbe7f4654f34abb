package calendar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/ohmo-dev/ohmo/internal/harness/accounts"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
	"github.com/ohmo-dev/ohmo/internal/version"
)

const (
	maxRedirects   = 5
	maxAnswerBytes = 50 << 20
	answerTimeout  = 30 * time.Second
)

// ParseURL reads the address of a server or of an ICS file. Its errors do not quote it, since it may be a secret.
func ParseURL(written string) (string, error) {
	scheme, rest, hasScheme := strings.Cut(written, "://")
	if scheme = strings.ToLower(scheme); !hasScheme {
		scheme, rest = "https", written
	} else if scheme == "webcal" || scheme == "webcals" {
		scheme = "https"
	}
	switch u, err := url.Parse(scheme + "://" + rest); {
	case err != nil || u.Hostname() == "" || scheme != "https" && scheme != "http":
		return "", errors.New("that is not a web address, such as https://dav.example.com")
	case u.User != nil:
		return "", errors.New("leave the user name and the password out of the address")
	case scheme == "http" && !httpclient.IsLoopback(u.String()):
		return "", errors.New("the address must start with https://, unless it is this machine's own")
	default:
		return u.String(), nil
	}
}

// client makes one account's requests. It keeps no connection afterwards.
type client struct {
	account vault.Account
	// addresses are the user's own as the server knows them, once it has been asked.
	addresses []string
}

// newHTTPClient is replaced by tests.
var newHTTPClient = httpclient.Default

// mayReach keeps the password to the site that the user named. iCloud, for one, moves each user to another of its hosts.
func (c *client) mayReach(u *url.URL) bool {
	named, err := url.Parse(cmp.Or(c.account.URL, c.account.Feed))
	switch {
	case err != nil:
		return false
	case u.Scheme == named.Scheme && strings.EqualFold(u.Host, named.Host):
		return true
	case u.Scheme != "https":
		return false
	case c.account.Feed != "":
		return httpclient.IsLocal(named.String()) || !httpclient.IsLocal(u.String())
	case strings.EqualFold(u.Hostname(), named.Hostname()):
		return true
	}
	site, err := publicsuffix.EffectiveTLDPlusOne(strings.ToLower(named.Hostname()))
	isAddress := strings.Trim(named.Hostname(), "0123456789.") == ""
	return err == nil && !isAddress && strings.HasSuffix("."+strings.ToLower(u.Hostname()), "."+site)
}

// statusError is an answer that is not a success.
type statusError int

func (e statusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", int(e), http.StatusText(int(e)))
}

// do follows redirects with the same method, which net/http does not, and gives a successful answer to read.
func (c *client) do(ctx context.Context, method, address string, header http.Header, body string, read func(*http.Response) error) error {
	web := newHTTPClient()
	defer web.CloseIdleConnections()
	web.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	if transport, ok := web.Transport.(*http.Transport); ok {
		transport.ResponseHeaderTimeout = answerTimeout
	}
	for range maxRedirects + 1 {
		req, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
		if err != nil {
			return errors.New("the server named an address that cannot be read")
		}
		if !c.mayReach(req.URL) {
			return fmt.Errorf("the server leads to %s://%s, which is not trusted for this account; if it is right, set the account up with that address", req.URL.Scheme, req.URL.Host)
		}
		if header != nil {
			req.Header = header.Clone()
		}
		req.Header.Set("User-Agent", "ohmo/"+version.Number)
		if c.account.User != "" {
			req.SetBasicAuth(c.account.User, c.account.Password)
		}
		answer, err := web.Do(req)
		if err != nil {
			return cmp.Or(context.Cause(ctx), errors.Unwrap(err)) // The whole error has the address.
		}
		next, err := answer.Location()
		if err != nil || answer.StatusCode/100 != 3 {
			defer answer.Body.Close()
			return c.receive(answer, read)
		}
		answer.Body.Close()
		address = next.String()
	}
	return fmt.Errorf("more than %d redirects", maxRedirects)
}

func (c *client) receive(answer *http.Response, read func(*http.Response) error) error {
	switch {
	case answer.StatusCode == http.StatusUnauthorized && c.account.User != "":
		return accounts.PasswordError{Said: "401 Unauthorized"}
	case answer.StatusCode/100 != 2:
		return statusError(answer.StatusCode)
	}
	body := &io.LimitedReader{R: answer.Body, N: maxAnswerBytes + 1}
	answer.Body = io.NopCloser(body)
	err := read(answer)
	if body.N == 0 {
		return fmt.Errorf("the server's answer has over %d MB", maxAnswerBytes>>20)
	}
	return err
}
