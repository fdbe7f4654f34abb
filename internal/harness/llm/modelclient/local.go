package modelclient

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/localserver"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelapi"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/ollama"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/wire"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

// answerLife is how long a server's word is trusted: it may be restarted with other settings.
const answerLife = time.Minute

// local is a provider that asks its server what the model takes before it makes a request.
type local struct {
	endpoint settings.Endpoint
	http     *http.Client
	// assumed is the client for a server that says nothing.
	assumed *wire.Client

	mu      sync.Mutex
	client  *wire.Client
	server  localserver.Server
	askedAt time.Time
}

func newLocal(e settings.Endpoint, httpClient *http.Client) (*local, error) {
	client, err := newClient(e, httpClient)
	return &local{endpoint: e, http: httpClient, assumed: client, client: client}, err
}

func (l *local) Info() model.Info {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.client.Info()
}

func (l *local) Stream(ctx context.Context, req model.Request, onDelta func(model.Delta)) (model.Response, error) {
	res, err := l.current(ctx).Stream(ctx, req, onDelta)
	if err != nil {
		l.mu.Lock()
		l.askedAt = time.Time{} // It may have been down, or still loading, when it was asked.
		l.mu.Unlock()
	}
	return res, err
}

func (l *local) Check(ctx context.Context) error { return l.current(ctx).Check(ctx) }

func (l *local) Close() { l.http.CloseIdleConnections() }

func (l *local) Models(ctx context.Context) []string { return l.assumed.Models(ctx) }

func (l *local) Service() (settings.Endpoint, modelapi.Service) { return l.assumed.Service() }

// current returns the client for what the server last said. The lock is not held while it is asked,
// so that Info never waits.
func (l *local) current(ctx context.Context) *wire.Client {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.askedAt) < answerLife {
		return l.client
	}
	l.mu.Unlock()
	server := localserver.Ask(ctx, l.endpoint, l.http)
	l.mu.Lock()
	if l.askedAt = time.Now(); server.Window == 0 || server == l.server {
		return l.client
	}
	e, connect := l.endpoint.WithWindow(server.Window), newClient
	if e.SelfHosted, e.Blind = true, e.Blind || server.Blind; server.Ollama {
		connect = ollama.New
	}
	if client, err := connect(e, l.http); err == nil {
		l.client, l.server = client, server
	}
	return l.client
}
