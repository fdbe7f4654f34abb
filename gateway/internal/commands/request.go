// Package commands runs the slash commands of a chat, within the transaction of the message
// that holds one. It has the gateway's side of the commands in package common, and those
// about accounts and approvals. A feature's commands are in that feature's package.
package commands

import (
	"errors"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/outbox"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// Incoming is what the router, which enforces the limits, does for a message.
type Incoming interface {
	// Target is where the message's answers go, and Reply sends one.
	Target() store.Target
	Reply(text string) error
	// InConversation locks the message's conversation for change, and saves it.
	InConversation(change func(*store.Conversation) error) error
	// Converse gives the message to that conversation as a plain one, and ConverseAs does so with another text.
	Converse(*store.Conversation) error
	ConverseAs(c *store.Conversation, text string) error
	// Item makes the message an item for the inbox, which QueueTurn queues as a turn of its own.
	Item(pace store.Pace, more ...harness.Entry) store.Item
	QueueTurn(store.Item) error
}

// Request is one message of an admitted sender. It holds no service: a handler
// gets those from the feature or the group of commands that it belongs to.
type Request struct {
	slash.Input
	Incoming
	Tx      *store.Tx
	Message channels.Message
	Sender  store.Person
	// Conversation is set for a handler that is wrapped in [InConversation].
	Conversation *store.Conversation
	set          *Set
}

// Handler is a command of chat. A [slash.Refusal] or [people.Refusal] from it becomes the reply,
// and any other error undoes the transaction.
type Handler = slash.Handler[*Request]

// InConversation runs a handler with the sender's conversation locked, and saves that afterwards.
func InConversation(run slash.Func[*Request]) slash.Func[*Request] {
	return func(r *Request) (answer string, err error) {
		err = r.InConversation(func(c *store.Conversation) (err error) {
			r.Conversation = c
			answer, err = refusalAsAnswer(run(r))
			return err
		})
		return answer, err
	}
}

func refusalAsAnswer(answer string, err error) (string, error) {
	if refusal, ok := errors.AsType[slash.Refusal](err); ok {
		return string(refusal), nil
	}
	if refusal, ok := errors.AsType[people.Refusal](err); ok {
		return md.Lines(string(refusal)), nil
	}
	return answer, err
}

// Queue adds a turn that is one tool call of the user's own, or a compaction.
func (r *Request) Queue(entry harness.Entry) error {
	item := r.Item(store.Alone, entry)
	if entry.Kind == harness.CompactEntry {
		item.Entries = item.Entries[1:] // The command's text is not part of what is summarised.
	}
	return r.QueueTurn(item)
}

// SeesEveryone reports whether other people's grants and costs may be shown in this chat.
func (r *Request) SeesEveryone() bool { return r.Sender.Owner && !r.Message.Group }

// SendFile answers with a file.
func (r *Request) SendFile(through *outbox.Outbox, name string, data []byte) error {
	_, err := through.Post(r.Tx, store.OutboxMessage{Target: r.Target(), File: &channels.File{Name: name, Data: data}})
	return err
}
