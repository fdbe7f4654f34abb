package commands

import (
	"fmt"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/harness/loader"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

func (o *Request) showMCP(string) error {
	if _, err := o.Agents.Setup(); err != nil {
		return o.Reply(md.Lines(err.Error()))
	}
	var paragraphs []string
	for _, server := range o.Agents.Loader.MCPServers(o.tx.Context(), 0) {
		text := fmt.Sprintf("**%s**: %s", md.Text(server.Name), MCPState(o.Lang, server))
		for _, command := range server.Commands {
			text += "\n" + md.Code("/"+command)
		}
		paragraphs = append(paragraphs, text)
	}
	if len(paragraphs) == 0 {
		return o.Reply(o.T("No MCP server is set up. Add one with `ohmo mcp add`."))
	}
	return o.Reply(strings.Join(paragraphs, "\n\n"))
}

// MCPState says in a few words how a server stands.
func MCPState(l lang.Lang, server loader.MCPStatus) string {
	switch server.State {
	case loader.MCPConnected:
		return l.T("connected; tools: %d", server.Tools)
	case loader.MCPDown:
		return l.T("down: %s", md.Code(server.Reason))
	case loader.MCPUnauthorised:
		return l.T("needs a login or a key; run %s, or put the key in its `headers`", md.Code("ohmo mcp login "+server.Name))
	case loader.MCPSkipped:
		return l.T("skipped: %s", md.Code(server.Reason))
	case loader.MCPDisabled:
		return l.T("disabled")
	}
	return l.T("connecting")
}
