package turn

import (
	"context"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness/model"
)

// Hooks are the points in a turn at which features take part. Those that get a
// conversation get it locked, and the turn saves it.
type Hooks struct {
	// Fetch may add to a waiting message, outside any transaction.
	Fetch []func(ctx context.Context, item *store.Item, spent func(model.Spend))
	// Read may add to a person's message just before the model first reads it.
	Read []func(tx *store.Tx, c *store.Conversation, actor store.Person, item *store.Item) error
	// Summarised follows a summary of the history, and Ended the end of a turn.
	Summarised, Ended ConversationHooks
	// Restored runs at the first start after a backup has been restored.
	Restored []func(*store.Tx) error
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
	Holds(*store.Tx, store.Person) (bool, error)
	Charge(tx *store.Tx, c *store.Conversation, spend model.Spend) error
}
