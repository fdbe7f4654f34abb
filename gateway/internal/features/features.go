// Package features lists the gateway's features.
package features

import (
	"context"
	"io"
	"log/slog"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/feature"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/access"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/autopilot"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/browsing"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/clients"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/configuration"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/inquiries"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/learning"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/ledger"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/memory"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/permits"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/personal"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/personas"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/pythonimport"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/receipt"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/relay"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/schedule"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/secrets"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/talk"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/tasks"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/voice"
	"github.com/ohmo-dev/ohmo/gateway/internal/outbox"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/gateway/internal/turn"
	"github.com/ohmo-dev/ohmo/gateway/internal/upkeep/reconfigure"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// Core is the parts of the gateway that features are built on. A subcommand, which runs
// no turn and sends nothing, gives only the first three, and Doctor.
type Core struct {
	Workspace config.Workspace
	People    people.Directory
	Secrets   *redact.Secrets
	DB        *store.DB
	Agents    *agents.Factory
	Outbox    *outbox.Outbox
	Turns     *turn.Runner
	Ledger    *ledger.Ledger
	Embedder  *memory.Embedder
	Log       *slog.Logger
	// Out takes what the person starting the gateway should read.
	Out io.Writer
	// Terminal is set in a gateway that serves one terminal.
	Terminal bool
	// Address returns where the gateway serves HTTP, or "" if it does not.
	Address func() string
	Applier *reconfigure.Applier
	// Doctor is as in the gateway's options.
	Doctor func(context.Context, io.Writer) error
}

// Set is the features. Those that the console or a subcommand uses have a field.
type Set struct {
	Ledger    *ledger.Ledger
	Tasks     *tasks.Service
	Scheduler *schedule.Scheduler
	Autopilot *autopilot.Service
	Browser   *browsing.Service
	Memory    *memory.Service
	Vault     *secrets.Service
	Personal  *personal.Service
	Clients   *clients.Service
	Inquiries *inquiries.Service
	Receipts  *receipt.Service
	all       []registrant
}

type registrant interface{ Register(*feature.Registry) }

// New builds every feature.
func New(c Core) Set {
	s := Set{Ledger: c.Ledger, Tasks: tasks.New(c.DB, c.Turns.Halt, c.Agents)}
	s.Vault = secrets.New(c.Workspace, c.People, c.Outbox, c.Secrets, c.Address)
	s.Personal = personal.New(c.Workspace, c.People, s.Vault.Vault)
	s.Scheduler = schedule.New(c.DB, c.Workspace, c.People, s.Tasks, c.Outbox, s.Personal)
	s.Autopilot = autopilot.New(c.People, s.Tasks, s.Scheduler, c.Outbox, c.Agents)
	s.Memory = memory.New(c.DB, c.Workspace, c.People, c.Secrets, c.Outbox, c.Agents, c.Ledger, c.Embedder, c.Log)
	s.Browser = browsing.New(c.Workspace, c.People.Config, c.Agents, s.Vault.Vault, c.Address)
	s.Clients, s.Inquiries = clients.New(c.DB, c.Workspace, c.People, c.Outbox), inquiries.New(c.People, c.Outbox)
	s.Receipts = receipt.New(c.DB, c.Workspace, c.People.Config, c.Agents, s.Memory, c.Outbox, c.Log)
	s.all = []registrant{
		s.Ledger, s.Tasks, s.Scheduler, s.Autopilot, s.Memory, s.Vault, s.Personal, s.Clients, s.Inquiries,
		s.Receipts,
		permits.Service{},
		configuration.New(c.Workspace, c.Applier, c.Doctor),
		learning.New(c.DB, c.People, c.Agents, c.Ledger, c.Outbox, c.Secrets, c.Log),
		talk.New(c.People, c.Secrets),
		personas.New(c.Workspace),
		relay.New(c.People, c.Outbox, s.Scheduler, c.Secrets),
		s.Browser,
		voice.New(c.Agents, c.Secrets),
		pythonimport.New(s.Memory, c.Out),
		access.New(c.DB, c.People, c.Turns, s.Tasks, c.Outbox, c.Terminal),
	}
	return s
}

// Register has each feature add what it offers.
func (s Set) Register(r *feature.Registry) {
	for _, f := range s.all {
		f.Register(r)
	}
}
