// Package console is the API behind the web console, apart from its chat. It shows
// what the other packages keep, and changes it through the same calls as chat commands.
// The JSON forms of its types are part of the API.
package console

import (
	"context"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/ohmo-dev/ohmo/gateway/internal/features"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/control"
	"github.com/ohmo-dev/ohmo/gateway/internal/router"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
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
	features.Set
	Secrets *redact.Secrets
	Status  func(context.Context) control.Status
	// Update runs a transaction, unless the gateway is stopping.
	Update func(context.Context, func(*store.Tx) error) error
}

// Routes returns the handlers by the path to mount them at, behind a check of the caller.
func (a *API) Routes() map[string]http.Handler {
	handlers := map[string]http.Handler{}
	for name, add := range map[string]func(chi.Router){
		"overview":  func(r chi.Router) { r.Get("/", look(a, (*apiCall).overview)) },
		"health":    func(r chi.Router) { r.Get("/", look(a, (*apiCall).health)) },
		"approvals": func(r chi.Router) { r.Get("/", look(a, (*apiCall).approvals)) },
		"spend":     func(r chi.Router) { r.Get("/", look(a, (*apiCall).spend)) },
		"conversations": func(r chi.Router) {
			r.Get("/", look(a, (*apiCall).conversations))
			r.Get("/{id}", look(a, (*apiCall).conversation))
			r.Get("/{id}/calls/{seq}/{number}", look(a, (*apiCall).wholeCall))
		},
		"memory": func(r chi.Router) {
			// Reading takes in the files that have changed, and indexes new messages.
			r.Get("/", act(a, (*apiCall).memory))
			r.Post("/notes", actOn(a, (*apiCall).addNote))
			r.Put("/notes/{id}", actOn(a, (*apiCall).editNote))
			r.Delete("/notes/{id}", act(a, (*apiCall).removeNote))
		},
		"persona": func(r chi.Router) {
			r.Get("/", look(a, (*apiCall).persona))
			r.Put("/{name}", actOn(a, (*apiCall).savePersona))
		},
		"schedules": func(r chi.Router) {
			r.Get("/", look(a, (*apiCall).schedules))
			r.Post("/{id}/{action:(?:pause|resume|run)}", act(a, (*apiCall).steerSchedule))
			r.Delete("/{id}", act(a, (*apiCall).steerSchedule))
		},
		"tasks": func(r chi.Router) {
			r.Get("/", look(a, (*apiCall).tasks))
			r.Get("/{id}/output", act(a, (*apiCall).taskOutput))
			r.Post("/{id}/stop", act(a, (*apiCall).stopTask))
		},
		"autopilot": func(r chi.Router) {
			r.Get("/", look(a, (*apiCall).queues))
			r.Post("/{id}/run-next", act(a, (*apiCall).runNextCard))
			r.Post("/{id}/cards", actOn(a, (*apiCall).addCard))
			r.Get("/{id}/cards/{name}", look(a, (*apiCall).card))
			r.Post("/{id}/cards/{name}/start", act(a, (*apiCall).startCard))
			r.Post("/{id}/cards/{name}/drop", act(a, (*apiCall).dropCard))
			r.Post("/{id}/cards/{name}/retry", act(a, (*apiCall).retryCard))
		},
		"browser": func(r chi.Router) {
			r.Get("/", look(a, (*apiCall).pages))
			r.Get("/{id}", a.screen)
			r.Post("/{id}/input", a.input)
		},
		"people": func(r chi.Router) {
			r.Get("/", look(a, (*apiCall).people))
			r.Post("/{action}", actOn(a, (*apiCall).managePeople))
		},
		"notices": func(r chi.Router) { r.Post("/", actOn(a, (*apiCall).tell)) },
		"questions": func(r chi.Router) {
			r.Post("/", actOn(a, (*apiCall).ask))
			r.Get("/{id}", look(a, (*apiCall).question))
		},
		"grants": func(r chi.Router) { r.Delete("/{id}", act(a, (*apiCall).revoke)) },
		"permits": func(r chi.Router) {
			r.Get("/", look(a, (*apiCall).permits))
			r.Post("/{id}/{action:keep}", act(a, (*apiCall).steerPermit))
			r.Delete("/{id}", act(a, (*apiCall).steerPermit))
		},
		"secrets": func(r chi.Router) {
			r.Get("/", look(a, (*apiCall).secrets))
			r.Post("/", actOn(a, (*apiCall).setSecret))
			r.Delete("/{name}", act(a, (*apiCall).removeSecret))
		},
		"deliveries": func(r chi.Router) {
			r.Get("/", look(a, (*apiCall).deliveries))
			r.Post("/{id}/retry", act(a, (*apiCall).redeliver))
			r.Post("/{id}/dismiss", act(a, (*apiCall).dismiss))
		},
	} {
		mux := chi.NewRouter()
		add(mux)
		handlers["/api/v1/"+name] = mux
	}
	return handlers
}
