// Package console is the API behind the web console, apart from its chat. It shows
// what the other packages keep, and changes it through the same calls as chat commands.
// The JSON forms of its types are part of the API.
package console

import (
	"context"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/ohmo-dev/ohmo/gateway/internal/control"
	"github.com/ohmo-dev/ohmo/gateway/internal/router"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/redact"
)

const (
	// maxBodyBytes allows for the largest note, with every byte escaped.
	maxBodyBytes = 1 << 20
	// maxListed bounds the lists that have no pages.
	maxListed = 200
)

// API is the routes. Whoever reaches them is the owner.
type API struct {
	*router.Router
	Secrets *redact.Secrets
	Status  func(context.Context) control.Status
	// Update runs a transaction, unless the gateway is stopping.
	Update func(context.Context, func(*store.Tx) error) error
}

// Routes returns the handlers by the path to mount them at, behind a check of the caller.
func (a *API) Routes() map[string]http.Handler {
	handlers := map[string]http.Handler{}
	for name, add := range map[string]func(chi.Router){
		"overview":  func(r chi.Router) { r.Get("/", look(a, (*visit).overview)) },
		"health":    func(r chi.Router) { r.Get("/", look(a, (*visit).health)) },
		"approvals": func(r chi.Router) { r.Get("/", look(a, (*visit).approvals)) },
		"spend":     func(r chi.Router) { r.Get("/", look(a, (*visit).spend)) },
		"conversations": func(r chi.Router) {
			r.Get("/", look(a, (*visit).conversations))
			r.Get("/{id}", look(a, (*visit).conversation))
		},
		"memory": func(r chi.Router) {
			// Reading takes in the files that have changed, and indexes new messages.
			r.Get("/", act(a, (*visit).memory))
			r.Post("/notes", actOn(a, (*visit).addNote))
			r.Put("/notes/{id}", actOn(a, (*visit).editNote))
			r.Delete("/notes/{id}", act(a, (*visit).removeNote))
		},
		"persona": func(r chi.Router) {
			r.Get("/", look(a, (*visit).persona))
			r.Put("/{name}", actOn(a, (*visit).savePersona))
		},
		"schedules": func(r chi.Router) {
			r.Get("/", look(a, (*visit).schedules))
			r.Post("/{id}/{order:(?:pause|resume|run)}", act(a, (*visit).steerSchedule))
			r.Delete("/{id}", act(a, (*visit).steerSchedule))
		},
		"tasks": func(r chi.Router) {
			r.Get("/", look(a, (*visit).tasks))
			r.Get("/{id}/output", act(a, (*visit).taskOutput))
			r.Post("/{id}/stop", act(a, (*visit).stopTask))
		},
		"autopilot": func(r chi.Router) {
			r.Get("/", look(a, (*visit).queues))
			r.Post("/{id}/run-next", act(a, (*visit).runNextCard))
			r.Post("/{id}/cards", actOn(a, (*visit).addCard))
			r.Post("/{id}/cards/{name}/drop", act(a, (*visit).dropCard))
			r.Post("/{id}/cards/{name}/retry", act(a, (*visit).retryCard))
		},
		"people": func(r chi.Router) {
			r.Get("/", look(a, (*visit).people))
			r.Post("/{order}", actOn(a, (*visit).managePeople))
		},
		"grants": func(r chi.Router) { r.Delete("/{id}", act(a, (*visit).revoke)) },
		"deliveries": func(r chi.Router) {
			r.Get("/", look(a, (*visit).deliveries))
			r.Post("/{id}/retry", act(a, (*visit).redeliver))
			r.Post("/{id}/dismiss", act(a, (*visit).dismiss))
		},
	} {
		mux := chi.NewRouter()
		add(mux)
		handlers["/api/v1/"+name] = mux
	}
	return handlers
}
