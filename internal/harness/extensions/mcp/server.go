package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/internal/network/backoff"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"

	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

const (
	// connectTimeout allows for a program that first downloads itself.
	connectTimeout = 2 * time.Minute
	maxBackoff     = 5 * time.Minute
	// A connection that has lasted for steady ends an outage.
	steady = time.Minute
	// failuresToReport is how many tries in a row must fail before the owner is told.
	failuresToReport = 3
	pingEvery        = time.Minute
	// relistEvery bounds the work that a server's notifications can cause.
	relistEvery = 200 * time.Millisecond
)

// State is how a server is doing.
type State string

// The states of a server.
const (
	Connecting State = "connecting"
	Connected  State = "connected"
	Down       State = "down"
	// Unauthorised is down for want of a login or a key.
	Unauthorised State = "unauthorised"
	// Skipped is a malformed entry.
	Skipped  State = "skipped"
	Disabled State = "disabled"
	// Off is a server of a pool that has not been started.
	Off State = "off"
)

// Status describes a server, and holds no secret.
type Status struct {
	// Target is the program's name, or the host.
	Name, Transport, Target string
	State                   State
	// Reason says why it is down or skipped.
	Reason string
	Tools  int
	// Commands names its prompts.
	Commands []string
}

// server is one entry, and the connection that is kept to it.
type server struct {
	pool                  *Pool
	name, label, identity string
	entry                 settings.MCPServer
	environ               []string
	credentialFile        credentialFile
	added                 time.Time

	ctx  context.Context
	stop context.CancelFunc
	// tried is closed after the first try, and ended once nothing runs any more.
	tried, ended chan struct{}
	// wanted ends the wait before the next try, when a call needs the server.
	wanted chan struct{}

	// machine is the token of a server that takes client credentials.
	machine machineToken

	mu     sync.Mutex
	state  State
	reason string
	conn   *connection
	// lists outlives a connection, so that the declared tools stay as they are.
	lists serverLists
	// attempt is closed when the try under way, or else the next, is over.
	attempt chan struct{}
}

func (p *Pool) newServer(name, label string, entry settings.MCPServer, stored credentials) *server {
	p.remember(secretsOf(entry)...)
	entry.Env, entry.Headers = overlaid(entry.Env, stored.Env), overlaid(canonical(entry.Headers), stored.Headers)
	s := &server{
		pool: p, name: name, label: label, entry: entry, environ: p.config.Environ, credentialFile: credentialFile(p.config.AuthFile), added: time.Now(),
		tried: make(chan struct{}), ended: make(chan struct{}), wanted: make(chan struct{}, 1), state: Connecting,
	}
	s.attempt = s.tried
	s.ctx, s.stop = context.WithCancel(p.ctx)
	return s
}

func overlaid(below, above map[string]string) map[string]string {
	both := map[string]string{}
	maps.Copy(both, below)
	maps.Copy(both, above)
	return both
}

func (s *server) usable() bool { return s.entry.Err() == nil && !s.entry.Disabled }

func (s *server) run(onDown func(Status) bool) {
	failures, reported := 0, onDown == nil
	for s.ctx.Err() == nil {
		c, offered, err := s.connect()
		s.publish(c, offered, err)
		if err == nil {
			s.pool.log.Info("an MCP server is connected", "server", s.name, "tools", len(offered.tools))
			since := time.Now()
			err = s.followLists(c)
			if time.Since(since) > steady {
				failures, reported = 0, onDown == nil
			}
			s.retire(c, err)
			if errors.Is(err, errExpired) {
				continue
			}
		}
		if s.ctx.Err() != nil {
			return
		}
		wait := backoff.Delay(s.pool.firstBackoff, maxBackoff, failures+1)
		status := s.status()
		s.pool.log.Warn("an MCP server is down", "server", s.name, "error", status.Reason, "retry_in", wait)
		if failures++; !reported && failures >= failuresToReport {
			reported = onDown(status)
		}
		select {
		case <-time.After(wait):
		case <-s.wanted:
		case <-s.ctx.Done():
		}
	}
}

