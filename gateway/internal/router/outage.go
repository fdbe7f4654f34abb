package router

import (
	"context"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/commands/common"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/mcp"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// ReportOutage tells the owner that a server is down, and returns false if that
// must be tried again. Restarts and other replicas do not repeat it on the same day.
func (r *Router) ReportOutage(ctx context.Context, server mcp.Status) bool {
	var reachable bool
	err := r.DB.Update(ctx, func(tx *store.Tx) error {
		owner, err := tx.Owner()
		// Some apps refuse a message to someone who has never written.
		if reachable = owner != nil && owner.Met; !reachable {
			return err
		}
		if first, err := tx.FirstSight("mcp-outage:" + tx.Now().UTC().Format(time.DateOnly) + ":" + server.Name); !first {
			return err
		}
		to, err := r.People.ReachNow(tx, *owner)
		if err != nil {
			return err
		}
		l := r.People.Language(*owner)
		return r.Outbox.Say(tx, store.Target{To: to}, l.T("⚠️ I cannot use the MCP server %s, and will keep trying. /mcp shows its state, which is now: %s", md.Text(server.Name), common.MCPState(l, "ohmo", server)))
	})
	if err != nil {
		r.Log.Warn("the owner cannot be told of an MCP server's outage", "error", err)
	}
	return err == nil && reachable
}
