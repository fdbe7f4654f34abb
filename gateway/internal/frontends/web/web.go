// Package web serves the gateway's HTTP routes.
package web

import (
	"context"
	"net/http"
	"slices"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/control"
)

// Health is what the probes may tell anyone.
type Health struct {
	Database bool                            `json:"database"`
	Damaged  bool                            `json:"database_damaged,omitempty"`
	Stopping bool                            `json:"stopping"`
	Channels map[string]control.ChannelState `json:"channels"`
}

// Gateway is the running gateway, as the health and status routes need it.
type Gateway interface {
	Status(ctx context.Context) control.Status
	Health(ctx context.Context) Health
	ServeTrigger(w http.ResponseWriter, r *http.Request, name string)
	// SecretLinks serves those who hold a link to enter a secret.
	SecretLinks() http.Handler
	// Completions serves OpenAI's API, and checks its own callers.
	Completions(*Guard) http.Handler
}

// ready lets one failing channel pass while another works, since taking the
// replica out of service would help neither.
func (h Health) ready() bool {
	var channels []control.Channel
	for _, state := range h.Channels {
		channels = append(channels, control.Channel{State: state})
	}
	return h.Database && !h.Stopping && (len(channels) == 0 || slices.ContainsFunc(channels, control.Channel.Works))
}

// Handler returns the routes. Those in api, which is by path, are behind the guard. The
// probes answer anyone. They, the metrics and the webhooks, which check their own callers, answer under any host name.
func Handler(g Gateway, guard *Guard, metrics prometheus.Gatherer, api, webhooks map[string]http.Handler) http.Handler {
	mux := chi.NewRouter()
	mux.NotFound(func(w http.ResponseWriter, _ *http.Request) { Fail(w, http.StatusNotFound, "there is no such route") })
	mux.Get("/healthz", func(w http.ResponseWriter, r *http.Request) { respond(w, http.StatusOK, g.Health(r.Context())) })
	mux.Get("/readyz", func(w http.ResponseWriter, r *http.Request) {
		health, code := g.Health(r.Context()), http.StatusOK
		if !health.ready() {
			code = http.StatusServiceUnavailable
		}
		respond(w, code, health)
	})
	mux.With(guard.requireMetricsToken).Method(http.MethodGet, "/metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}))
	console := mux.With(guard.CheckOrigin(Fail))
	console.Get("/", servePage)
	console.Get("/assets/*", serveAsset)
	// A service worker serves only the paths under its own.
	console.Get("/worker.js", func(w http.ResponseWriter, r *http.Request) { serveFile(w, r, "assets/worker.js") })
	console.Post(sessionPath, guard.signIn)
	console.Get("/secret", func(w http.ResponseWriter, r *http.Request) { serveFile(w, r, "assets/secret.html") })
	console.Mount("/api/v1/secret-link", g.SecretLinks())
	owners := console.With(guard.requireToken)
	owners.Delete(sessionPath, guard.signOut)
	owners.Get(control.StatusPath, func(w http.ResponseWriter, r *http.Request) {
		respond(w, http.StatusOK, g.Status(r.Context()))
	})
	for path, handler := range api {
		owners.Mount(path, handler)
	}
	mux.Mount("/v1", g.Completions(guard))
	mux.Post("/hooks/{name}", func(w http.ResponseWriter, r *http.Request) { g.ServeTrigger(w, r, chi.URLParam(r, "name")) })
	for name, handler := range webhooks {
		mux.Handle("/channels/"+name, handler)
	}
	return mux
}
