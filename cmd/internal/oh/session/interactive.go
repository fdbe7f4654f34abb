package session

import (
	"slices"

	"github.com/ohmo-dev/ohmo/cmd/internal/oh/uievents"
	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
)

// Interactive is a session as the terminal UI sees it.
type Interactive struct {
	*Session
	events chan backend.Event
}

// StartInteractive starts a session for the terminal UI.
func StartInteractive(rt *Runtime, o Options) Interactive {
	view := uievents.New()
	p := Interactive{Start(rt, view, o), make(chan backend.Event)}
	p.workers.Go(func() { view.Pump(p.events, p.Done()) })
	return p
}

// Events implements [backend.Conversation].
func (p Interactive) Events() <-chan backend.Event { return p.events }

// Commands implements [backend.Conversation].
func (s *Session) Commands() (all []backend.Command) {
	for _, c := range Commands() {
		all = append(all, backend.Command{Name: c.Name, Usage: c.Usage, Description: c.Description})
	}
	s.locked(func() {
		for _, c := range s.commands {
			if !slices.ContainsFunc(all, func(other backend.Command) bool { return other.Name == c.Name }) {
				all = append(all, backend.Command{Name: c.Name, Usage: c.Hint, Description: c.Description})
			}
		}
	})
	return all
}
