package localchat

import (
	"cmp"
	"errors"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/ledger"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/chatapi"
	"github.com/ohmo-dev/ohmo/internal/commands/common"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// conversation returns nil for whichever does not exist yet.
func (c *Channel) conversation(tx *store.Tx) (*store.Person, *store.Conversation, error) {
	owner, err := tx.Owner()
	if owner == nil {
		return nil, nil, err
	}
	route, err := tx.RouteOf(*owner, people.Local, false, c.ByPerson)
	if err != nil {
		return nil, nil, err
	}
	conversation, err := tx.PeekConversation(route)
	return owner, conversation, err
}

// activity reads the sources of messages before the messages, so that it misses none.
func (a API) activity(tx *store.Tx) (s chatapi.Activity, err error) {
	s.State = string(store.Idle)
	owner, c, err := a.Channel.conversation(tx)
	if c != nil {
		var tasks []store.Task
		if tasks, err = tx.RunningTasks(owner.ID); err == nil {
			_, c, err = a.Channel.conversation(tx) // A task that has just ended has woken it.
		}
		if err != nil {
			return s, err
		}
		for _, t := range tasks {
			if t.Root == c.ID && t.Source == store.FromTask {
				s.Tasks = append(s.Tasks, clip.Line(a.Router.Outbox.Secrets.Remove(t.Description), 100))
			}
		}
		s.State, s.Busy = string(c.State), c.State == store.Running || len(s.Tasks) > 0
	}
	if err != nil {
		return s, err
	}
	message, err := tx.NextDelivery(store.SendQueueOf(people.Local))
	s.Busy = s.Busy || message != nil
	return s, err
}

// status works before there is an owner or a conversation, too.
func (a API) status(tx *store.Tx) (s chatapi.Status, err error) {
	owner, c, err := a.Channel.conversation(tx)
	if err != nil {
		return s, err
	}
	actor, c := *cmp.Or(owner, &store.Person{Owner: true}), cmp.Or(c, &store.Conversation{})
	l := a.Router.People.Language(actor)
	for _, command := range a.Router.Commands.List(l) {
		s.Commands = append(s.Commands, chatapi.Command{Name: command.Name, Usage: command.Usage, Description: command.Description})
	}
	endpoint, unusable := a.Router.Agents.Endpoint(actor, c.Persona)
	if s.Model, s.Window = endpoint.Model, a.Router.Agents.Window(endpoint); unusable != nil {
		s.NoModel = l.Explain(unusable)
	}
	if setup, err := a.Router.Agents.Setup(); err == nil {
		s.Mode = string(setup.ModeOf(c, actor))
	}
	place, placeErr := a.Router.Agents.PlaceOf(tx, c, actor)
	if placeErr == nil {
		s.Commands = append(s.Commands, a.addedCommands(c, actor, place)...)
	}
	spent, spendErr := ledger.SessionSpend(tx, c)
	latest, err := tx.Entries(c.ID, max(c.ContextSeq, c.NextSeq-20))
	for _, e := range latest {
		s.Tokens, s.Ending = cmp.Or(e.Usage.Input, s.Tokens), e.Ending
	}
	s.Dir, s.Cost = place.Work, ledger.Cost(l, spent)
	return s, errors.Join(placeErr, spendErr, err)
}

// addedCommands are those of skills, plugins and MCP servers that no built-in one hides.
func (a API) addedCommands(c *store.Conversation, actor store.Person, place agents.Place) (added []chatapi.Command) {
	toolset, err := a.Router.Agents.Toolset(c, actor, place)
	if err != nil {
		return nil // the next turn reports broken settings
	}
	builtIn := append(a.Router.Commands.List(lang.English), slash.Describe(common.TerminalCommands())...)
	for _, command := range toolset.Commands {
		if _, hidden := slash.Find(builtIn, command.Name); !hidden {
			added = append(added, chatapi.Command{Name: command.Name, Usage: command.Hint, Description: clip.Line(command.Description, 100)})
		}
	}
	return added
}

// choices has the latest session first.
func (a API) choices(tx *store.Tx) (chatapi.Choices, error) {
	choices := chatapi.Choices{Models: []string{}, Sessions: []chatapi.Session{}}
	owner, c, err := a.Channel.conversation(tx)
	if err != nil {
		return choices, err
	}
	actor, c := *cmp.Or(owner, &store.Person{Owner: true}), cmp.Or(c, &store.Conversation{})
	endpoint, unusable := a.Router.Agents.Endpoint(actor, c.Persona)
	if setup, err := a.Router.Agents.Setup(); err == nil && unusable == nil {
		choices.Models = append(choices.Models, common.ModelNames(setup.Settings, endpoint)...)
	}
	sessions, err := tx.SessionsToResume(c)
	for _, s := range sessions {
		choices.Sessions = append(choices.Sessions, chatapi.Session{Number: s.Number, Title: s.Title, Ended: time.UnixMilli(s.EndedAt).In(a.Router.People.Location(actor))})
	}
	return choices, err
}

// Resume gives the owner's unfinished turn to this process.
func (a API) Resume(tx *store.Tx) error {
	_, c, err := a.Channel.conversation(tx)
	if c == nil {
		return err
	}
	if c, err = tx.Conversation(c.ID); err != nil {
		return err
	}
	return errors.Join(a.Router.Turns.Restart(tx, c), tx.Save(c))
}
