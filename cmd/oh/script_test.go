//go:build unix

package main

import (
	"context"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ohmo-dev/ohmo/cmd/internal/cli/scripttest"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/sandbox"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"oh": main, "openh": main, "openharness": main})
}

func TestScripts(t *testing.T) {
	scripttest.Run(t, func(t *testing.T) scripttest.Extras {
		if strings.HasSuffix(t.Name(), "sandbox.txtar") {
			needSandbox(t)
		}
		kiln := server.NewMCPServer("kiln", "1")
		kiln.AddTool(mcp.NewTool("fire", mcp.WithDescription("Fire the kiln.")), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return mcp.NewToolResultText("It reached cone six."), nil
		})
		tools := httptest.NewServer(server.NewStreamableHTTPServer(kiln))
		t.Cleanup(tools.Close)
		return scripttest.Extras{Env: []string{"MCP=" + tools.URL}}
	})
}

func needSandbox(t *testing.T) {
	t.Helper()
	status := sandbox.Config{}.Status(permission.Policy{Home: t.TempDir()}, t.TempDir(), []string{"PATH=/usr/bin:/bin"})
	if status.Backend == "" && os.Getenv("CI") == "true" {
		t.Fatal(status.Notes)
	} else if status.Backend == "" {
		t.Skip("neither bubblewrap nor Landlock works here:", status.Notes)
	}
}

func TestTheGatewayIsNotLinked(t *testing.T) {
	t.Parallel()
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(out), "ohmo/harness\n") || strings.Contains(string(out), "ohmo/gateway") {
		t.Errorf("%v: oh depends on:\n%s", err, out)
	}
}
