// Package commands carries out the slash commands of a chat, within the
// transaction of the message that holds one.
package commands

import (
	"log/slog"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/approval"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/autopilot"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/ledger"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/memory"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/schedule"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/tasks"
	"github.com/ohmo-dev/ohmo/gateway/internal/outbox"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/gateway/internal/turn"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// Set is the parts of the gateway that commands work with.
type Set struct {
	DB        *store.DB
	Workspace config.Workspace
	Config    *config.Config
	People    people.Directory
	Agents    *agents.Factory
	Turns     *turn.Runner
	Approvals *approval.Service
	Outbox    *outbox.Outbox
	Log       *slog.Logger
	Ledger    *ledger.Ledger
	Tasks     *tasks.Service
	Scheduler *schedule.Scheduler
	Autopilot *autopilot.Service
	Memory    *memory.Service
	// Restart is as in the gateway's options.
	Restart func() (begin func(), err error)
}

// Incoming is what the router, which keeps the limits, does for a message.
type Incoming interface {
	// Target is where its answers go, and Reply sends one.
	Target() store.Target
	Reply(text string) error
	// InConversation locks its conversation for change, and saves it.
	InConversation(change func(*store.Conversation) error) error
	// Converse hands it to that conversation as a plain message.
	Converse(*store.Conversation) error
	// Item makes it an item for the inbox, which QueueTurn queues as a turn of its own.
	Item(pace store.Pace, more ...harness.Entry) store.Item
	QueueTurn(store.Item) error
}

// Request is one message of an admitted sender.
type Request struct {
	*Set
	Incoming
	lang.Lang
	tx      *store.Tx
	message channels.Message
	sender  store.Person
}

// Request returns the order for a message.
func (s *Set) Request(v Incoming, tx *store.Tx, m channels.Message, sender store.Person) *Request {
	return &Request{s, v, s.People.Language(sender), tx, m, sender}
}
