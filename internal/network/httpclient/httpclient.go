// Package httpclient is the one HTTP set-up behind every channel, provider and
// MCP server.
package httpclient

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
)

// Default returns a new client that goes through what HTTPS_PROXY, HTTP_PROXY and NO_PROXY
// say. It also carries websocket upgrades. It has no overall timeout, because responses
// stream: callers bound each request with its context.
func Default() *http.Client {
	choose := httpproxy.FromEnvironment().ProxyFunc()
	return through(func(r *http.Request) (*url.URL, error) { return choose(r.URL) })
}

func through(proxy func(*http.Request) (*url.URL, error)) *http.Client {
	return &http.Client{Transport: &http.Transport{
		Proxy:               proxy,
		DialContext:         (&net.Dialer{Timeout: 15 * time.Second, KeepAlive: 30 * time.Second}).DialContext,
		TLSHandshakeTimeout: 15 * time.Second,
		IdleConnTimeout:     90 * time.Second,
		MaxIdleConnsPerHost: 16,
		ForceAttemptHTTP2:   true,
		// Without pings, every request shares a dead HTTP/2 connection until TCP gives up.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second, PingTimeout: 10 * time.Second},
	}}
}

// New is [Default] with a proxy of its own, unless that is empty.
func New(proxy string) (*http.Client, error) {
	if proxy = strings.TrimSpace(proxy); proxy == "" {
		return Default(), nil
	}
	if !strings.Contains(proxy, "://") {
		proxy = "http://" + proxy
	}
	fixed, err := url.Parse(proxy)
	if err != nil || fixed.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, fixed.Scheme) {
		// The value is not quoted: it may hold a password.
		return nil, errors.New("the proxy must be a URL such as http://host:8080 or socks5://host:1080")
	}
	return through(http.ProxyURL(fixed)), nil
}
