package slack

import (
	"context"
	"net/url"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
)

const (
	pageSize = "200"
	maxPages = 10
)

// read returns a timeline's messages between two stamps, which may be empty, oldest
// first. A thread's root comes whatever the stamps. Slack pages a chat from its
// end and a thread from its start; enough, if set, stops that early.
func (a *api) read(ctx context.Context, l timeline, after, before stamp, enough func(page []message) bool) ([]message, error) {
	method, form := "conversations.history", url.Values{"channel": {l.chat}, "limit": {pageSize}, "include_all_metadata": {"true"}}
	if l.thread != "" {
		method = "conversations.replies"
	}
	for key, value := range map[string]stamp{"ts": l.thread, "oldest": after, "latest": before} {
		if value != "" {
			form.Set(key, string(value))
		}
	}
	var all []message
	for range maxPages {
		var page struct {
			Messages []message `json:"messages"`
			Paging   struct {
				Next string `json:"next_cursor"`
			} `json:"response_metadata"`
		}
		if err := a.call(ctx, method, form, &page); err != nil {
			return nil, err
		}
		for _, m := range page.Messages {
			m.Chat = l.chat
			all = append(all, m)
		}
		if page.Paging.Next == "" || enough != nil && enough(page.Messages) {
			break
		}
		form.Set("cursor", page.Paging.Next)
	}
	return inOrder(all), nil
}

// inOrder sorts one chat's messages, and drops the repeats.
func inOrder(messages []message) []message {
	slices.SortFunc(messages, byStamp)
	return slices.CompactFunc(messages, func(a, b message) bool { return a.Stamp == b.Stamp })
}

// Thread implements [channels.ThreadReader]. The root does not count towards limit.
func (c *Channel) Thread(ctx context.Context, in channels.Address, before string, limit int) ([]channels.Quote, error) {
	if in.Thread == "" || in.Thread == before {
		return nil, nil
	}
	me, err := c.self(ctx)
	if err != nil {
		return nil, err
	}
	earlier, err := c.api.read(ctx, timeline{in.Chat, stamp(in.Thread)}, "", stamp(before), nil)
	if err != nil {
		return nil, sendError(err)
	}
	if extra := len(earlier) - 1 - max(limit, 0); extra > 0 {
		earlier = slices.Delete(earlier, 1, 1+extra)
	}
	lookups, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	var quotes []channels.Quote
	for _, m := range earlier {
		quotes = append(quotes, c.quote(lookups, m, me))
	}
	return quotes, nil
}

// findCopy returns the bot's first message in l after since that matches, if any.
// Where history is closed to the bot it finds none, since a repeat beats a loss.
func (c *Channel) findCopy(ctx context.Context, l timeline, since time.Time, matches func(message) bool) (*message, error) {
	me, err := c.self(ctx)
	if err != nil {
		return nil, err
	}
	after := c.api.stampAt(since)
	// What a thread refused went to its chat.
	for _, l := range slices.Compact([]timeline{l, {chat: l.chat}}) {
		recent, err := c.api.read(ctx, l, after, "", nil)
		if err != nil && !unreadable(err) && !refused(err, "thread_not_found") {
			return nil, sendError(err)
		}
		for _, m := range recent {
			if m.isFrom(me) && m.Stamp.after(after) && matches(m) {
				return &m, nil
			}
		}
	}
	return nil, nil
}
