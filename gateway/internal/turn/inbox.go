package turn

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/intake"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/network/backoff"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// albumQuiet is how long to wait for more of an album or a long text, which may come as
// separate messages with nothing to mark the last.
const albumQuiet = 1500 * time.Millisecond

// maxHooked is how many messages of a batch, the latest, go through the Read hooks.
// A search of memory for each of a flood would hold the database against everyone else.
const maxHooked = 10

// isReady reports whether an item can enter the transcript as it is.
func isReady(item store.Item) bool { return item.Fetch == nil }

// takeFirst opens a turn with the oldest item in the inbox, and the rest of its
// album. It takes nothing if they are not ready.
func (s *session) takeFirst(tx *store.Tx, c *store.Conversation) error {
	waiting, err := tx.Inbox(c.ID)
	if err != nil {
		return err
	}
	if len(waiting) == 0 {
		return tx.EndTurn(c)
	}
	n := 1
	for n < len(waiting) && waiting[0].Album != "" && waiting[n].Album == waiting[0].Album {
		n++
	}
	if len(readyPrefix(waiting)) < n {
		return nil
	}
	entries, err := s.takeToRead(tx, c, waiting[:n])
	if err != nil {
		return err
	}
	if err := tx.Append(c, entries...); err != nil || entries[len(entries)-1].Ending == "" {
		return err
	}
	// It was only something to know.
	return errors.Join(s.spoke(tx, c, entries[len(entries)-1]), tx.EndTurn(c))
}

func readyPrefix(items []store.Item) []store.Item {
	if i := slices.IndexFunc(items, func(item store.Item) bool { return !isReady(item) }); i >= 0 {
		return items[:i]
	}
	return items
}

// joiners picks the waiting items that enter the turn under way.
func joiners(waiting []store.Item) []store.Item {
	end := 0
	for i, item := range waiting {
		if item.Pace == store.Presses || i == end && (item.Pace == store.Joins || item.Source == store.FromSchedule) {
			end = i + 1
		}
	}
	return slices.DeleteFunc(slices.Clone(waiting[:end]), func(item store.Item) bool { return item.Pace == store.Alone })
}

func fromPeople(items []store.Item) []store.Item {
	return slices.DeleteFunc(slices.Clone(items), func(item store.Item) bool { return item.Source != store.FromPerson })
}

// take removes items from the inbox and returns their entries. The conversation
// is answered where the last message came from.
func take(tx *store.Tx, c *store.Conversation, items []store.Item) ([]harness.Entry, error) {
	var entries []harness.Entry
	for _, item := range items {
		if err := tx.Remove(item); err != nil {
			return nil, err
		}
		if entries = append(entries, item.Entries...); item.Source == store.FromPerson {
			c.Target = item.Target
		}
	}
	for i, e := range entries { // A person may quote or paste a link that is not for the model.
		entries[i].Text, entries[i].Preface = redact.LinkCodes(e.Text), redact.LinkCodes(e.Preface)
	}
	return entries, nil
}

// takeToRead is take for messages that the model is about to read.
func (s *session) takeToRead(tx *store.Tx, c *store.Conversation, items []store.Item) ([]harness.Entry, error) {
	said := fromPeople(items)
	for _, item := range said[max(0, len(said)-maxHooked):] {
		if len(item.Entries) == 1 && item.Entries[0].Kind == harness.UserEntry {
			for _, read := range s.hooks.Read {
				if err := read(tx, c, s.actor, &item); err != nil {
					return nil, err
				}
			}
		}
	}
	for _, item := range said {
		for _, attached := range s.hooks.Attached {
			if err := attached(tx, c, s.actor, item.Documents); err != nil {
				return nil, err
			}
		}
	}
	s.suggestSkills(c, items[max(0, len(items)-maxHooked):])
	return take(tx, c, items)
}

func (s *session) suggestSkills(c *store.Conversation, items []store.Item) {
	var messages []*harness.Entry
	for _, item := range items {
		if len(item.Entries) == 1 {
			messages = append(messages, &item.Entries[0])
		}
	}
	if len(messages) > 0 {
		s.agents.SuggestSkills(c, s.actor, s.place, messages)
	}
}

// completeInbox fetches what the waiting items lack, and returns them once all are ready.
func (s *session) completeInbox(ctx context.Context) ([]store.Item, error) {
	for {
		waiting, err := s.db.Read(ctx).Inbox(s.job.Conversation)
		ready := len(readyPrefix(waiting))
		if err != nil || ready == len(waiting) {
			return waiting, err
		}
		item := waiting[ready]
		if err := s.complete(ctx, item); err != nil {
			return nil, err
		}
		if item.Album != "" && item.Part != store.LastPart && ready == len(waiting)-1 {
			quiet := s.db.Read(ctx).Now().Sub(time.UnixMilli(item.CreatedAt))
			if err := backoff.Sleep(ctx, min(albumQuiet, albumQuiet-quiet)); err != nil {
				return nil, err
			}
		}
	}
}

func (s *session) complete(ctx context.Context, item store.Item) (err error) {
	var known []harness.Entry
	if item.Fetch.Thread {
		if known, err = s.Entries(ctx); err != nil {
			return err
		}
	}
	waited := s.db.Now().Sub(time.UnixMilli(item.CreatedAt))
	from := intake.Sender{
		Dir: s.place.Attachments, Quota: s.agents.QuotaOf(s.actor, s.place), Work: s.place.Work, Environ: settings.Listed(os.Environ()),
		Transcriber: s.agents.AudioOf(s.actor, s.conversation.Persona).Transcriber, Spent: s.Spent,
	}
	item, notices, err := s.intake.Complete(ctx, item, from, known, waited > maxFetchWait)
	if err != nil {
		return s.waitToFetch(ctx, waited, err)
	}
	for _, fetch := range s.hooks.Fetch {
		fetch(ctx, &item, s.Spent)
	}
	return s.commit(ctx, func(tx *store.Tx, c *store.Conversation) error {
		c.Attempts = 1
		// Its sender may have edited or deleted it meanwhile.
		waiting, err := tx.Inbox(c.ID)
		if !slices.ContainsFunc(waiting, func(now store.Item) bool { return now.ID == item.ID && now.Revision == item.Revision }) {
			return err
		}
		for _, notice := range notices {
			if err := s.outbox.Tell(tx, c, item.Target, notice); err != nil {
				return err
			}
		}
		if len(item.Entries) == 0 {
			return tx.Remove(item)
		}
		return tx.Replace(item)
	})
}

// open gives the turn its first message, if begin found that not ready. It
// reports false if the turn has ended, there being nothing to answer.
func (s *session) open(ctx context.Context) (bool, error) {
	for c := s.conversation; !c.Begun(); {
		if _, err := s.completeInbox(ctx); err != nil {
			return false, err
		}
		err := s.commit(ctx, func(tx *store.Tx, locked *store.Conversation) error {
			c = locked
			return s.takeFirst(tx, c)
		})
		if err != nil || c.Epoch != s.job.Epoch {
			return false, err
		}
	}
	return true, nil
}
