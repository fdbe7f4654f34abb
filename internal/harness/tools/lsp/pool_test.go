//go:build unix

package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sourcegraph/jsonrpc2"
	"go.uber.org/goleak"

	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

// TestMain also plays a language server, whose hover is its process id.
func TestMain(m *testing.M) {
	if os.Getenv("PLAY_SERVER") == "" {
		goleak.VerifyTestMain(m)
	}
	stream := jsonrpc2.NewBufferedStream(pipes{os.Stdin, os.Stdout}, jsonrpc2.VSCodeObjectCodec{})
	<-jsonrpc2.NewConn(context.Background(), stream, jsonrpc2.HandlerWithError(play)).DisconnectNotify()
}

func play(_ context.Context, conn *jsonrpc2.Conn, req *jsonrpc2.Request) (any, error) {
	switch req.Method {
	case "exit":
		return nil, conn.Close()
	case "textDocument/hover":
		return json.RawMessage(fmt.Sprintf(`{"contents":["%d",{"language":"x","value":""}]}`, os.Getpid())), nil
	case "textDocument/definition":
		return json.RawMessage(`[{"targetUri":"file:///a%20b.x","targetSelectionRange":{"start":{"line":2,"character":1}}}]`), nil
	case "textDocument/references":
		fmt.Fprint(os.Stderr, "out of memory")
		os.Exit(1)
	case "workspace/symbol":
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound}
	}
	return struct{}{}, nil
}

func newPool(t *testing.T, command string, args ...string) (*Pool, Query) {
	p := NewPool(map[string]settings.LanguageServer{
		"x": {Command: command, Args: args, Extensions: []string{"x"}, Env: map[string]string{"PLAY_SERVER": "1", "GORACE": "atexit_sleep_ms=0"}},
	})
	t.Cleanup(p.Close)
	dir := t.TempDir()
	return p, Query{Operation: Hover, Dir: dir, File: filepath.Join(dir, "a.x"), Text: "a", Line: 1, Open: func(string) bool { return true }}
}

func playedPool(t *testing.T) (*Pool, Query) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return newPool(t, self)
}

func processOf(t *testing.T, p *Pool, q Query) string {
	t.Helper()
	answer, err := p.Ask(t.Context(), q)
	if err != nil || answer.Text == "" {
		t.Errorf("%+v, %v", answer, err)
	}
	return answer.Text
}

func TestAServerIsSharedAndEndsWithThePool(t *testing.T) {
	p, q := playedPool(t)
	ids := make([]string, 8)
	var asking sync.WaitGroup
	for i := range ids {
		asking.Go(func() { ids[i] = processOf(t, p, q) })
	}
	asking.Wait()
	if len(slices.Compact(ids)) != 1 {
		t.Errorf("processes %q", ids)
	}
	running := p.slots[0]
	p.Close()
	<-running.exited
	if _, err := p.Ask(t.Context(), q); !strings.Contains(fmt.Sprint(err), "shut down") {
		t.Errorf("after Close: %v", err)
	}
}

func TestIdleServersEnd(t *testing.T) {
	p, q := playedPool(t)
	processOf(t, p, q)
	first := p.slots[0]
	for range maxIdle {
		q.File = filepath.Join(t.TempDir(), "a.x")
		processOf(t, p, q)
	}
	<-first.exited
	last := p.slots[maxIdle-1]
	p.idleTime = 0
	processOf(t, p, q)
	<-last.exited
}

func TestACrashCostsOneCall(t *testing.T) {
	p, q := playedPool(t)
	before := processOf(t, p, q)
	for operation, want := range map[Operation]string{References: "out of memory", WorkspaceSymbol: "does not offer workspace_symbol"} {
		failing := q
		failing.Operation = operation
		if _, err := p.Ask(t.Context(), failing); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", operation, err)
		}
	}
	if processOf(t, p, q) == before {
		t.Error("the same process answered")
	}
	q.Operation = Definition
	if answer, err := p.Ask(t.Context(), q); !slices.Equal(answer.Places, []Place{{Path: "/a b.x", Line: 3, units: 1}}) {
		t.Errorf("%+v, %v", answer, err)
	}
}

func TestWhatIsNoServerFailsClearly(t *testing.T) {
	for script, want := range map[string]string{
		"echo bad option >&2; exit 2":                                      "bad option",
		`printf 'Content-Length: 9999999999\r\n\r\n'; /bin/cat >/dev/null`: "it stopped",
	} {
		p, q := newPool(t, "/bin/sh", "-c", script)
		if _, err := p.Ask(t.Context(), q); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", script, err)
		}
	}
}

func TestASilentServerHoldsNothingUp(t *testing.T) {
	t.Parallel()
	p, q := newPool(t, "/bin/sh", "-c", "/bin/sleep 900")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := p.Ask(ctx, q); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	running := p.slots[0]
	p.Close()
	<-running.exited
}
