package proxy

import (
	"context"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"net/netip"
	"strings"
)

// relay passes on a request that the proxy can read.
func (s *Session) relay(w http.ResponseWriter, r *http.Request, scheme, destination string) {
	destination, err := s.admit(destination)
	if err != nil {
		answerError(w, err)
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	secrets := s.secretsFor(destination)
	if _, err := netip.ParseAddrPort(destination); err != nil && scheme != "https" {
		secrets = nil
	}
	relay := httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL.Scheme, p.Out.URL.Host, p.Out.URL.RawQuery = scheme, destination, p.In.URL.RawQuery
			// A server that hosts many sites goes by this, and not by where we connected.
			p.Out.Host = strings.TrimSuffix(destination, ":"+defaultPorts[scheme])
			if p.In.URL.Hostname() == "localhost" {
				p.Out.Host = p.In.URL.Host // A server may compare it with the request's origin.
			}
		},
		Transport: roundTripper(func(out *http.Request) (*http.Response, error) {
			if len(secrets) == 0 {
				return s.send(out)
			}
			// This context lacks the hook by which interim answers would pass unscrubbed.
			return s.sendWithSecrets(out.WithContext(ctx), secrets)
		}),
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, err error) { answerError(w, err) },
		FlushInterval: -1, ErrorLog: silent,
	}
	relay.ServeHTTP(w, r.WithContext(ctx))
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (s *Session) send(r *http.Request) (*http.Response, error) {
	// A request that got no answer may still have arrived.
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { s.record(&s.report.Reached, r.URL.Host) }}
	answer, err := s.transport.RoundTrip(r.WithContext(httptrace.WithClientTrace(context.WithValue(r.Context(), targetKey{}, r.URL), trace)))
	return answer, s.outcome(r.URL.Host, err)
}
