package router

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/harness/kit"
	"github.com/ohmo-dev/ohmo/internal/lang"
	"github.com/ohmo-dev/ohmo/internal/md"
)

func (v *visit) showMCP(string) error {
	if _, err := v.Agents.Setup(); err != nil {
		return v.reply(md.Lines(err.Error()))
	}
	var paragraphs []string
	for _, server := range v.Agents.Kit.MCPServers(v.tx.Context(), 0) {
		text := fmt.Sprintf("**%s**: %s", md.Text(server.Name), mcpState(v.Lang, server))
		for _, command := range server.Commands {
			text += "\n" + md.Code("/"+command)
		}
		paragraphs = append(paragraphs, text)
	}
	if len(paragraphs) == 0 {
		return v.reply(v.T("No MCP server is set up. Add one with `ohmo mcp add`."))
	}
	return v.reply(strings.Join(paragraphs, "\n\n"))
}

func mcpState(l lang.Lang, server kit.MCPStatus) string {
	switch server.State {
	case kit.MCPConnected:
		return l.T("connected; tools: %d", server.Tools)
	case kit.MCPDown:
		return l.T("down: %s", md.Code(server.Reason))
	case kit.MCPUnauthorised:
		return l.T("needs a login or a key; run %s, or put the key in its `headers`", md.Code("ohmo mcp login "+server.Name))
	case kit.MCPSkipped:
		return l.T("skipped: %s", md.Code(server.Reason))
	case kit.MCPDisabled:
		return l.T("disabled")
	}
	return l.T("connecting")
}

// ReportOutage tells the owner that a server is down, and returns false if that
// must be tried again. Restarts and other replicas do not repeat it on the same day.
func (r *Router) ReportOutage(ctx context.Context, server kit.MCPStatus) bool {
	var reachable bool
	err := r.DB.Update(ctx, func(tx *store.Tx) error {
		owner, err := tx.Owner()
		// Telegram refuses a letter to someone who has never written.
		if reachable = owner != nil && owner.Met; !reachable {
			return err
		}
		if first, err := tx.FirstSight("mcp-outage:" + tx.Now().UTC().Format(time.DateOnly) + ":" + server.Name); !first {
			return err
		}
		to, err := r.People.Reach(tx, *owner)
		if err != nil {
			return err
		}
		l := r.People.Language(*owner)
		return r.Outbox.Say(tx, store.Target{To: to}, l.T("⚠️ I cannot use the MCP server %s, and will keep trying. /mcp shows its state, which is now: %s", md.Text(server.Name), mcpState(l, server)))
	})
	if err != nil {
		r.Log.Warn("the owner cannot be told of an MCP server's outage", "error", err)
	}
	return err == nil && reachable
}
