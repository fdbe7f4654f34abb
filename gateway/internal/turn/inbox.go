package turn

import (
	"slices"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
)

// takeFirst opens a turn with the oldest item in the inbox.
func takeFirst(tx *store.Tx, c *store.Conversation) error {
	waiting, err := tx.Inbox(c.ID)
	if err != nil {
		return err
	}
	if len(waiting) == 0 {
		return tx.EndTurn(c)
	}
	entries, err := take(tx, c, waiting[:1])
	if err != nil {
		return err
	}
	return tx.Append(c, entries...)
}

// joiners picks the waiting items that enter the turn under way.
func joiners(waiting []store.Item) []store.Item {
	end := 0
	for i, item := range waiting {
		if item.Pace == store.Presses || item.Pace == store.Joins && i == end {
			end = i + 1
		}
	}
	return slices.DeleteFunc(slices.Clone(waiting[:end]), func(item store.Item) bool { return item.Pace == store.Alone })
}

// take removes items from the inbox and returns their entries. The conversation
// is answered where the last of them came from.
func take(tx *store.Tx, c *store.Conversation, items []store.Item) ([]harness.Entry, error) {
	var entries []harness.Entry
	for _, item := range items {
		if err := tx.Remove(item); err != nil {
			return nil, err
		}
		entries, c.Target = append(entries, item.Entries...), item.Target
	}
	return entries, nil
}
