package session

import (
	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
)

// showBusy wakes those who wait, and updates the status line. Call it whenever work starts or ends. mu is held.
func (s *Session) showBusy() {
	s.changed.Broadcast()
	if busy := len(s.input) > 0 || s.main.running; busy != s.status.Busy {
		s.status.Busy = busy
		s.view.Event(backend.Event{Status: new(s.status)})
	}
}

// refresh brings the status line and the list of commands up to date.
func (s *Session) refresh() {
	if s.runtime.Unattended {
		return
	}
	t := s.current()
	agent, toolset, err := t.agent()
	loaded, loadErr := s.runtime.Settings()
	if err != nil || loadErr != nil {
		return // The next turn or command reports it.
	}
	tokens, info := agent.Measure(s.ctx, t.history()).Total(), agent.Model.Info()
	s.locked(func() {
		s.commands = toolset.Commands
		s.status = backend.Status{
			Busy: s.status.Busy, Model: info.Name, Mode: string(agent.Policy.Mode), Dir: agent.Dir, Cost: cost(s.saved.Spent),
			Tokens: tokens, Window: info.Window, Theme: loaded.Terminal().Theme, Vim: loaded.Terminal().Vim,
		}
		s.view.Event(backend.Event{Status: new(s.status)})
	})
}
