package slack

import (
	"context"
	"slices"

	"github.com/slack-go/slack"
)

// maxChats bounds a round, which takes a call for each chat.
const maxChats = 300

// list queues the bot's chats, private ones first: a gap may hold someone's first message.
func (r *round) list(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	for _, types := range [][]string{{"im"}, {"mpim", "public_channel", "private_channel"}} {
		params := &slack.GetConversationsForUserParameters{Types: types, Limit: 200, ExcludeArchived: true}
		for range maxPages {
			chats, next, err := r.sdk.GetConversationsForUserContext(ctx, params)
			if err != nil {
				return err
			}
			for _, chat := range chats {
				if r.policy.listensIn(chat.ID) && !chat.IsUserDeleted && len(r.queued) < maxChats {
					r.queue(chat.ID)
				}
			}
			if params.Cursor = next; next == "" || len(r.queued) >= maxChats {
				break
			}
		}
	}
	return nil
}

// missed returns what concerns the bot in a chat and its threads after the floor,
// oldest first.
func (r *round) missed(ctx context.Context, t *task) ([]message, error) {
	// The first page reaches back past the floor, and so shows which older
	// messages have new replies, also in threads that the bot has not been in.
	top := timeline{chat: t.chat}
	recent, err := r.api.read(ctx, top, "", "", func(page []message) bool {
		return slices.ContainsFunc(page, func(m message) bool { return !m.Stamp.after(r.floor) })
	})
	if err != nil {
		return nil, err
	}
	changed := map[timeline]bool{}
	for _, l := range r.timelines {
		if l.chat == t.chat && l.thread != "" {
			changed[l] = true
		}
	}
	for _, m := range recent {
		if m.thread() == "" {
			changed[timeline{t.chat, m.Stamp}] = m.LatestReply.after(r.floor)
		}
	}
	for l, worthReading := range changed {
		if _, done := t.threads[l]; done || !worthReading {
			continue
		}
		replies, err := r.api.read(ctx, l, r.floor, "", nil)
		if err != nil && !refused(err, "thread_not_found") {
			return nil, err
		}
		t.threads[l] = replies
	}
	found := recent
	for _, replies := range t.threads {
		found = append(found, replies...)
	}
	found = slices.DeleteFunc(found, func(m message) bool { return !m.Stamp.after(r.floor) || r.relevanceOf(m, r.bot) == none })
	return inOrder(found), nil
}
