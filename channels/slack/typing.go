package slack

import (
	"cmp"
	"context"
	"time"

	"github.com/slack-go/slack"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/cache"
)

const (
	// statusPace renews a status well before Slack removes it, after two minutes.
	statusPace = time.Minute
	// workEmoji stands in for a status where there can be none.
	workEmoji = "eyes"
)

var thinking = phrase{"is thinking…", "正在思考…"}

// signs is what the channel knows about each place's sign of work.
type signs struct {
	asked cache.Map[channels.Address, question]
	// status holds whether a thread has a status, as against having refused one, until it is time to set it again.
	status cache.Map[channels.Address, bool]
	// marked holds the message that has the emoji, or has refused it.
	marked cache.Map[channels.Address, string]
}

// question is a place's latest message for the bot.
type question struct {
	id, team string
	from     channels.Sender
}

// posted notes that a status is due again, since a post removes it.
func (s *signs) posted(in channels.Address) {
	if set, _ := s.status.Get(in); set {
		s.status.Put(in, true, 0)
	}
}

// Typing implements [channels.Typist]. A thread gets Slack's status. Elsewhere, or if that is refused, the latest
// message gets an emoji. Unlike a reaction on arrival, this shows nothing to a sender whom the receiver ignores.
func (c *Channel) Typing(ctx context.Context, in channels.Address) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	asked, _ := c.signs.asked.Get(in)
	hasStatus, fresh := c.signs.status.Get(in)
	if in.Thread != "" && !fresh {
		err := c.setStatus(ctx, in, thinking.in(asked.from))
		hasStatus = err == nil || unanswered(err)
		c.signs.status.Put(in, hasStatus, max(statusPace, retryAfter(err)))
	}
	if marked, _ := c.signs.marked.Get(in); asked.id == marked || hasStatus && c.emoji == "" {
		return nil
	}
	_ = c.unmark(ctx, in) // The newer message gets its emoji all the same.
	c.signs.marked.Put(in, asked.id, cache.Forever)
	if err := c.sdk.AddReactionContext(ctx, cmp.Or(c.emoji, workEmoji), slack.NewRefToMessage(in.Chat, asked.id)); !refused(err, "already_reacted") {
		return err
	}
	return nil
}

// StopTyping implements [channels.TypingStopper].
func (c *Channel) StopTyping(ctx context.Context, in channels.Address) (err error) {
	if set, _ := c.signs.status.Get(in); set {
		c.signs.status.Take(in)
		err = c.setStatus(ctx, in, "")
	}
	return cmp.Or(c.unmark(ctx, in), err)
}

func (c *Channel) setStatus(ctx context.Context, in channels.Address, status string) error {
	return c.sdk.SetAssistantThreadsStatusContext(ctx, slack.AssistantThreadsSetStatusParameters{ChannelID: in.Chat, ThreadTS: in.Thread, Status: status})
}

// unmark takes workEmoji away. ReactEmoji stays.
func (c *Channel) unmark(ctx context.Context, in channels.Address) error {
	if c.emoji != "" {
		return nil
	}
	id, _ := c.signs.marked.Take(in)
	if id == "" {
		return nil
	}
	return c.sdk.RemoveReactionContext(ctx, workEmoji, slack.NewRefToMessage(in.Chat, id))
}
