package session

import (
	"slices"

	"github.com/ohmo-dev/ohmo/cmd/internal/items"
	"github.com/ohmo-dev/ohmo/cmd/internal/talk"
	"github.com/ohmo-dev/ohmo/internal/slash"
)

// Partner is a session as the terminal UI sees it.
type Partner struct {
	*Session
	events chan talk.Event
}

// Talk starts a session for the terminal UI.
func Talk(rig *Rig, o Options) Partner {
	view := items.New()
	p := Partner{Start(rig, view, o), make(chan talk.Event)}
	p.workers.Go(func() { view.Pump(p.events, p.Done()) })
	return p
}

// Events implements [talk.Partner].
func (p Partner) Events() <-chan talk.Event { return p.events }

// Commands implements [talk.Partner].
func (s *Session) Commands() (all []talk.Command) {
	for _, c := range slash.InTerminal() {
		all = append(all, talk.Command{Name: c.Name, Usage: c.Usage, Description: c.Description})
	}
	s.locked(func() {
		for _, c := range s.commands {
			if !slices.ContainsFunc(all, func(other talk.Command) bool { return other.Name == c.Name }) {
				all = append(all, talk.Command{Name: c.Name, Usage: c.Hint, Description: c.Description})
			}
		}
	})
	return all
}
