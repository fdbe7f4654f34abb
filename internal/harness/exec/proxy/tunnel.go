package proxy

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"
)

// connect answers CONNECT.
func (s *Session) connect(w http.ResponseWriter, r *http.Request) {
	server, err := s.dialUnlessSecret(r.URL.Host)
	if err != nil {
		answerError(w, err)
		return
	}
	if server != nil {
		defer server.Close()
	}
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	if _, err := io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n"); err == nil {
		s.carry(readingFrom{client, io.MultiReader(io.LimitReader(buffered, int64(buffered.Reader.Buffered())), client)}, server, r.URL.Host)
	}
}

// dialUnlessSecret admits a destination, and connects to it unless it is a secret's host.
func (s *Session) dialUnlessSecret(destination string) (net.Conn, error) {
	destination, err := s.admit(destination)
	if err != nil || len(s.secretsFor(destination)) > 0 {
		return nil, err
	}
	server, err := s.dial(destination)
	return server, s.outcome(destination, err)
}

// carry serves a client until either side or the session ends. With no server, it is for a secret's host.
func (s *Session) carry(client, server net.Conn, destination string) {
	defer context.AfterFunc(s.ctx, func() { client.Close() })()
	if server == nil {
		var scheme string
		if client, scheme = sniff(client); scheme != "" {
			s.intercept(client, scheme, destination)
			return
		}
		destination = spelling(destination)
		var err error
		if server, err = s.dial(destination); s.outcome(destination, err) != nil {
			return
		}
	}
	defer context.AfterFunc(s.ctx, func() { server.Close() })()
	Splice(readingFrom{client, &whileInForce{client, s, destination, time.Now()}}, server)
}

// sniff tells TLS and plain HTTP from other protocols, in some of which the server speaks first.
func sniff(client net.Conn) (_ net.Conn, scheme string) {
	const handshake = 0x16
	_ = client.SetReadDeadline(time.Now().Add(2 * time.Second)) // A closed connection fails to read too.
	reader := bufio.NewReader(client)
	first, err := reader.Peek(1)
	_ = client.SetReadDeadline(time.Time{})
	switch {
	case err != nil:
	case first[0] == handshake:
		scheme = "https"
	case 'A' <= first[0] && first[0] <= 'Z':
		scheme = "http"
	}
	return readingFrom{client, reader}, scheme
}

// intercept reads the client's requests, and sends each to the destination, whatever host it names.
func (s *Session) intercept(client net.Conn, scheme, destination string) {
	if scheme == "https" {
		host, _, _ := net.SplitHostPort(spelling(destination))
		client = tls.Server(client, &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.authority.issue(host) }})
	}
	listener := make(oneConnection, 1)
	listener <- client
	server := newHTTPServer(func(w http.ResponseWriter, r *http.Request) { s.relay(w, r, scheme, destination) })
	server.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			close(listener)
		}
	}
	_ = server.Serve(listener) // It ends with the connection.
}

// oneConnection is a listener that accepts what it holds.
type oneConnection chan net.Conn

func (l oneConnection) Accept() (net.Conn, error) {
	if conn, ok := <-l; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (oneConnection) Close() error   { return nil }
func (oneConnection) Addr() net.Addr { return net.TCPAddrFromAddrPort(netip.AddrPort{}) }

// whileInForce ends a tunnel that outlasts its permit. Requests cannot be told apart in
// one, so it asks when the client sends more, at most once a second.
type whileInForce struct {
	io.Reader
	session     *Session
	destination string
	asked       time.Time
}

func (w *whileInForce) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if n > 0 && time.Since(w.asked) > time.Second {
		if err := w.session.checkInForce(w.destination); err != nil {
			return 0, err
		}
		w.asked = time.Now()
	}
	return n, err
}

// readingFrom is a connection that is read through something else.
type readingFrom struct {
	net.Conn
	reader io.Reader
}

func (c readingFrom) Read(p []byte) (int, error) { return c.reader.Read(p) }
func (c readingFrom) CloseWrite() error          { return closeWrite(c.Conn) }

func closeWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}

// Splice copies both ways until both have ended or one fails, and closes the connections.
func Splice(a, b net.Conn) {
	closeBoth := func() {
		a.Close()
		b.Close()
	}
	defer closeBoth()
	var copying sync.WaitGroup
	for _, way := range [][2]net.Conn{{a, b}, {b, a}} {
		copying.Go(func() {
			if _, err := io.Copy(way[0], way[1]); err != nil || closeWrite(way[0]) != nil {
				closeBoth()
			}
		})
	}
	copying.Wait()
}
