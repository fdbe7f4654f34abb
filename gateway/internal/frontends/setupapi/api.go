// Package setupapi is the API behind the console's set-up and settings. No answer holds a secret,
// whether it is stored or was in the request. The JSON forms of its types are part of the API.
package setupapi

import (
	"context"
	"crypto/rand"
	"net/http"
	"runtime"
	"sync"

	"github.com/go-chi/chi/v5"

	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/control"
	"github.com/ohmo-dev/ohmo/gateway/internal/router"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/gateway/internal/upkeep/reconfigure"
	"github.com/ohmo-dev/ohmo/internal/configure"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/sandbox"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// Path is where the routes are mounted, behind a check of the caller.
const Path = "/api/v1/setup"

// API is the routes. Whoever reaches them is the owner.
type API struct {
	*router.Router
	Vault   *vault.Vault
	Secrets *redact.Secrets
	Status  func(context.Context) control.Status
	// Update runs a transaction, unless the gateway is stopping.
	Update func(context.Context, func(*store.Tx) error) error
	// Apply is [reconfigure.Applier.Apply].
	Apply func(save func() error) (reconfigure.Outcome, error)

	// start tells this run of the gateway from the next, which may have the same process id.
	start string

	mu      sync.Mutex
	waiting *signIn
}

// Routes returns the handler to mount at [Path].
func (a *API) Routes() http.Handler {
	a.start = rand.Text()
	r := chi.NewRouter()
	r.Get("/", serve(a, (*call).overview))
	r.Get("/start", serve(a, (*call).started))
	r.Post("/model", serveWith(a, (*call).chooseModel))
	r.Post("/model/names", serveWith(a, (*call).listModels))
	r.Post("/model/sign-in", serveWith(a, (*call).signInToModel))
	r.Post("/apps/{name}", serveWith(a, (*call).connectApp))
	r.Post("/apps/{name}/sign-in", serve(a, (*call).registerBot))
	r.Delete("/apps/{name}", serve(a, (*call).disconnectApp))
	r.Post("/link", serve(a, (*call).offerLink))
	r.Post("/accounts", serveWith(a, (*call).addAccount))
	r.Delete("/accounts", serve(a, (*call).removeAccount))
	r.Get("/keys", serve(a, (*call).keys))
	r.Post("/keys", serveWith(a, (*call).setKeys))
	r.Get("/mcp", serve(a, (*call).servers))
	r.Post("/mcp", serveWith(a, (*call).addServer))
	r.Post("/mcp/{name}/{action:(?:enable|disable)}", serve(a, (*call).switchServer))
	r.Post("/mcp/{name}/sign-in", serve(a, (*call).signInToServer))
	r.Delete("/mcp/{name}", serve(a, (*call).removeServer))
	r.Get("/sign-ins/{name}", serve(a, (*call).signInState))
	r.Post("/sign-ins/{name}", serveWith(a, (*call).pasteAddress))
	r.Get("/personas", serve(a, (*call).personas))
	r.Post("/personas", serveWith(a, (*call).addPersona))
	r.Post("/personas/{name}", serveWith(a, (*call).setPersona))
	r.Get("/skills", serve(a, (*call).skills))
	r.Post("/skills/fetch", serveWith(a, (*call).fetchSkills))
	r.Post("/skills", serveWith(a, (*call).installSkills))
	r.Delete("/skills/{name}", serve(a, (*call).removeSkill))
	return r
}

type start struct {
	Start string `json:"start"`
}

func (c *call) started() (start, error) { return start{c.start}, nil }

// overview is what is set up, and what can be.
type overview struct {
	Model    modelState   `json:"model"`
	Apps     []app        `json:"apps"`
	Accounts accountState `json:"accounts"`
	// OwnerCode is set while the owner has no account in any chat app.
	OwnerCode string `json:"owner_code,omitempty"`
	// NoSandbox says how to get one, if none works and it has not been turned off.
	NoSandbox string `json:"no_sandbox,omitempty"`
}

func (c *call) overview() (o overview, err error) {
	tx, status := c.DB.Read(c.ctx), c.Status(c.ctx)
	owner, err := tx.Owner()
	var held []store.Account
	if owner != nil {
		held, err = tx.Accounts(owner.ID)
	}
	if err != nil {
		return o, unavailable{err}
	}
	o.OwnerCode, o.Model, o.NoSandbox = status.OwnerCode, c.model(owner), c.sandboxRemedy()
	if o.Apps, err = c.apps(status.Channels, held); err == nil {
		o.Accounts, err = c.accounts()
	}
	return o, err
}

func (c *call) sandboxRemedy() string {
	setup, err := c.Agents.Setup()
	if err != nil {
		return ""
	}
	if config, enabled := setup.Settings.Sandbox(c.Config.SandboxEnabled); !enabled || configure.SandboxWorks(config, c.Workspace.Dir) {
		return ""
	}
	return sandbox.Remedy(c.Lang, runtime.GOOS)
}
