// Package proxy is a sandboxed command's way to the network. It connects only to the hosts
// that the command may reach, and puts secrets in place of their placeholders.
package proxy

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

// Server is an HTTP proxy for the commands that share a network.
type Server struct {
	http *http.Server
	// private means that only the sessions' commands can connect.
	private bool

	mu       sync.Mutex
	sessions []*Session
}

// silent takes net/http's complaints, which are about commands and would spoil a terminal's screen.
var silent = log.New(io.Discard, "", 0)

func newHTTPServer(handler http.HandlerFunc) *http.Server {
	return &http.Server{Handler: handler, ErrorLog: silent, ReadHeaderTimeout: time.Minute, IdleTimeout: time.Minute}
}

// Serve serves until [Server.Close]. A listener is private if only the sessions' commands can connect to it.
func Serve(listener net.Listener, private bool) *Server {
	s := &Server{private: private}
	s.http = newHTTPServer(s.handle)
	go func() { _ = s.http.Serve(listener) }() // It ends when the server is closed.
	return s
}

// Close closes the listener.
func (s *Server) Close() { _ = s.http.Close() }

// Open starts one command's session, which lasts until it is closed.
func (s *Server) Open(ctx context.Context, rules Rules) (*Session, error) {
	session := &Session{rules: rules, server: s, password: rand.Text()}
	if len(rules.Secrets) > 0 {
		var err error
		if session.authority, err = newAuthority(rules.Secrets); err != nil {
			return nil, fmt.Errorf("cannot make a certificate for the secrets' hosts: %w", err)
		}
	}
	session.ctx, session.cancel = context.WithCancel(ctx)
	session.transport = session.newTransport()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions = append(s.sessions, session)
	return session, nil
}

func (s *Server) open() []*Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.sessions)
}

func (s *Server) handle(w http.ResponseWriter, r *http.Request) {
	sessions := s.open()
	_, password, given := (&http.Request{Header: http.Header{"Authorization": r.Header["Proxy-Authorization"]}}).BasicAuth()
	i := slices.IndexFunc(sessions, func(session *Session) bool {
		// Chromium and Java send no credential, and need none where no other command runs.
		return subtle.ConstantTimeCompare([]byte(password), []byte(session.password)) == 1 || !given && s.private && len(sessions) == 1
	})
	switch {
	case i < 0:
		w.Header().Set("Proxy-Authenticate", `Basic realm="sandbox"`)
		http.Error(w, "The sandbox's proxy needs the name and password in $HTTPS_PROXY.", http.StatusProxyAuthRequired)
	case r.Method == http.MethodConnect:
		sessions[i].connect(w, r)
	case r.URL.Scheme == "http" || r.URL.Scheme == "https":
		port := r.URL.Port()
		if port == "" {
			port = defaultPorts[r.URL.Scheme]
		}
		sessions[i].relay(w, r, r.URL.Scheme, net.JoinHostPort(r.URL.Hostname(), port))
	default:
		http.Error(w, "The sandbox's proxy takes http and https addresses, and CONNECT.", http.StatusBadRequest)
	}
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// Forward carries a connection that a command made straight to an address and port, and closes it.
// It has no credential, so it counts as the newest session's that names the address.
func (s *Server) Forward(client net.Conn, address string) {
	defer client.Close()
	var chosen *Session
	for _, session := range s.open() {
		if slices.Contains(session.rules.Addresses, address) && (chosen == nil || len(session.secretsFor(address)) >= len(chosen.secretsFor(address))) {
			chosen = session
		}
	}
	if chosen == nil {
		return
	}
	if server, err := chosen.dialUnlessSecret(address); err == nil {
		chosen.carry(client, server, address)
	}
}
