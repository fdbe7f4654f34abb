// Package webclient fetches pages and searches, from public addresses only.
package webclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/idna"

	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/network/guard"
	"github.com/ohmo-dev/ohmo/internal/version"
)

const (
	// maxBodyBytes counts what is left after decompression.
	maxBodyBytes = 5 << 20
	maxRedirects = 5
	timeout      = 15 * time.Second
)

// Client keeps no connection between calls, so it needs no closing. It is safe
// for concurrent use.
type Client struct {
	config settings.Web
	guard  guard.Guard
	proxy  func(*url.URL) (*url.URL, error)
}

// New returns a client with these settings.
func New(config settings.Web) *Client {
	return &Client{config, guard.New(config.AllowPrivate), Upstream(config)}
}

// Upstream returns the function that gives the user's own proxy for an address, or nil.
func Upstream(config settings.Web) func(*url.URL) (*url.URL, error) {
	proxies := httpproxy.FromEnvironment()
	if config.Proxy != "" {
		proxies.HTTPProxy, proxies.HTTPSProxy = config.Proxy, config.Proxy
	}
	return proxies.ProxyFunc()
}

// ParseURL reads an address as a model or a user writes it. With no scheme it is https.
func ParseURL(written string) (*url.URL, error) {
	written = strings.TrimSpace(written)
	if !strings.Contains(strings.SplitN(written, "?", 2)[0], "://") && !schemeWithoutHost.MatchString(written) {
		written = "https://" + written
	}
	address, err := url.Parse(written)
	if err != nil {
		return nil, fmt.Errorf("not a web address: %w", errors.Unwrap(err))
	}
	address.RawQuery = strings.ReplaceAll(address.RawQuery, " ", "%20")
	return address, checkURL(address)
}

// schemeWithoutHost matches the start of "about:blank" or "mailto:ann@a.example", and not that of "localhost:8080".
var schemeWithoutHost = regexp.MustCompile(`^[a-zA-Z][a-zA-Z+-]*:\D`)

func checkURL(address *url.URL) error {
	switch {
	case address.Scheme != "http" && address.Scheme != "https":
		return fmt.Errorf("only http and https addresses can be fetched, not %s", address.Scheme)
	case address.Hostname() == "":
		return errors.New("the address has no host")
	}
	return nil
}

// Transport carries any request under the client's guard and proxy.
func (c *Client) Transport() http.RoundTripper { return route{Client: c} }

// route carries one call's requests. Each redirect passes through it again.
type route struct {
	*Client
	// trusted is the host and port that the owner configured for this call, if any.
	trusted string
}

func (r route) RoundTrip(req *http.Request) (*http.Response, error) {
	proxy, err := r.proxy(req.URL)
	if err != nil {
		return nil, errors.New("the proxy must be a URL such as http://host:8080") // err may quote a password
	}
	transport := &http.Transport{
		Proxy: http.ProxyURL(proxy), DialContext: r.guard.Dial,
		DisableKeepAlives: true, ForceAttemptHTTP2: true, MaxResponseHeaderBytes: 256 << 10, TLSHandshakeTimeout: timeout,
	}
	switch {
	case req.URL.Host == r.trusted:
	case proxy == nil:
		transport.DialContext = r.guard.Connect
	default:
		// The proxy is given this form, in which full-width digits are digits.
		host, err := idna.Lookup.ToASCII(req.URL.Hostname())
		if err != nil {
			host = req.URL.Hostname()
		}
		if err := r.guard.JudgeProxied(req.Context(), host); err != nil {
			return nil, err
		}
	}
	return transport.RoundTrip(req)
}

// response is the start of what a server sent.
type response struct {
	// address is where the redirects ended.
	address     *url.URL
	status      int
	contentType string
	body        []byte
	cut         bool
}

func (r response) statusText() string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", r.status, http.StatusText(r.status)))
}

// get sends secret headers only to address's own host.
func (r route) get(ctx context.Context, address *url.URL, accept string, secret http.Header) (response, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no complete answer within %s", timeout))
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return response{}, err
	}
	req.Header.Set("User-Agent", "Mozilla/5.0 (compatible; ohmo/"+version.Number+")")
	req.Header.Set("Accept", accept)
	maps.Copy(req.Header, secret)
	client := http.Client{Transport: r, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects {
			return fmt.Errorf("more than %d redirects", maxRedirects)
		}
		if next.URL.Host != address.Host || next.URL.Scheme != address.Scheme {
			for name := range secret {
				next.Header.Del(name)
			}
		}
		next.Header.Del("Referer")
		return checkURL(next.URL)
	}}
	answer, err := client.Do(req)
	if refusal, ok := errors.AsType[guard.Refusal](err); ok {
		return response{}, fmt.Errorf("%w; the owner can open it with web.allow_private in settings.json", refusal)
	}
	if err != nil {
		return response{}, cmp.Or(context.Cause(ctx), errors.Unwrap(err))
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(io.LimitReader(answer.Body, maxBodyBytes+1))
	if err != nil {
		return response{}, cmp.Or(context.Cause(ctx), fmt.Errorf("the answer broke off: %w", err))
	}
	return response{
		address: answer.Request.URL, status: answer.StatusCode, contentType: answer.Header.Get("Content-Type"),
		body: body[:min(len(body), maxBodyBytes)], cut: len(body) > maxBodyBytes,
	}, nil
}
