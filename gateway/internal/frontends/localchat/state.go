package localchat

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/ledger"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/commands/common"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// Activity is how the owner's conversation in the local chat stands. Its JSON form is part of the API.
type Activity struct {
	State store.State `json:"state"`
	// Busy means that more is about to come: a turn or a task is running, or a message is on its way.
	Busy bool `json:"busy"`
}

func (a API) conversation(tx *store.Tx) (*store.Person, *store.Conversation, error) {
	owner, err := tx.Owner()
	if owner == nil {
		return nil, nil, err
	}
	c, err := tx.PeekConversation(store.Route(owner.ID, people.Local, false, a.Router.Config.SessionRouting == "person"))
	return owner, c, err
}

// activity reads the sources of messages before the messages, so that it misses none.
func (a API) activity(tx *store.Tx) (s Activity, err error) {
	s.State = store.Idle
	owner, c, err := a.conversation(tx)
	if c != nil {
		var tasks []store.Task
		if tasks, err = tx.RunningTasks(owner.ID); err == nil {
			_, c, err = a.conversation(tx) // A task that has just ended has woken it.
		}
		if err != nil {
			return s, err
		}
		s.State, s.Busy = c.State, c.State == store.Running || slices.ContainsFunc(tasks, func(t store.Task) bool { return t.Root == c.ID && t.Source == store.FromTask })
	}
	if err != nil {
		return s, err
	}
	message, err := tx.NextDelivery(store.SendQueueOf(people.Local))
	s.Busy = s.Busy || message != nil
	return s, err
}

// Setting is what a status line shows of that conversation. Its JSON form is part of the API.
type Setting struct {
	Model string `json:"model"`
	// NoModel says what to do if there is no model.
	NoModel  string    `json:"no_model,omitempty"`
	Mode     string    `json:"mode"`
	Dir      string    `json:"dir"`
	Cost     string    `json:"cost"`
	Tokens   int       `json:"tokens"`
	Window   int       `json:"window"`
	Commands []Command `json:"commands"`
	// Ending is how the last turn ended, unless one is under way.
	Ending harness.Ending `json:"ending,omitempty"`
}

// Command is a slash command, without its slash.
type Command struct {
	Name        string `json:"name"`
	Usage       string `json:"usage"`
	Description string `json:"description"`
}

// setting works before there is an owner or a conversation, too.
func (a API) setting(tx *store.Tx) (s Setting, err error) {
	owner, c, err := a.conversation(tx)
	if err != nil {
		return s, err
	}
	actor, c := *cmp.Or(owner, &store.Person{Owner: true}), cmp.Or(c, &store.Conversation{})
	l := a.Router.People.Language(actor)
	for _, command := range a.Router.Commands.List(l) {
		s.Commands = append(s.Commands, Command{command.Name, command.Usage, command.Description})
	}
	endpoint, unusable := a.Router.Agents.Endpoint(actor)
	if s.Model, s.Window = endpoint.Model, endpoint.Window; unusable != nil {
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
func (a API) addedCommands(c *store.Conversation, actor store.Person, place agents.Place) (added []Command) {
	toolset, err := a.Router.Agents.Toolset(c, actor, place)
	if err != nil {
		return nil // the next turn reports broken settings
	}
	builtIn := append(a.Router.Commands.List(lang.English), slash.Describe(common.TerminalCommands())...)
	for _, command := range toolset.Commands {
		if _, hidden := slash.Find(builtIn, command.Name); !hidden {
			added = append(added, Command{command.Name, command.Hint, clip.Line(command.Description, 100)})
		}
	}
	return added
}

// Choices is what /model and /resume can be given there. Its JSON form is part of the API.
type Choices struct {
	Models   []string  `json:"models"`
	Sessions []Session `json:"sessions"`
}

// Session is an earlier conversation. Its time is in the owner's zone.
type Session struct {
	Number int64     `json:"number"`
	Title  string    `json:"title"`
	Ended  time.Time `json:"ended"`
}

// choices has the latest session first.
func (a API) choices(tx *store.Tx) (Choices, error) {
	choices := Choices{Models: []string{}, Sessions: []Session{}}
	owner, c, err := a.conversation(tx)
	if err != nil {
		return choices, err
	}
	actor := *cmp.Or(owner, &store.Person{Owner: true})
	endpoint, unusable := a.Router.Agents.Endpoint(actor)
	if setup, err := a.Router.Agents.Setup(); err == nil && unusable == nil {
		choices.Models = append(choices.Models, common.ModelNames(setup.Settings, endpoint)...)
	}
	sessions, err := tx.Sessions(cmp.Or(c, &store.Conversation{}))
	for _, s := range sessions {
		choices.Sessions = append(choices.Sessions, Session{s.Number, s.Title, time.UnixMilli(s.EndedAt).In(a.Router.People.Location(actor))})
	}
	return choices, err
}

// Resume gives the owner's unfinished turn to this process.
func (a API) Resume(tx *store.Tx) error {
	_, c, err := a.conversation(tx)
	if c == nil {
		return err
	}
	if c, err = tx.Conversation(c.ID); err != nil {
		return err
	}
	return errors.Join(a.Router.Turns.Restart(tx, c), tx.Save(c))
}
