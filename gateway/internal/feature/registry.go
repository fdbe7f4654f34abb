// Package feature is how a feature joins the gateway. Each has a constructor, which takes
// what it needs, and a Register method, which adds what it offers to a [Registry].
// Nothing on a message's path imports a feature.
package feature

import (
	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/commands"
	"github.com/ohmo-dev/ohmo/gateway/internal/jobs"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/gateway/internal/turn"
)

// Registry holds what the features offer. It is filled before the gateway starts, and only read afterwards.
type Registry struct {
	// AddTools gives every agent a feature's tools.
	AddTools func(agents.ToolSource)
	// Learned gives private conversations the skills that their person has taught.
	Learned agents.SkillSource
	Jobs    *jobs.Workers
	Turn    turn.Hooks
	// Commands add slash commands to chat.
	Commands []commands.Group
	// Buttons serve clicks, by what comes before the first colon in a button's data.
	Buttons map[string]Button
	// Started runs at start-up, before any job or message.
	Started []func(*store.Tx) error
	// Stopped runs at shutdown, after the last job.
	Stopped []func()
	// Claims may take a message that is no command for themselves, so that the agent does not get it.
	Claims []func(*commands.Request) (claimed bool, err error)
	// Addressed runs before a message or a command acts on its locked conversation.
	Addressed []func(*store.Tx, *store.Conversation, channels.Message) error
	// Heard follows each message of an admitted person in a group, for the bot or not, and each edit of one.
	Heard []func(*store.Tx, Heard) error
	// Reacted follows an admitted person's reaction to a message of the bot's, which is nil if it is not on record.
	Reacted []func(tx *store.Tx, by store.Person, r channels.Reaction, to *store.Delivery) error
	// Deleted follows the removal of a message from a chat.
	Deleted []func(tx *store.Tx, in channels.Address, id string) error
	// Pruned runs every hour, to remove what has been kept for long enough.
	Pruned []func(*store.Tx) error
	// Linked runs when p has taken over the account of former. It may return a note for p, in Markdown.
	Linked []func(tx *store.Tx, p, former store.Person) (note string, err error)
}

// Heard is a message in a group.
type Heard struct {
	channels.Message
	Sender store.Person
	// Holder is that of the conversations in its place.
	Holder string
	// Conversation is the one that took it, or 0 if it was not for the bot.
	Conversation int64
}

// Button serves a click, with the rest of its data, and returns words for whoever clicked.
type Button func(tx *store.Tx, by store.Person, data string) (toast string, err error)

// NewRegistry returns a Registry with which no feature has registered yet.
func NewRegistry(addTools func(agents.ToolSource), workers *jobs.Workers) *Registry {
	return &Registry{AddTools: addTools, Jobs: workers, Buttons: map[string]Button{}}
}
