package cli

import (
	"context"
	"os"

	"github.com/ohmo-dev/ohmo/internal/harness/extensions/mcp"
	"github.com/ohmo-dev/ohmo/internal/harness/loader"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// checkMCP connects to each server for itself, since the gateway may not be running.
func (e *examination) checkMCP(ctx context.Context) {
	if e.settings == nil {
		return
	}
	var secrets redact.Secrets
	secrets.Add(append(e.settings.Secrets(), e.config.Secrets()...)...)
	k := loader.New(loader.Options{Workspace: e.workspace.Dir})
	defer k.Close()
	k.Configure(e.settings, secrets.Scrub(os.Environ()))
	k.StartMCP(nil)
	for _, server := range k.MCPServers(ctx, checkPatience) {
		switch subject := "mcp " + server.Name; server.State {
		case mcp.Connected:
			e.ok(subject, "%s, %s; tools: %d, prompts: %d", server.Transport, server.Target, server.Tools, len(server.Commands))
		case mcp.Disabled:
			e.note(subject, "it is disabled")
		case mcp.Connecting:
			e.problem(subject, "it did not answer within %v", checkPatience)
		case mcp.Unauthorised:
			e.problem(subject, "%s; run `ohmo mcp login %s`, or put the key in its \"headers\"", server.Reason, server.Name)
		default:
			e.problem(subject, "%s", secrets.Remove(server.Reason))
		}
	}
}
