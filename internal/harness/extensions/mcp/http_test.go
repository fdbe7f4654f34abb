package mcp

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	protocol "github.com/mark3labs/mcp-go/mcp"
	library "github.com/mark3labs/mcp-go/server"

	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

func asks(r *http.Request, method string) bool {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return bytes.Contains(body, []byte(`"`+method+`"`))
}

func TestACallIsSentAgainOnlyIfItDidNotRun(t *testing.T) {
	run := func(next http.Handler, r *http.Request) { next.ServeHTTP(httptest.NewRecorder(), r) }
	for name, test := range map[string]struct {
		fault func(next http.Handler, w http.ResponseWriter, r *http.Request)
		want  string
	}{
		"a forgotten session": {func(_ http.Handler, w http.ResponseWriter, r *http.Request) { http.NotFound(w, r) }, "run"},
		"a forgotten session, as 400": {func(_ http.Handler, w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "Bad Request: No valid session ID provided", http.StatusBadRequest)
		}, "run"},
		"a proxy's error": {func(next http.Handler, w http.ResponseWriter, r *http.Request) {
			run(next, r)
			w.WriteHeader(http.StatusBadGateway)
		}, "may have taken effect"},
		"a cut connection": {func(next http.Handler, _ http.ResponseWriter, r *http.Request) {
			run(next, r)
			panic(http.ErrAbortHandler)
		}, "may have taken effect"},
		"a session forgotten before the answer is resumed": {func(next http.Handler, w http.ResponseWriter, r *http.Request) {
			run(next, r)
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, "id: 1\nretry: 10\n\n")
		}, "may have taken effect"},
		"an endless answer": {func(next http.Handler, w http.ResponseWriter, r *http.Request) {
			run(next, r)
			w.Header().Set("Content-Type", "application/json")
			for _, err := fmt.Fprint(w, `{"result":"`); err == nil; {
				_, err = w.Write(bytes.Repeat([]byte("x"), 1<<16))
			}
		}, "over 16 MB"},
	} {
		t.Run(name, func(t *testing.T) {
			f, c := newFixture(t), newCounter()
			next, calls := library.NewStreamableHTTPServer(c.MCPServer), atomic.Int64{}
			f.start(settings.MCPServer{Type: "http", URL: f.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch {
				case r.Header.Get("Last-Event-ID") != "":
					http.NotFound(w, r)
				case asks(r, "tools/call") && calls.Add(1) == 1:
					test.fault(next, w, r)
				default:
					next.ServeHTTP(w, r)
				}
			}))})
			f.has(f.call("mcp__s__count", "{}"), test.want)
			f.ran(c, 1)
			f.has(f.call("mcp__s__count", "{}"), "run run")
		})
	}
}

func TestTheToolListIsFollowedOnEveryTransport(t *testing.T) {
	for name, handler := range map[string]func(*library.MCPServer) http.Handler{
		"streamable": func(s *library.MCPServer) http.Handler { return library.NewStreamableHTTPServer(s) },
		"SSE":        func(s *library.MCPServer) http.Handler { return library.NewSSEServer(s) },
		"no handshake": func(s *library.MCPServer) http.Handler {
			next := library.NewStreamableHTTPServer(s)
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if asks(r, "initialize") {
					w.WriteHeader(http.StatusBadRequest)
					return
				}
				next.ServeHTTP(w, r)
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, c := newFixture(t), newCounter(library.WithPaginationLimit(1))
			f.start(settings.MCPServer{Type: "http", URL: f.serve(handler(c.MCPServer)) + "/sse"})
			f.has(f.call("mcp__s__count", "{}"), "run")
			const schema = `{"type":"object","anyOf":[{"$ref":"#/$defs/a"}],"$defs":{"a":{"required":["z"]}},"required":["n"],"x-own":1}`
			f.eventually("the new tool", func() bool {
				// The stream for notifications may not be open yet.
				c.AddTool(protocol.NewToolWithRawSchema("new.one", "", []byte(schema)), c.count)
				return f.tool("mcp__s__new_one") != nil
			})
			f.has(string(f.tool("mcp__s__new_one").Declaration().Schema), schema)
			f.has(f.call("mcp__s__new_one", "{}"), `"n" is required`)
			f.has(f.call("mcp__s__new_one", `{"n": 1}`), "run run")
		})
	}
}

func TestASlowCallEndsAtItsLimit(t *testing.T) {
	f, c := newFixture(t), newCounter()
	c.AddTool(protocol.NewTool("hang"), func(ctx context.Context, r protocol.CallToolRequest) (*protocol.CallToolResult, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	})
	f.start(settings.MCPServer{Type: "http", Timeout: 1, URL: f.serve(library.NewStreamableHTTPServer(c.MCPServer))})
	f.has(f.call("mcp__s__hang", "{}"), "did not answer within 1s", "not sent again")
}

func TestAStoredKeyGoesOnlyToTheAddressItWasGivenFor(t *testing.T) {
	const key = "k3y-0f-the-server"
	f, next := newFixture(t), library.NewStreamableHTTPServer(newCounter().MCPServer)
	elsewhere := f.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("another address got the key")
		}
		w.WriteHeader(http.StatusUnauthorized)
	}))
	var moved atomic.Bool
	f.start(settings.MCPServer{Type: "http", Headers: map[string]string{"x-team": "blue"}, URL: f.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case moved.Load():
			http.Redirect(w, r, elsewhere, http.StatusTemporaryRedirect)
		case r.Header.Get("Authorization") != "Bearer "+key || r.Header.Get("X-Team") != "blue":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	}))})
	f.has(f.call("mcp_status", "{}"), "s: unauthorised")
	f.has(f.call("mcp_auth", `{"server_name": "s", "mode": "env", "value": "x"}`), "bearer or header")
	f.has(f.call("mcp_auth", `{"server_name": "s", "mode": "bearer", "value": "`+key+`"}`), "now: connected")
	f.has(f.call("mcp__s__count", "{}"), "run")
	if info, err := os.Stat(filepath.Join(f.dir, "auth.json")); err != nil || info.Mode().Perm() != 0o600 || strings.Contains(f.secrets.Remove(key), key) {
		t.Errorf("the key is not kept private: %v, %v", info, err)
	}
	moved.Store(true)
	f.has(f.call("mcp__s__count", "{}"), "redirects to")
	f.start(settings.MCPServer{Type: "http", URL: elsewhere})
	f.has(f.call("mcp_status", "{}"), "s: unauthorised")
}

func TestAResourceReadCannotGetRoundTheRulesForFiles(t *testing.T) {
	f := newFixture(t)
	f.set(settings.MCPServer{Type: "stdio", Command: "unused"})
	f.has(f.call("read_mcp_resource", `{"server": "s", "uri": "FILE:///home/me/.ssh/id"}`), "permission denied")
	f.has(f.call("read_mcp_resource", `{"server": "t", "uri": "note://1"}`), "the servers are s")
}
