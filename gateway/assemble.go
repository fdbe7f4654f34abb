package gateway

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/approval"
	"github.com/ohmo-dev/ohmo/gateway/internal/commands"
	"github.com/ohmo-dev/ohmo/gateway/internal/feature"
	"github.com/ohmo-dev/ohmo/gateway/internal/features"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/ledger"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/localchat"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/setupapi"
	"github.com/ohmo-dev/ohmo/gateway/internal/jobs"
	"github.com/ohmo-dev/ohmo/gateway/internal/outbox"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/router"
	"github.com/ohmo-dev/ohmo/gateway/internal/turn"
	"github.com/ohmo-dev/ohmo/gateway/internal/upkeep/retention"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/mcp"
)

// assemble builds the message's path, each part from those before it, and then lets the features join it.
func (g *gateway) assemble() {
	directory := people.Directory{Config: g.config}
	g.metrics.Watch(g.db)
	g.local = &localchat.Channel{DB: g.db, Dir: filepath.Join(g.workspace.Dir, "outbox", "local"), ByPerson: g.config.SessionRouting == "person"}
	g.channels[g.local.Name()] = g.local
	g.workers = jobs.NewWorkers(g.db.Jobs(), g.log)
	g.registry = feature.NewRegistry(g.agents.AddTools, g.workers)
	g.outbox = outbox.New(outbox.Config{
		DB: g.db, Replica: g.replica.ID, Channels: g.channels, People: directory, Secrets: g.secrets, Metrics: g.metrics, Log: g.log,
		FirstRetry: cmp.Or(g.firstRetry, time.Second),
	})
	budget := ledger.New(g.db, g.config, g.agents, g.metrics)
	approvals := &approval.Service{People: directory, Outbox: g.outbox, Budget: budget, Metrics: g.metrics, Workspace: g.workspace, Lifetime: g.approvalLifetime}
	g.turns = turn.New(g.db, directory, g.agents, g.intake, g.outbox, approvals, budget, &g.registry.Turn, g.metrics, g.log)
	jobs.Handle(g.workers, g.turns.Run)
	jobs.Handle(g.workers, g.turns.Expire)
	jobs.Handle(g.workers, g.outbox.Deliver)
	jobs.Every[retention.Job](g.workers, time.Hour, func(ctx context.Context) error {
		err := retention.Prune(ctx, g.db, g.workspace, g.config.Retention, g.log)
		for _, prune := range g.registry.Pruned {
			err = errors.Join(err, g.db.Update(ctx, prune))
		}
		return err
	})

	g.features = features.New(features.Core{
		Workspace: g.workspace, People: directory, Secrets: g.secrets, DB: g.db, Agents: g.agents, Outbox: g.outbox, Turns: g.turns,
		Ledger: budget, Embedder: g.embedder, Log: g.log, Out: g.out, Terminal: g.terminal != nil,
		Address: func() string { return g.address }, Applier: g.applier, Doctor: g.doctor,
	})
	g.features.Register(g.registry)
	g.agents.SetLearned(g.registry.Learned)
	g.channels[people.API] = g.features.Clients
	chatCommands := commands.New(commands.Core{
		DB: g.db, Workspace: g.workspace, People: directory, Agents: g.agents, Turns: g.turns, Approvals: approvals, Outbox: g.outbox,
		Tasks: g.features.Tasks, Ledger: budget, Log: g.log, Restart: g.restart,
	}, g.registry.Commands)
	g.router = &router.Router{
		DB: g.db, Workspace: g.workspace, Config: g.config, People: directory, Agents: g.agents, Turns: g.turns, Approvals: approvals, Outbox: g.outbox,
		Log: g.log, Commands: chatCommands, Features: g.registry, Metrics: g.metrics, AfterCrash: g.replica.AfterCrash,
	}
	g.setup = &setupapi.API{Router: g.router, Vault: g.features.Vault.Vault, Secrets: g.secrets, Status: g.Status, Update: g.update, Apply: g.Apply}
	g.registry.Stopped = append(g.registry.Stopped, g.setup.Close)
	jobs.Handle(g.workers, g.localAPI().Push)
	jobs.Handle(g.workers, g.router.FollowRuling)
	g.agents.Loader.StartMCP(func(server mcp.Status) bool {
		g.accepting.RLock()
		defer g.accepting.RUnlock()
		return !g.stopping.Load() && g.router.ReportOutage(context.Background(), server)
	})
}
