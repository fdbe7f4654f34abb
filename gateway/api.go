package gateway

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"os"

	"golang.org/x/term"

	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/console"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/localchat"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/openai"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/setupapi"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/web"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/chatapi"
)

// api returns the routes that only the owner may use, by path.
func (g *gateway) api() map[string]http.Handler {
	routes := (&console.API{Router: g.router, Set: g.features, Secrets: g.secrets, Status: g.Status, Update: g.update}).Routes()
	routes[chatapi.Path] = g.localAPI().Routes()
	routes[setupapi.Path] = g.setup.Routes()
	return routes
}

// SecretLinks implements [web.Gateway].
func (g *gateway) SecretLinks() http.Handler { return g.features.Vault.Routes(g.db, g.update) }

// Completions implements [web.Gateway].
func (g *gateway) Completions(guard *web.Guard) http.Handler {
	return openai.API{Router: g.router, Clients: g.features.Clients, Guard: guard, Accept: g.accept}.Routes()
}

func (g *gateway) localAPI() localchat.API {
	return localchat.API{Channel: g.local, Router: g.router, Receipts: g.features.Receipts, Receiver: &receiver{gateway: g, name: g.local.Name()}}
}

// update takes a change from the console, like any other event.
func (g *gateway) update(ctx context.Context, change func(*store.Tx) error) error {
	return g.accept(func() error { return g.db.Update(ctx, change) })
}

// consoleAdvice says how to sign in. Only a terminal is shown a link: other output may be kept in a log.
func (g *gateway) consoleAdvice() string {
	origin := cmp.Or(g.config.HTTP.PublicURL, "http://"+g.address)
	var link string
	if !g.attended || g.terminal != nil || g.db.Update(context.Background(), func(tx *store.Tx) (err error) {
		link, err = web.NewLink(tx, origin)
		return err
	}) != nil {
		return origin + " (`ohmo web` prints a link that signs you in)"
	}
	return link + "\n             This link signs you in, once. `ohmo web` prints another."
}

func isTerminal(out io.Writer) bool {
	if masking, ok := out.(interface{ Unwrap() io.Writer }); ok {
		return isTerminal(masking.Unwrap())
	}
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
