package proxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/internal/network/guard"
)

// Rules say what one command may reach.
type Rules struct {
	// Hosts are a permit's. They may be reached at public addresses.
	Hosts []string
	// Addresses, each with a port, may be reached although they are private. With AnyAddress, all may.
	Addresses  []string
	AnyAddress bool
	// Forbidden reports whether the user's settings close a name or an address, whatever the rest says.
	Forbidden func(host string) bool
	// InForce, if set, is asked before each request.
	InForce func(context.Context) bool
	Secrets []permit.Secret
	// Upstream returns the user's own proxy for an address, or nil.
	Upstream func(*url.URL) (*url.URL, error)
	// Guard gives the resolver and the dialer.
	Guard guard.Guard
	// Failed, if set, is told of each destination that passed the other rules, but was not reached.
	Failed func(destination string, err error)
}

// Report lists hosts as a permit names them, each list in order of first use.
type Report struct {
	Reached []string
	// Unnamed were refused for want of consent, Forbidden by the settings, and Late since the permit had ended.
	Unnamed, Forbidden, Late []string
}

// maxReported bounds each of a report's lists.
const maxReported = 200

// Session is one command's use of the proxy.
type Session struct {
	rules     Rules
	server    *Server
	password  string
	authority *authority
	transport *http.Transport
	ctx       context.Context
	cancel    context.CancelFunc

	mu     sync.Mutex
	report Report
}

// Credential is what stands before the "@" in the proxy's address.
func (s *Session) Credential() string { return "ohmo:" + s.password }

// Close ends the session's connections, and says what came of them.
func (s *Session) Close() Report {
	s.server.mu.Lock()
	s.server.sessions = slices.DeleteFunc(s.server.sessions, func(other *Session) bool { return other == s })
	s.server.mu.Unlock()
	s.cancel()
	s.transport.CloseIdleConnections()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.report
}

// record adds a destination to one of the report's lists.
func (s *Session) record(list *[]string, destination string) {
	host, err := permit.ParseHost(destination)
	if err != nil {
		host = fmt.Sprintf("%.80q", destination)
	} else if _, err := netip.ParseAddrPort(host); err != nil {
		host = strings.TrimSuffix(strings.TrimSuffix(host, ":443"), ":80")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(*list) < maxReported && !slices.Contains(*list, host) {
		*list = append(*list, host)
	}
}

var errRefused = errors.New("the sandbox does not let this command reach")

func (s *Session) refuse(list *[]string, destination string) error {
	s.record(list, destination)
	return fmt.Errorf("%w %s", errRefused, destination)
}

// spelling returns a destination as a permit would name it, if one could.
func spelling(destination string) string {
	if parsed, err := permit.ParseHost(destination); err == nil {
		return parsed
	}
	return destination
}

// admit judges a destination before it is looked up, since a look-up can carry data out too.
// It returns the spelling that it judged.
func (s *Session) admit(destination string) (string, error) {
	destination = spelling(destination)
	host, _, err := net.SplitHostPort(destination)
	switch {
	case err != nil:
		return "", err
	case s.rules.Forbidden(host):
		return "", s.refuse(&s.report.Forbidden, destination)
	case !permit.Reaches(s.rules.Hosts, destination):
		return "", s.refuse(&s.report.Unnamed, destination)
	}
	return destination, s.checkInForce(destination)
}

func (s *Session) checkInForce(destination string) error {
	if s.rules.InForce != nil && !s.rules.InForce(s.ctx) {
		return s.refuse(&s.report.Late, destination)
	}
	return nil
}

// guardFor returns the guard for a destination's port.
func (s *Session) guardFor(destination string) guard.Guard {
	g := s.rules.Guard
	if s.rules.AnyAddress {
		g.Allowed = []string{"0.0.0.0/0", "::/0"}
		return g
	}
	_, port, _ := net.SplitHostPort(destination)
	for _, address := range s.rules.Addresses {
		if ip, namedPort, _ := net.SplitHostPort(address); namedPort == port {
			g.Allowed = append(slices.Clip(g.Allowed), ip)
		}
	}
	if slices.Contains(s.rules.Hosts, permit.AnyHost) {
		// This machine's services also answer at its public addresses, behind any firewall.
		own, _ := net.InterfaceAddrs()
		for _, address := range own {
			if prefix, err := netip.ParsePrefix(address.String()); err == nil {
				g.Closed = append(slices.Clip(g.Closed), prefix.Addr())
			}
		}
	}
	return g
}

// outcome records how an attempt to connect ended, and returns its error.
func (s *Session) outcome(destination string, err error) error {
	if err != nil && s.rules.Failed != nil {
		s.rules.Failed(destination, err)
	}
	refusal, refused := errors.AsType[guard.Refusal](err)
	switch _, port, _ := net.SplitHostPort(destination); {
	case err == nil:
		s.record(&s.report.Reached, destination)
	case refused && refusal.IP.IsValid():
		return fmt.Errorf("%w: %w", s.refuse(&s.report.Unnamed, net.JoinHostPort(refusal.IP.String(), port)), refusal)
	case refused:
		return fmt.Errorf("%w %s: %w", errRefused, destination, refusal)
	}
	return err
}

func answerError(w http.ResponseWriter, err error) {
	status := http.StatusBadGateway
	if errors.Is(err, errRefused) {
		status = http.StatusForbidden
	}
	http.Error(w, err.Error(), status)
}
