package turn

import (
	"context"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
)

// Hooks are the points in a turn at which features take part. Those that get a
// conversation get it locked, and the turn saves it.
type Hooks struct {
	// Fetch may add to a waiting message, outside any transaction.
	Fetch []func(ctx context.Context, item *store.Item, spent func(model.Spend))
	// Read may add to a person's message just before the model first reads it.
	Read []func(tx *store.Tx, c *store.Conversation, actor store.Person, item *store.Item) error
	// Echoes is [harness.Agent.Echoes], for the lines that Read adds.
	Echoes []func(line string) bool
	// Attached gets the documents, if any, of each such message, after Read.
	Attached []func(tx *store.Tx, c *store.Conversation, actor store.Person, documents []store.Document) error
	// Answering may add files to a turn's answer before it is stored, outside any transaction. It may return
	// a notice in Markdown, which follows the answer.
	Answering []func(context.Context, Answer) (notice string)
	// Spoke follows the words of the agent, or of a job, that a chat is sent.
	Spoke []func(tx *store.Tx, c *store.Conversation, text string) error
	// Edited follows the stored result, at seq, of a call that has a [harness.Edit].
	Edited []func(tx *store.Tx, c *store.Conversation, seq int64, edit harness.Edit) error
	// Summarised follows a summary of the history, and Ended the end of a turn.
	Summarised, Ended ConversationHooks
	// Answered follows the model's stored answer, while its turn is still the current one.
	Answered ConversationHooks
	// Restored runs at the first start after a backup has been restored.
	Restored []func(*store.Tx) error
}

// Answer is the model's last message of a turn in a chat.
type Answer struct {
	*harness.Entry
	Actor   store.Person
	Persona string
	// Before returns the conversation up to it.
	Before func(context.Context) ([]harness.Entry, error)
	Spent  func(model.Spend)
}

// prepareAnswer runs the Answering hooks, if entries hold an answer.
func (s *session) prepareAnswer(ctx context.Context, entries []harness.Entry) (notices []string) {
	last := &entries[len(entries)-1]
	if last.Kind != harness.AssistantEntry || last.Ending == "" || s.conversation.Background {
		return nil
	}
	for _, answering := range s.hooks.Answering {
		if notice := answering(ctx, Answer{last, s.actor, s.conversation.Persona, s.Entries, s.Spent}); notice != "" {
			notices = append(notices, notice)
		}
	}
	return notices
}

// ConversationHooks run in order, until one fails.
type ConversationHooks []func(*store.Tx, *store.Conversation) error

func (hooks ConversationHooks) run(tx *store.Tx, c *store.Conversation) error {
	for _, hook := range hooks {
		if err := hook(tx, c); err != nil {
			return err
		}
	}
	return nil
}

// Budget keeps the accounts of model calls.
type Budget interface {
	// Reserve admits a call that may cost up to most, or returns the budget that is used up.
	Reserve(ctx context.Context, person string, most model.Spend) (release func(), _ *store.Hold, _ error)
	// Holds reports whether a person's next turn would meet a budget that is used up.
	Holds(tx *store.Tx, p store.Person, persona string) (bool, error)
	Charge(tx *store.Tx, c *store.Conversation, spend model.Spend) error
}
