package commands

import (
	"errors"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/gateway/internal/turn"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
)

// place implements [common.Place]. A change of mode restarts a running turn, so that it holds from the next call on.
type place struct {
	agentScope
	turns     *turn.Runner
	workspace config.Workspace
}

func (p place) Dir() string { return p.folders.Work }

func (p place) Resolve(path string) (string, error) {
	dir, err := p.agents.Folder(p.Conversation, p.Sender, p.folders, path)
	return dir, p.Refuse(err)
}

func (p place) SetDir(dir string) error {
	if p.Conversation.State != store.Idle {
		return p.Busy()
	}
	p.Conversation.Dir = dir
	return nil
}

func (p place) Mode() (permission.Mode, error) {
	setup, err := p.agents.Setup()
	if err != nil {
		return "", p.Refuse(err)
	}
	return setup.ModeOf(p.Conversation, p.Sender), nil
}

func (p place) SetMode(mode permission.Mode) (string, error) {
	if err := p.workspace.Set(map[string]string{"permission_mode": string(mode)}); err != nil {
		return "", p.Refuse(err)
	}
	p.Conversation.Plan = nil
	return "", p.turns.Restart(p.Tx, p.Conversation)
}

// SetPlan also puts running subagents in plan mode, where they stay until they end.
func (p place) SetPlan(on bool) error {
	c := p.Conversation
	c.Plan = &on
	if err := p.turns.Restart(p.Tx, c); err != nil || !on {
		return err
	}
	running, err := p.Tx.RunningTasks(c.Actor)
	for _, t := range running {
		if t.Root != c.ID || t.Source != store.FromTask || t.Kind != work.AgentWork {
			continue
		}
		child, err := p.Tx.Conversation(t.Conversation)
		if err != nil {
			return err
		}
		child.Plan = c.Plan
		if err := errors.Join(p.turns.Restart(p.Tx, child), p.Tx.Save(child)); err != nil {
			return err
		}
	}
	return err
}
