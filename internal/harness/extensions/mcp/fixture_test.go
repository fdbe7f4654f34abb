package mcp

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
	library "github.com/mark3labs/mcp-go/server"
	"go.uber.org/goleak"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type fixture struct {
	*testing.T
	*Pool
	dir string
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{T: t, Pool: NewPool(slog.New(slog.DiscardHandler), nil), dir: t.TempDir()}
	f.firstBackoff = 5 * time.Millisecond
	t.Cleanup(f.Close)
	return f
}

// set makes entry the only server, named "s".
func (f *fixture) set(entry settings.MCPServer) {
	f.Sync(Config{Servers: map[string]settings.MCPServer{"s": entry}, Environ: []string{"PATH=/usr/bin:/bin"}, AuthFile: filepath.Join(f.dir, "auth.json")})
}

func (f *fixture) start(entry settings.MCPServer) {
	f.set(entry)
	f.Start(nil)
	f.Await(f.Context(), time.Minute)
}

func (f *fixture) serve(h http.Handler) string {
	web := httptest.NewServer(h)
	f.Cleanup(func() {
		f.Close()
		web.Close()
	})
	return web.URL
}

func (f *fixture) tool(name string) tool.Tool {
	for _, t := range f.Tools(f.Context(), true) {
		if t.Declaration().Name == name {
			return t
		}
	}
	return nil
}

// call returns a call's output and error as one text.
func (f *fixture) call(name, args string) string {
	f.Helper()
	t := f.tool(name)
	if t == nil {
		f.Fatalf("there is no %s: %+v", name, f.Statuses())
	}
	action, err := t.Prepare(f.Context(), tool.Env{Resolve: func(string) (string, error) { return "", os.ErrPermission }}, json.RawMessage(args))
	var output string
	if err == nil {
		output, err = action.Run(f.Context())
	}
	if err != nil {
		output += "\nError: " + err.Error()
	}
	return output
}

func (f *fixture) has(text string, wanted ...string) {
	f.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			f.Errorf("%q is not in %q", want, text)
		}
	}
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) eventually(what string, holds func() bool) {
	f.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("gave up waiting for %s: %+v", what, f.Statuses())
		}
	}
}

// counter is a server with one tool, "count".
type counter struct {
	*library.MCPServer
	runs atomic.Int64
}

func newCounter(options ...library.ServerOption) *counter {
	c := &counter{MCPServer: library.NewMCPServer("counter", "1", append(options, library.WithToolCapabilities(true))...)}
	c.AddTool(protocol.NewTool("count"), c.count)
	return c
}

func (c *counter) count(context.Context, protocol.CallToolRequest) (*protocol.CallToolResult, error) {
	return protocol.NewToolResultText(strings.Repeat("run ", int(c.runs.Add(1)))), nil
}

func (f *fixture) ran(c *counter, want int64) {
	f.Helper()
	if got := c.runs.Load(); got != want {
		f.Errorf("the tool ran %d times, want %d", got, want)
	}
}
