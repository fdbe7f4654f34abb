//go:build unix

package e2e

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/ohmo-dev/ohmo/internal/testing/pgtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// serveBookings serves a tool that asks for a number of guests, and returns the count of its runs.
func (w *world) serveBookings() (address string, runs *atomic.Int64) {
	s, runs := server.NewMCPServer("tables", "1", server.WithElicitation()), new(atomic.Int64)
	s.AddTool(mcp.NewTool("book"), func(ctx context.Context, _ mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		answer, err := s.RequestElicitation(ctx, mcp.ElicitationRequest{Params: mcp.ElicitationParams{
			Message:         fmt.Sprintf("How many for table %d?", runs.Add(1)),
			RequestedSchema: map[string]any{"type": "object", "properties": map[string]any{"guests": map[string]any{"type": "integer"}}},
		}})
		if err != nil {
			return nil, err
		}
		return mcp.NewToolResultText(fmt.Sprint(answer.Action, " ", answer.Content)), nil
	})
	return w.serveMCP(server.NewStreamableHTTPServer(s)) + "/mcp", runs
}

func TestAServersQuestionIsAskedInChatAndItsCallRunsOnceAcrossAKill(t *testing.T) {
	w := onSQLite(t)
	address, runs := w.serveBookings()
	w.settings(fmt.Sprintf(`{"mcp_servers": {"tables": {"url": %q}}}`, address))
	g := w.start()
	book := func(table int) {
		w.model.Queue(modeltest.Use("mcp__tables__book", fmt.Sprintf(`{"try": %d}`, table)), modeltest.Say(fmt.Sprint("End ", table)))
		w.tg.Say(owner, "book a table")
		w.tg.Click(owner, w.prompt(owner, fmt.Sprintf(`"try": %d`, table)), "Allow once")
		w.prompt(owner, fmt.Sprint("The MCP server tables asks: How many for table ", table))
	}
	book(1)
	w.reply(owner, "a few", "Type a number")
	w.reply(owner, "4", "End 1")
	w.contains("the result", w.result(2), "accept map[guests:4]")

	book(2)
	w.flush()
	g.kill()
	w.start()
	w.reply(owner, "6", "End 2")
	w.contains("the result", w.result(4), "Outcome unknown", "did not get their message: 6")
	equal(w, "runs", runs.Load(), 2)
}

func TestAnAnswerFindsTheReplicaOnWhichItsCallWaits(t *testing.T) {
	t.Parallel()
	w := newWorld(t, pgtest.URL(t)).configure("")
	address, runs := w.serveBookings()
	w.mcpServers(`"tables": {"url": %q}`, address)
	w.start()
	w.start()
	const tables = 4
	for table := 1; table <= tables; table++ {
		w.model.Queue(modeltest.Use("mcp__tables__book", "{}"), modeltest.Say(fmt.Sprint("End ", table)))
		w.reply(owner, "book a table", fmt.Sprint("How many for table ", table))
		w.reply(owner, "2", fmt.Sprint("End ", table))
		w.contains("the result", w.result(2*table), "accept map[guests:2]")
	}
	equal(w, "runs", runs.Load(), tables)
}
