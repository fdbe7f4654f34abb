// Package configuration lets the owner's agent change gateway.json, and check the set-up.
package configuration

import (
	"context"
	"io"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/feature"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/gateway/internal/upkeep/reconfigure"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/self"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// Service is the feature.
type Service struct {
	workspace config.Workspace
	applier   *reconfigure.Applier
	doctor    func(context.Context, io.Writer) error
	// restarts holds, by conversation, the restart that waits for the end of its turn.
	restarts sync.Map
}

// New returns a Service. doctor may be nil.
func New(w config.Workspace, applier *reconfigure.Applier, doctor func(context.Context, io.Writer) error) *Service {
	return &Service{workspace: w, applier: applier, doctor: doctor}
}

// Register adds the tools, for the owner in private.
func (s *Service) Register(r *feature.Registry) {
	doctor := tool.New("doctor", "Check your set-up: the model, the chat apps, the database, MCP servers, mail and the sandbox. It names each problem and its fix.", s.prepareDoctor)
	r.AddTools(func(t agents.Turn, tools *agents.Tools) {
		if !t.Person.Owner || t.Conversation.Shared {
			return
		}
		set := func(key, value string) (string, error) { return s.set(t.Conversation.ID, key, value) }
		tools.Configuration = append(tools.Configuration, self.File{Name: "gateway.json", Keys: config.ConfigKeys, Get: s.workspace.Get, Check: s.check, Set: set})
		if s.doctor != nil {
			tools.Deferred = append(tools.Deferred, doctor)
		}
	})
	r.Turn.Ended = append(r.Turn.Ended, func(tx *store.Tx, c *store.Conversation) error {
		tx.AfterCommit(func() {
			if restart, waits := s.restarts.LoadAndDelete(c.ID); waits {
				restart.(func())()
			}
		})
		return nil
	})
}

func (s *Service) check(values map[string]string) error {
	return s.workspace.Check(values, s.applier.Given...)
}

func (s *Service) set(conversation int64, key, value string) (string, error) {
	outcome, err := s.applier.Apply(func() error { return s.workspace.Set(map[string]string{key: value}) })
	switch {
	case outcome.ByHand:
		return "It applies once the owner has restarted the gateway.", err
	case outcome.Restart != nil:
		s.restarts.Store(conversation, outcome.Restart)
		return "It applies when this turn has ended: the gateway then restarts by itself, and loses nothing.", err
	}
	return "It applies from the next turn on.", err
}

// prepareDoctor is no read, since the checks start the MCP servers and call the model.
func (s *Service) prepareDoctor(ctx context.Context, _ tool.Env, _ struct{}) (tool.Action, error) {
	l := lang.From(ctx)
	return tool.Action{
		Summary: l.T("Checking my set-up"), Heading: l.T("Check my set-up?"),
		Proposal: l.T("I will try the model, the chat apps, the database, the MCP servers, mail and the sandbox, and change nothing."),
		Run: func(ctx context.Context) (string, error) {
			var report strings.Builder
			err := s.doctor(ctx, &report)
			return report.String(), err
		},
	}, nil
}
