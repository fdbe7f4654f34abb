// Package mcp keeps connections to MCP servers, and offers what they have as tools.
package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// Config is what a pool should be running.
type Config struct {
	Servers map[string]settings.MCPServer
	// Environ is the environment of the programs, to which each adds its own.
	Environ []string
	// AuthFile keeps the credentials.
	AuthFile string
}

// Pool is the servers that all conversations share. It is safe for concurrent use.
type Pool struct {
	log *slog.Logger
	// secrets are kept out of the reasons for outages, and passed on to onSecrets.
	secrets   redact.Secrets
	onSecrets func(...string)
	// firstBackoff is the wait after one failure. It doubles with each further one.
	firstBackoff time.Duration

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	// paused has the calls that wait for an answer, as *pausedCall by token.
	paused sync.Map

	mu      sync.Mutex
	config  Config
	servers []*server
	started bool
	onDown  func(Status) bool
}

// NewPool returns a pool, which must be closed. onSecrets, if set, gets each
// credential before it is first used.
func NewPool(log *slog.Logger, onSecrets func(...string)) *Pool {
	p := &Pool{log: log, onSecrets: onSecrets, firstBackoff: time.Second}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	return p
}

// Sync replaces the servers whose entry or credentials have changed. It waits for none.
func (p *Pool) Sync(config Config) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.config = config
	p.sync()
}

// Start connects to the servers, now and as they are added. onDown, if set, hears
// of a server that stays down, after each try until it returns true.
func (p *Pool) Start(onDown func(Status) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.started, p.onDown = true, onDown
	p.sync()
}

func (p *Pool) resync() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sync()
}

func (p *Pool) sync() {
	if p.ctx.Err() != nil {
		return
	}
	stored, err := credentialFile(p.config.AuthFile).read()
	if err != nil {
		p.log.Warn("the MCP servers' credentials cannot be read", "error", err)
	}
	for _, c := range stored {
		p.remember(c.secrets()...)
	}
	names := slices.Sorted(maps.Keys(p.config.Servers))
	labels, former := serverLabels(names), p.servers
	p.servers = nil
	for _, name := range names {
		entry := p.config.Servers[name]
		identity := identify(labels[name], entry, stored.of(name, entry), p.started)
		old := named(former, name)
		if old != nil && old.identity == identity {
			p.servers = append(p.servers, old)
			continue
		}
		s := p.newServer(name, labels[name], entry, stored.of(name, entry))
		s.identity, p.servers = identity, append(p.servers, s)
		p.launch(s, old)
	}
	for _, old := range former {
		if !slices.Contains(p.servers, old) {
			old.stop()
		}
	}
}

// identify returns a text that changes when a server must be restarted. It leaves out the tokens,
// which are renewed while a connection lasts.
func identify(label string, entry settings.MCPServer, c credentials, started bool) string {
	encoded, _ := json.Marshal(entry) // It holds only text and numbers.
	return fmt.Sprint(label, string(encoded), entry.Err(), c.Headers, c.Env, c.Login.ID, started)
}

func (p *Pool) launch(s, old *server) {
	if old != nil && old.label == s.label && target(old.entry) == target(s.entry) && s.usable() {
		// New credentials must not take declared tools out of a conversation.
		s.lists = old.currentLists()
	}
	if err := s.entry.Err(); err != nil && p.started {
		p.log.Warn("an MCP server is skipped", "server", s.name, "error", err)
	}
	if !p.started || !s.usable() {
		s.state = Off
		close(s.tried)
		close(s.ended)
		return
	}
	onDown := p.onDown
	p.running.Go(func() {
		defer close(s.ended)
		if old != nil {
			<-old.ended // The two may want the same lock or port.
		}
		s.run(onDown)
	})
}

// Close ends every connection and program.
func (p *Pool) Close() {
	p.mu.Lock()
	p.cancel()
	p.mu.Unlock()
	p.running.Wait()
}

func (p *Pool) remember(secrets ...string) {
	p.secrets.Add(secrets...)
	if p.onSecrets != nil {
		p.onSecrets(secrets...)
	}
}

func (p *Pool) all() []*server {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.servers
}

func (p *Pool) usable() []*server {
	return slices.DeleteFunc(slices.Clone(p.all()), func(s *server) bool { return !s.usable() })
}

// Names lists the servers that are meant to run.
func (p *Pool) Names() (names []string) {
	for _, s := range p.usable() {
		names = append(names, s.name)
	}
	return names
}

func named(servers []*server, name string) *server {
	for _, s := range servers {
		if s.name == name {
			return s
		}
	}
	return nil
}

// find also takes the label that a server has within the names of its tools.
func (p *Pool) find(name string) (*server, error) {
	servers := p.usable()
	if s := named(servers, name); s != nil {
		return s, nil
	}
	if i := slices.IndexFunc(servers, func(s *server) bool { return s.label == name }); i >= 0 {
		return servers[i], nil
	}
	if s := named(p.all(), name); s != nil && s.entry.Err() != nil {
		return nil, s.entry.Err()
	}
	if len(servers) == 0 {
		return nil, fmt.Errorf("there is no MCP server %q, nor any other", name)
	}
	return nil, fmt.Errorf("there is no MCP server %q; the servers are %s", name, strings.Join(p.Names(), ", "))
}

// Await returns once each server has been tried, or has had this long since it was added.
func (p *Pool) Await(ctx context.Context, timeout time.Duration) {
	for _, s := range p.all() {
		select {
		case <-s.tried:
		case <-s.ended:
		case <-time.After(time.Until(s.added.Add(timeout))):
		case <-ctx.Done():
		}
	}
}

// Statuses describes every server, by name.
func (p *Pool) Statuses() (statuses []Status) {
	for _, s := range p.all() {
		statuses = append(statuses, s.status())
	}
	return statuses
}
