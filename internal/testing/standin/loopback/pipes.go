package loopback

import (
	"context"
	"net"
	"net/http"
	"sync"
)

// Pipes accepts in-memory connections, on which synctest can wait.
type Pipes struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

// NewPipes returns a listener, and a client that reaches it at every address.
func NewPipes() (*Pipes, *http.Client) {
	l := &Pipes{conns: make(chan net.Conn), closed: make(chan struct{})}
	return l, &http.Client{Transport: &http.Transport{DialContext: l.dial}}
}

func (l *Pipes) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case l.conns <- far:
		return near, nil
	case <-l.closed:
		return nil, net.ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *Pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *Pipes) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *Pipes) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }
