// Package callback waits on this machine for a browser to come back from an OAuth login.
package callback

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// Listener serves one login, and must be closed.
type Listener struct {
	// Address and State are the login's redirect_uri and state.
	Address, State string
	// Returned gets the address that a browser on this machine comes back to.
	Returned <-chan string

	server *http.Server
}

// Listen picks a free port if port is 0.
func Listen(port int, path string) (*Listener, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return nil, err
	}
	returned := make(chan string, 1)
	l := &Listener{Address: "http://" + listener.Addr().String() + path, State: rand.Text(), Returned: returned}
	l.server = &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := l.Parse(r.URL.String()); err != nil || r.URL.Path != path {
			http.Error(w, "This is not the sign-in that ohmo is waiting for.", http.StatusBadRequest)
			return
		}
		fmt.Fprintln(w, "You can close this page and go back to ohmo.")
		select {
		case returned <- r.URL.String():
		default:
		}
	})}
	go func() { _ = l.server.Serve(listener) }() // It ends in an error when it is closed.
	return l, nil
}

// Parse returns the query of an address, which may have been pasted, if this login ended there.
func (l *Listener) Parse(address string) (url.Values, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Query().Get("state") != l.State || !u.Query().Has("code") && !u.Query().Has("error") {
		return nil, errors.New("that is not where this sign-in ended; copy the whole address that starts with " + l.Address)
	}
	return u.Query(), nil
}

// Close stops listening, once the browser has its page.
func (l *Listener) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_, _ = l.server.Shutdown(ctx), l.server.Close()
}
