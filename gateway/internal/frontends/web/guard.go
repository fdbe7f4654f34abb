package web

import (
	"context"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// contentPolicy lets the page load only its own files, and build no HTML from strings. Its one
// policy of trusted types gives the service worker's address.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; media-src blob:; connect-src 'self'; manifest-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types service-worker"

// Guard keeps the console and the API to the owner.
//
// A session is a bearer token, and not a cookie. So no other site's request carries it,
// and no other port of the same host receives it, as a server that the agent started would.
type Guard struct {
	DB *store.DB
	// Token is the one recorded in the workspace.
	Token string
	// MetricsToken opens only the metrics. It may be empty.
	MetricsToken string
	// PublicURL is an origin, or empty.
	PublicURL string

	attempts attempts
}

// CheckOrigin refuses what another site's page asks of a browser, through fail.
func (g *Guard) CheckOrigin(fail func(w http.ResponseWriter, code int, reason string)) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler { return g.checkOrigin(next, fail) }
}

func (g *Guard) checkOrigin(next http.Handler, fail func(http.ResponseWriter, int, string)) http.Handler {
	var sameOrigin http.CrossOriginProtection
	_ = sameOrigin.AddTrustedOrigin(g.PublicURL) // It fails only if there is none.
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		switch {
		case !g.knowsHost(r.Host):
			fail(w, http.StatusMisdirectedRequest, "the console is not served under this host name; set http.public_url, or OHMO_HTTP_PUBLIC_URL, to the address that you open")
		case sameOrigin.Check(r) != nil:
			fail(w, http.StatusForbidden, "a page of another site may not use this API")
		default:
			// Only the console names a language, so other programs' answers do not follow their system's.
			l, _ := lang.Parse(r.Header.Get("Ohmo-Language"))
			next.ServeHTTP(w, r.WithContext(lang.With(r.Context(), l)))
		}
	})
}

// knowsHost guards against DNS rebinding, which takes a name that someone else controls.
// The port is not compared, since tunnels and containers change it.
func (g *Guard) knowsHost(host string) bool {
	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	if _, err := netip.ParseAddr(name); err == nil || name == "localhost" {
		return true
	}
	public, err := url.Parse(g.PublicURL)
	return err == nil && name != "" && name == public.Hostname()
}

// Bearer returns a request's token, or "".
func Bearer(r *http.Request) string {
	if token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		return token
	}
	return ""
}

func (g *Guard) requireToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch valid, err := g.Holds(r.Context(), Bearer(r)); {
		case err != nil:
			Unavailable(w)
		case !valid:
			w.Header().Set("WWW-Authenticate", "Bearer")
			Fail(w, http.StatusUnauthorized, "this route needs the token in the workspace's run.json, or a session from the link that `ohmo web` prints")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// requireMetricsToken asks no database, since the metrics must report when that is away.
func (g *Guard) requireMetricsToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if token := Bearer(r); sameToken(token, g.MetricsToken) || sameToken(token, g.Token) {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", "Bearer")
		Fail(w, http.StatusUnauthorized, "this route needs a bearer token; set http.metrics_token, or OHMO_HTTP_METRICS_TOKEN, and send that")
	})
}

func sameToken(given, wanted string) bool {
	return given != "" && subtle.ConstantTimeCompare([]byte(given), []byte(wanted)) == 1
}

// Holds reports whether a token is one of the console's.
func (g *Guard) Holds(ctx context.Context, token string) (bool, error) {
	if token == "" {
		return false, nil
	}
	if sameToken(token, g.Token) {
		return true, nil
	}
	return hasKey(g.DB.Read(ctx), browserSession, token)
}
