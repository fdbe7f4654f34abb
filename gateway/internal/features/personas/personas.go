// Package personas has /persona, which chooses who answers in a chat. The choice is part of a
// conversation's route and of its holder, and that is what keeps personas' histories and memories apart.
package personas

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/commands"
	"github.com/ohmo-dev/ohmo/gateway/internal/feature"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// Service offers /persona.
type Service struct{ workspace config.Workspace }

// New returns a Service.
func New(w config.Workspace) Service { return Service{w} }

// Register adds /persona.
func (s Service) Register(r *feature.Registry) {
	r.Commands = append(r.Commands, func(l lang.Lang) []commands.Handler {
		return []commands.Handler{slash.Handle(s.serve, slash.Command{
			Name: "persona", Usage: "[NAME|default|new NAME]", Description: l.T("Choose the persona that answers in this chat"), Who: slash.Owner,
		})}
	})
}

func (s Service) serve(r *commands.Request) (string, error) {
	// A message that stands in the chat itself has its own id for a thread, where the app makes one for the answer.
	place := r.Tx.WithoutReplyThread(r.Message.In, r.Message.Group)
	if place.Thread == r.Message.ID {
		place.Thread = ""
	}
	if r.Args == "" {
		current, err := r.Tx.PersonaAt(place)
		return s.describe(r, current), err
	}
	if r.Verb == "new" && r.Rest == "" {
		return "", r.Misuse()
	}
	// Switching would put a turn under way out of the reach of /stop.
	busy, err := r.Tx.BusyIn(place)
	if err != nil || slices.ContainsFunc(busy, func(c *store.Conversation) bool { return place.Thread == "" || c.Target.To.Thread == place.Thread }) {
		return r.T("I am still working here. Wait for that to end, or send /stop first."), err
	}
	typed := r.Args
	if r.Verb == "new" {
		if err := s.workspace.AddPersona(r.Rest); err != nil {
			return "", r.Refuse(err)
		}
		typed = r.Rest
	}
	name, found := s.workspace.FindPersona(typed)
	if !found {
		return r.T("There is no persona %s. `/persona new NAME` makes one.", md.Code(typed)), nil
	}
	answer := r.T("%s answers here from now on, with its own history and memory.", md.Code(cmp.Or(name, config.DefaultPersona)))
	if name != "" {
		if _, err := s.workspace.PersonaSettings(name); err != nil {
			return "", r.Refuse(err)
		}
	}
	if r.Verb == "new" && !r.Message.Group {
		answer += " " + r.T("Tell it who it is, or edit its files in %s.", md.Code(s.workspace.OfPersona(name).Dir))
	}
	return answer, r.Tx.BindPersona(place, name)
}

// describe names the other personas only in private.
func (s Service) describe(r *commands.Request, current string) string {
	lines := []string{r.T("The persona here is %s.", md.Code(cmp.Or(current, config.DefaultPersona)))}
	var others []string
	for _, name := range append([]string{""}, s.workspace.PersonaNames()...) {
		if name != current && !r.Message.Group {
			others = append(others, md.Code(cmp.Or(name, config.DefaultPersona)))
		}
	}
	if len(others) > 0 {
		lines = append(lines, r.T("Others: %s", strings.Join(others, ", ")))
	}
	return strings.Join(append(lines, r.T("`/persona NAME` chooses one for this chat, and `/persona new NAME` makes one.")), "\n\n")
}
