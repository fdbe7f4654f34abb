//go:build unix

package e2e

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/mark3labs/mcp-go/server"
	"golang.org/x/oauth2"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

// mcpIssuer is an MCP server behind a login service whose refresh tokens work once.
type mcpIssuer struct {
	notes http.Handler

	mu                         sync.Mutex
	registered                 string
	asked                      url.Values
	code, access, refreshToken string
}

func (i *mcpIssuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if i.admit(w, r) {
		i.notes.ServeHTTP(w, r)
	}
}

func (i *mcpIssuer) admit(w http.ResponseWriter, r *http.Request) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	switch origin := "http://" + r.Host; r.URL.Path {
	case "/mcp":
		if i.access != "" && r.Header.Get("Authorization") == "Bearer "+i.access {
			return true
		}
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer resource_metadata="%s/about"`, origin))
		w.WriteHeader(http.StatusUnauthorized)
	case "/about":
		fmt.Fprintf(w, `{"resource": %q, "authorization_servers": ["%[1]s/id"], "scopes_supported": ["notes"]}`, origin)
	case "/.well-known/oauth-authorization-server/id":
		fmt.Fprintf(w, `{"issuer": "%s/id", "authorization_endpoint": "%[1]s/id/ask", "token_endpoint": "%[1]s/id/token", "registration_endpoint": "%[1]s/id/new"}`, origin)
	case "/id/new":
		body, _ := io.ReadAll(r.Body)
		i.registered = string(body)
		fmt.Fprint(w, `{"client_id": "c1"}`)
	case "/id/ask":
		if i.asked = r.URL.Query(); i.asked.Get("scope") != "notes" || !strings.Contains(i.registered, `"`+i.asked.Get("redirect_uri")+`"`) {
			w.WriteHeader(http.StatusBadRequest)
			return false
		}
		i.code = rand.Text()
		http.Redirect(w, r, i.asked.Get("redirect_uri")+"?code="+i.code+"&state="+i.asked.Get("state"), http.StatusFound)
	case "/id/token":
		redeems := i.code != "" && r.FormValue("code") == i.code && oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == i.asked.Get("code_challenge")
		renews := i.refreshToken != "" && r.FormValue("refresh_token") == i.refreshToken
		if !redeems && !renews || r.FormValue("client_id") != "c1" || r.FormValue("resource") != origin {
			http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
			return false
		}
		i.code, i.access, i.refreshToken = "", rand.Text(), rand.Text()
		fmt.Fprintf(w, `{"access_token": %q, "refresh_token": %q, "token_type": "bearer", "expires_in": 3600}`, i.access, i.refreshToken)
	default:
		http.NotFound(w, r)
	}
	return false
}

// revoke ends the access token, and returns it.
func (i *mcpIssuer) revoke(refreshToo bool) (access string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if access, i.access = i.access, ""; refreshToo {
		i.refreshToken = ""
	}
	return access
}

// browserLogin plays a browser on this machine or, with paste, on another.
func (w *world) browserLogin(server string, paste bool) error {
	cmd := w.command("mcp", "login", server)
	in, err := cmd.StdinPipe()
	w.must(err)
	out, err := cmd.StdoutPipe()
	w.must(err)
	cmd.Stderr = os.Stderr
	w.must(cmd.Start())
	w.Cleanup(func() { _ = cmd.Process.Kill() })
	lines, browser := bufio.NewScanner(out), loopback.Client()
	defer browser.CloseIdleConnections()
	if paste {
		browser.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	for lines.Scan() {
		if strings.HasPrefix(lines.Text(), "http") {
			page, err := browser.Get(lines.Text())
			w.must(err)
			page.Body.Close()
			if page.StatusCode >= http.StatusBadRequest {
				w.Fatalf("the browser got %s", page.Status)
			}
			fmt.Fprintln(in, page.Header.Get("Location"))
		}
	}
	return cmd.Wait()
}

func TestAnMCPLoginIsPickedUpRenewedAndKeptSecret(t *testing.T) {
	w, issuer := onSQLite(t), &mcpIssuer{notes: server.NewStreamableHTTPServer(mcpNotes())}
	w.mcpServers(`"notes": {"url": "%s/mcp"}`, w.serveMCP(issuer))
	w.start()
	w.waitMCP("ohmo mcp login notes")
	w.contains("doctor", firstOf(w.ohmo("doctor")), "mcp notes: PROBLEM", "ohmo mcp login notes")
	w.must(w.browserLogin("notes", true))
	w.waitMCP("notes: connected")
	w.contains("the check", firstOf(w.ohmo("mcp", "list", "--check")), "connected; tools: 1")
	info, err := os.Stat(w.path(".openharness/mcp_auth.json"))
	w.must(err)
	equal(w, "the mode of the tokens' file", info.Mode().Perm(), 0o600)
	for range 2 {
		token := issuer.revoke(false)
		w.secrets = append(w.secrets, token)
		equal(w, "a call that needs renewal", w.useMCP("mcp__notes__note", `{"text": "`+token+`"}`).LastText("tool"), "noted [redacted]")
	}
	issuer.revoke(true)
	w.contains("a call after revocation", w.useMCP("mcp__notes__note", "{}").LastText("tool"), "nothing was sent", "revoked")
	w.must(w.browserLogin("notes", false))
	w.waitMCP("notes: connected")
	w.contains("logout", firstOf(w.ohmo("mcp", "logout", "notes")), "Removed")
	out, ok := w.ohmo("mcp", "list", "--check")
	w.contains("the check", out, "unauthorised")
	equal(w, "the check passed", ok, false)
}
