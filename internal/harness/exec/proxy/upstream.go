package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	socks "golang.org/x/net/proxy"
)

const connectTimeout = 30 * time.Second

// proxyFor leaves out named addresses, which are this machine's or its neighbours'.
func (s *Session) proxyFor(target *url.URL) (*url.URL, error) {
	if slices.Contains(s.rules.Addresses, target.Host) {
		return nil, nil
	}
	return s.rules.Upstream(target)
}

// upstream returns the user's own proxy for a destination, if there is one and the destination passes the guard.
func (s *Session) upstream(ctx context.Context, scheme, destination string) (*url.URL, error) {
	via, err := s.proxyFor(&url.URL{Scheme: scheme, Host: destination})
	if err != nil {
		return nil, errors.New("the user's proxy must be a URL such as http://host:8080") // err may quote a password
	}
	if via == nil || s.rules.AnyAddress {
		return via, nil
	}
	host, _, _ := net.SplitHostPort(destination)
	return via, s.guardFor(destination).JudgeProxied(ctx, host)
}

// dial connects to a destination that was admitted.
func (s *Session) dial(destination string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(s.ctx, connectTimeout)
	defer cancel()
	via, err := s.upstream(ctx, "https", destination)
	switch {
	case err != nil:
		return nil, err
	case via == nil:
		return s.guardFor(destination).Connect(ctx, "tcp", destination)
	case via.Scheme == "http" || via.Scheme == "https":
		return s.dialThrough(ctx, via, destination)
	}
	dialer, err := socks.FromURL(via, dialFunc(func(network, address string) (net.Conn, error) { return s.rules.Guard.Dial(ctx, network, address) }))
	if err != nil {
		return nil, err
	}
	return dialer.(socks.ContextDialer).DialContext(ctx, "tcp", destination)
}

type dialFunc func(network, address string) (net.Conn, error)

func (f dialFunc) Dial(network, address string) (net.Conn, error) { return f(network, address) }

func (s *Session) dialThrough(ctx context.Context, via *url.URL, destination string) (net.Conn, error) {
	raw, err := s.rules.Guard.Dial(ctx, "tcp", net.JoinHostPort(via.Hostname(), cmp.Or(via.Port(), defaultPorts[via.Scheme])))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { raw.Close() })()
	conn := raw
	if via.Scheme == "https" {
		conn = tls.Client(raw, &tls.Config{ServerName: via.Hostname()})
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: destination}, Host: destination, Header: http.Header{}}
	if password, _ := via.User.Password(); via.User != nil {
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(via.User.Username()+":"+password)))
	}
	reader := bufio.NewReader(conn)
	if err = request.Write(conn); err == nil {
		var answer *http.Response
		//nolint:bodyclose // The body is the tunnel.
		if answer, err = http.ReadResponse(reader, request); err == nil && answer.StatusCode != http.StatusOK {
			err = fmt.Errorf("the user's proxy answered %s", answer.Status)
		}
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return readingFrom{conn, reader}, nil
}

// newTransport returns what carries the requests that the proxy can read.
func (s *Session) newTransport() *http.Transport {
	return &http.Transport{
		// Proxies often refuse a tunnel to port 80, so plain requests go to the user's as they are.
		Proxy: func(r *http.Request) (*url.URL, error) { return s.upstream(r.Context(), r.URL.Scheme, r.URL.Host) },
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			target := ctx.Value(targetKey{}).(*url.URL)
			if via, _ := s.proxyFor(target); via != nil {
				return s.rules.Guard.Dial(ctx, network, address)
			}
			return s.guardFor(address).Connect(ctx, network, address)
		},
		TLSHandshakeTimeout: connectTimeout, IdleConnTimeout: connectTimeout, MaxResponseHeaderBytes: 256 << 10,
	}
}

// targetKey is that of a request's URL in its context.
type targetKey struct{}
