package mcp

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	library "github.com/mark3labs/mcp-go/server"

	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

func TestClientCredentialsWidenUnaskedAndGoToOneLoginServiceOnly(t *testing.T) {
	f, c := newFixture(t), newCounter()
	var issuer, needed atomic.Value
	var tokens atomic.Int64
	issuer.Store("/first")
	needed.Store("read")
	inner := library.NewStreamableHTTPServer(c.MCPServer)
	entry := settings.MCPServer{Type: "http"}
	entry.OAuth.ClientCredentials, entry.OAuth.ClientID, entry.OAuth.ClientSecret = true, "robot", "robot-secret"
	entry.URL = f.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin, token := "http://"+r.Host, r.Header.Get("Authorization")
		switch _, secret, _ := r.BasicAuth(); {
		case r.URL.Path == "/.well-known/oauth-protected-resource":
			fmt.Fprintf(w, `{"resource": %q, "authorization_servers": ["%[1]s%s"], "scopes_supported": ["read"]}`, origin, issuer.Load())
		case strings.HasPrefix(r.URL.Path, "/.well-known/oauth-authorization-server"):
			fmt.Fprintf(w, `{"issuer": "%s%s", "authorization_endpoint": "%[1]s/ask", "token_endpoint": "%[1]s/token"}`, origin, issuer.Load())
		case r.URL.Path == "/token" && secret == "robot-secret" && r.FormValue("resource") == origin:
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"access_token": "token-%d-%s", "expires_in": 3600}`, tokens.Add(1), strings.ReplaceAll(r.FormValue("scope"), "never", ""))
		case token == "":
			w.WriteHeader(http.StatusUnauthorized)
		case r.Method == http.MethodPost && !strings.Contains(token, needed.Load().(string)):
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer error="insufficient_scope", scope=%q`, needed.Load()))
			w.WriteHeader(http.StatusForbidden)
		default:
			inner.ServeHTTP(w, r)
		}
	}))
	f.start(entry)
	f.has(f.call("mcp__s__count", "{}"), "run")
	needed.Store("write")
	f.has(f.call("mcp__s__count", "{}"), "run run")
	needed.Store("never")
	for range 3 {
		f.has(f.call("mcp__s__count", "{}"), "did not take the call", `needs the scope "never"`)
	}
	issuer.Store("/second")
	needed.Store("admin")
	f.has(f.call("mcp__s__count", "{}"), "another login service")
	if f.ran(c, 2); tokens.Load() != 3 {
		t.Errorf("%d tokens were given", tokens.Load())
	}
}