// publish publishes the outcome of a try.
func (s *server) publish(c *connection, offered serverLists, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.note(err); err == nil {
		s.conn, s.lists = c, offered
	}
	select {
	case <-s.wanted: // This try has answered it.
	default:
	}
	close(s.attempt)
	s.attempt = make(chan struct{})
}

func (s *server) note(err error) {
	switch s.reason = ""; {
	case err == nil:
		s.state = Connected
	case errors.Is(err, errExpired) && s.conn != nil:
		s.state = Connecting
	case errors.Is(err, errUnauthorised), errors.Is(err, errScope):
		s.state, s.reason = Unauthorised, s.explain(err)
	default:
		s.state, s.reason = Down, s.explain(err)
	}
}

// explain leaves out a request's address, whose path or query may hold a key. It also masks
// what the server repeats of its variables and headers, since a key may stand under any name.
func (s *server) explain(err error) string {
	var given redact.Secrets
	for _, table := range []map[string]string{s.entry.Env, s.entry.Headers} {
		for _, value := range table {
			if !filepath.IsAbs(value) {
				given.Add(withoutScheme(value))
			}
		}
	}
	return clip.Line(given.Remove(s.pool.secrets.Remove(clip.Valid(httpclient.Cause(err).Error()))), 1200)
}

// retire closes a connection that is lost. Over HTTP, other calls may yet be answered.
func (s *server) retire(c *connection, cause error) {
	s.mu.Lock()
	s.note(cause)
	s.conn = nil
	s.mu.Unlock()
	if c.kind == "http" && s.ctx.Err() == nil {
		s.pool.running.Go(c.closeWhenIdle)
	} else {
		c.close()
	}
}

// followLists follows a server's lists until the connection is lost, and returns why it was.
func (s *server) followLists(c *connection) error {
	ping := time.NewTicker(pingEvery)
	defer ping.Stop()
	for {
		select {
		case <-c.alive.Done():
			return context.Cause(c.alive)
		case <-ping.C:
			c.ping()
		case <-c.changed:
			ctx, cancel := context.WithTimeout(c.alive, connectTimeout)
			offered, err := s.list(ctx, c)
			cancel()
			if err == nil {
				s.mu.Lock()
				s.lists = offered
				s.mu.Unlock()
			} else if c.alive.Err() == nil {
				s.pool.log.Warn("an MCP server's lists cannot be read again", "server", s.name, "error", s.explain(err))
			}
			time.Sleep(relistEvery)
		}
	}
}

// connection returns a live one. For a server that is down, it waits for one more try.
func (s *server) connection(ctx context.Context) (*connection, error) {
	s.mu.Lock()
	c, attempt := s.conn, s.attempt
	if c != nil && c.alive.Err() == nil {
		s.mu.Unlock()
		return c, nil
	}
	select {
	case s.wanted <- struct{}{}:
	default:
	}
	s.mu.Unlock()
	select {
	case <-attempt:
	case <-s.ended:
	case <-ctx.Done():
		return nil, fmt.Errorf("the MCP server %q is not connected, so nothing was sent", s.name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn == nil {
		return nil, fmt.Errorf("the MCP server %q is down, so nothing was sent: %s", s.name, cmp.Or(s.reason, "it has been stopped"))
	}
	return s.conn, nil
}

func (s *server) currentLists() serverLists {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lists
}

func (s *server) status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := Status{Name: s.name, Transport: s.entry.Type, State: s.state, Reason: s.reason, Tools: len(s.lists.tools)}
	if address, err := url.Parse(s.entry.URL); err == nil && s.entry.Type != "stdio" {
		status.Target = address.Host
	} else if s.entry.Command != "" {
		status.Target = filepath.Base(s.entry.Command)
	}
	for _, prompt := range s.lists.prompts {
		status.Commands = append(status.Commands, prompt.Command)
	}
	if s.entry.Disabled {
		status.State = Disabled
	} else if err := s.entry.Err(); err != nil {
		status.State, status.Reason, status.Transport = Skipped, s.explain(err), ""
	}
	return status
}
