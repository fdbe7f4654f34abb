// Package gateway runs ohmo: it connects the chat channels to the agent through
// a database, so that an accepted message gets its answer and an action runs only
// with consent and at most once.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ohmo-dev/ohmo/docs"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/feature"
	"github.com/ohmo-dev/ohmo/gateway/internal/features"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/memory"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/localchat"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/setupapi"
	"github.com/ohmo-dev/ohmo/gateway/internal/intake"
	"github.com/ohmo-dev/ohmo/gateway/internal/jobs"
	"github.com/ohmo-dev/ohmo/gateway/internal/outbox"
	"github.com/ohmo-dev/ohmo/gateway/internal/router"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/gateway/internal/turn"
	"github.com/ohmo-dev/ohmo/gateway/internal/upkeep/backup"
	"github.com/ohmo-dev/ohmo/gateway/internal/upkeep/metrics"
	"github.com/ohmo-dev/ohmo/gateway/internal/upkeep/reconfigure"
	"github.com/ohmo-dev/ohmo/gateway/internal/upkeep/replica"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
	"github.com/ohmo-dev/ohmo/workspace"
)

// Options says where a gateway runs. The rest comes from the workspace's files
// and the environment.
type Options struct {
	Workspace workspace.Workspace
	// WorkingDir, if set, overrides working_dir.
	WorkingDir string
	// Channels, if set, take the place of the configured ones, and may be [channels.Describer]s. Each admits those
	// whom gateway.json admits under its name.
	Channels []channels.Channel
	// Out receives what the person starting the gateway should read, and Log its
	// log. Either may be nil.
	Out, Log io.Writer
	// Restart, if set, serves /restart. It checks that a new gateway could start,
	// and begin then has the caller end this one and start that.
	Restart func() (begin func(), err error)
	// Doctor, if set, serves the agent's tool of that name. It checks the set-up, and writes what it finds.
	Doctor func(context.Context, io.Writer) error
	// Terminal, if set, makes this a gateway for one terminal. It listens to no chat
	// app, does only the work that it causes, and hands its API to Terminal.
	Terminal func(api http.Handler)
}

// timing holds the clock, and the waits that tests cannot sit through.
type timing struct {
	now              func() time.Time
	approvalLifetime time.Duration
	drain            time.Duration
	// firstBackup, if set, replaces the wait for the first daily backup.
	firstBackup time.Duration
	// firstRetry, if set, replaces the second that a delivery waits after its first failure.
	firstRetry time.Duration
}

// gateway is the parts of a running gateway.
type gateway struct {
	timing
	workspace config.Workspace
	restart   func() (func(), error)
	doctor    func(context.Context, io.Writer) error
	terminal  func(http.Handler)
	config    *config.Config
	secrets   *redact.Secrets
	out       io.Writer
	// attended means that out is a terminal.
	attended  bool
	log       *slog.Logger
	metrics   *metrics.Metrics
	applier   *reconfigure.Applier
	agents    *agents.Factory
	intake    *intake.Intake
	embedder  *memory.Embedder
	receivers []*receiver
	// channels holds those that can be used, by name.
	channels map[string]channels.Channel

	db       *store.DB
	backups  *backup.Automatic
	replica  *replica.Replica
	local    *localchat.Channel
	outbox   *outbox.Outbox
	turns    *turn.Runner
	router   *router.Router
	workers  *jobs.Workers
	registry *feature.Registry
	features features.Set
	setup    *setupapi.API
	address  string
	stopping atomic.Bool
	// accepting is held for reading by each event being stored. Webhooks bring
	// them until the end, and none may post to an outbox that has closed.
	accepting sync.RWMutex
}

// Run creates the workspace if need be, and serves until ctx ends. Then it
// drains for up to ten seconds, cancels what still runs and returns nil, or an error
// if that has not ended in ten more. What is unfinished resumes at the next start.
func Run(ctx context.Context, opts Options) error {
	return run(ctx, opts, timing{now: time.Now, approvalLifetime: 7 * 24 * time.Hour, drain: 10 * time.Second})
}

func run(ctx context.Context, opts Options, s timing) (err error) {
	g := &gateway{timing: s, workspace: config.Workspace(opts.Workspace), terminal: opts.Terminal, restart: opts.Restart, doctor: opts.Doctor, secrets: &redact.Secrets{}, metrics: metrics.New()}
	defer func() {
		if err != nil && g.secrets.Remove(err.Error()) != err.Error() {
			err = errors.New(g.secrets.Remove(err.Error()))
		}
	}()
	if err = g.configure(opts); g.agents != nil {
		defer g.agents.Loader.Close()
	}
	if err != nil {
		return err
	}
	database := store.Options{URL: g.config.DatabaseURL, SQLitePath: g.workspace.DatabasePath(), Now: g.now, Log: g.log, Redact: g.secrets.Remove, Platforms: g.config.Platforms}
	g.backups = backup.NewAutomatic(g.workspace, database, g.config.KeptBackups)
	if g.db, err = store.Open(ctx, g.backups.Database()); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, g.db.Close()) }()
	return g.serve(ctx)
}

// configure reads everything that can be wrong before anything starts.
func (g *gateway) configure(opts Options) (err error) {
	if g.config, err = g.workspace.Config(opts.Channels...); err != nil {
		return err // before anything is written
	}
	created, err := g.workspace.Init()
	if err == nil && len(created) > 0 {
		g.config, err = g.workspace.Config(opts.Channels...)
	}
	if err != nil {
		return err
	}
	if opts.WorkingDir != "" {
		if g.config.WorkingDir, err = filepath.Abs(opts.WorkingDir); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(g.config.WorkingDir, 0o700); err != nil {
		return fmt.Errorf("working_dir cannot be used: %w", err)
	}
	g.applier = &reconfigure.Applier{Workspace: g.workspace, Running: g.config, Given: opts.Channels, Prepare: opts.Restart}
	g.secrets.Add(g.config.Secrets()...)
	g.secrets.Add(redact.InEnviron(os.Environ())...)
	g.out = g.secrets.Writer(cmp.Or(opts.Out, io.Discard))
	g.attended = isTerminal(opts.Out)
	g.log = newLog(g.secrets.Writer(cmp.Or(opts.Log, io.Discard)), g.config)
	if err := g.openChannels(opts.Channels); err != nil {
		return err
	}
	g.intake = intake.New(g.channels, g.log)
	if g.agents, err = agents.NewFactory(g.workspace, g.config, g.secrets, g.channels, docs.Pages, g.log); err != nil {
		return err
	}
	if g.embedder, err = memory.NewEmbedder(g.config.Memory.Embeddings); err != nil {
		return err
	}
	setup, err := g.agents.Setup()
	if err != nil {
		return err
	}
	for _, warning := range append(g.config.Warnings(), setup.Settings.Warnings()...) {
		g.log.Warn(warning)
	}
	return nil
}

// Apply saves a change to the configuration, and says what it takes to follow it. See [reconfigure.Applier.Apply].
func (g *gateway) Apply(save func() error) (reconfigure.Outcome, error) { return g.applier.Apply(save) }

func newLog(out io.Writer, config *config.Config) *slog.Logger {
	options := &slog.HandlerOptions{Level: config.LogLevel}
	if config.LogJSON {
		return slog.New(slog.NewJSONHandler(out, options))
	}
	return slog.New(slog.NewTextHandler(out, options))
}
