package slack

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/slack-go/slack"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/cache"
	"github.com/ohmo-dev/ohmo/channels/internal/pace"
)

// Send implements [channels.Channel].
func (c *Channel) Send(ctx context.Context, m channels.Outgoing) (id string, err error) {
	to, err := c.timelineOf(ctx, m.To)
	if err != nil {
		return "", err
	}
	if m.Key != "" && !m.MaybeSentSince.IsZero() {
		// The key is unique, so looking too far back does no harm.
		sent, err := c.findCopy(ctx, to, m.MaybeSentSince.Add(-time.Minute), func(old message) bool { return old.Metadata.Payload.Key == m.Key })
		if err != nil {
			return "", err
		}
		if sent != nil {
			return string(sent.Stamp), nil
		}
	}
	c.signs.posted(m.To)
	if id, err := c.startStream(ctx, to, m); !errors.Is(err, errors.ErrUnsupported) {
		return id, err
	}
	err = inThread(to, func(to timeline) error {
		return c.write(m, func(options []slack.MsgOption) error {
			options = append(options, slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl())
			if to.thread != "" {
				options = append(options, slack.MsgOptionTS(string(to.thread)))
			}
			if m.Key != "" {
				options = append(options, slack.MsgOptionMetadata(slack.SlackMetadata{EventType: "ohmo_message", EventPayload: map[string]any{"key": m.Key}}))
			}
			return paced(ctx, c.posts, to.chat, pace.Cost{InChat: true, Optional: m.Preview}, func(ctx context.Context) (err error) {
				_, id, err = c.sdk.PostMessageContext(ctx, to.chat, options...)
				return err
			})
		})
	})
	if err == nil && m.SoFar != "" {
		c.previews.Put(messageRef{to.chat, id}, preview{}, cache.Forever)
	}
	return id, err
}

// inThread posts to a timeline or, if that is a thread that takes no replies, to its chat.
func inThread(to timeline, post func(timeline) error) error {
	err := post(to)
	if to.thread != "" && refused(err, "thread_not_found", "invalid_thread_ts", "cannot_reply_to_message", "restricted_action_non_threadable_channel") {
		return post(timeline{chat: to.chat})
	}
	return err
}

// write makes request with each form of m's part in turn, until one is not refused.
func (c *Channel) write(m channels.Outgoing, request func([]slack.MsgOption) error) error {
	var rich []rendered
	if !m.Preview && json.Unmarshal([]byte(m.Part.Rich), &rich) == nil {
		var blocks []slack.Block
		for _, block := range rich {
			blocks = append(blocks, block)
		}
		err := request(content(m, blocks...))
		if !refused(err, badBlocks...) {
			return err
		}
		c.log.Debug("Slack refused a markdown block, so its table goes in a fixed-width font", "error", err)
	}
	if markup := []byte(m.Part.Markup); json.Valid(markup) {
		err := request(content(m, rendered{markup}))
		if !refused(err, badBlocks...) {
			return err
		}
		c.log.Warn("Slack refused a message's markup, so it goes as plain text", "error", err)
	}
	return request(content(m, plainBlock(m.Part.Plain)))
}

// Edit implements [channels.Editor].
func (c *Channel) Edit(ctx context.Context, id string, m channels.Outgoing) error {
	to, err := c.timelineOf(ctx, m.To)
	if err != nil {
		return err
	}
	ref := messageRef{to.chat, id}
	shown, isPreview := c.previews.Get(ref)
	if shown.takes(m) {
		return c.appendToStream(ctx, ref, shown, m.SoFar)
	}
	if shown.streamed != "" {
		err = c.stopStream(ctx, ref, m)
	}
	if err == nil {
		err = c.update(ctx, ref, m)
	}
	if refused(err, "streaming_state_conflict") { // It was left open, perhaps by a gateway that died.
		if err = c.stopStream(ctx, ref, m); err == nil {
			err = c.update(ctx, ref, m)
		}
	}
	failure, _ := errors.AsType[*channels.SendError](err)
	switch {
	case refused(err, "message_not_found", "cant_update_message", "edit_window_closed"):
		return channels.ErrGone
	// Previews may have used up the workspace's edits, and their answer does not wait for more.
	case isPreview && !m.Preview && failure != nil && failure.RetryAfter > 0 && c.Delete(ctx, m.To, id) == nil:
		return channels.ErrGone
	case err == nil && !m.Preview:
		c.previews.Take(ref)
	}
	return err
}

func (c *Channel) update(ctx context.Context, ref messageRef, m channels.Outgoing) error {
	cost := pace.Cost{Optional: m.Preview}
	return c.write(m, func(options []slack.MsgOption) error {
		// A pause for a chat's posts holds for its edits too.
		if err := c.posts.Admit(ctx, ref.chat, cost); err != nil {
			return err
		}
		return paced(ctx, c.edits, workspace, cost, func(ctx context.Context) error {
			_, _, _, err := c.sdk.UpdateMessageContext(ctx, ref.chat, ref.id, options...)
			return err
		})
	})
}

// Delete implements [channels.Editor].
func (c *Channel) Delete(ctx context.Context, in channels.Address, id string) error {
	to, err := c.timelineOf(ctx, in)
	if err != nil {
		return err
	}
	if shown, _ := c.previews.Take(messageRef{to.chat, id}); shown.streamed != "" {
		_, _, _ = c.sdk.StopStreamContext(ctx, to.chat, id) // The deletion shows whether that mattered.
	}
	err = paced(ctx, c.posts, to.chat, pace.Cost{}, func(ctx context.Context) error {
		_, _, err := c.sdk.DeleteMessageContext(ctx, to.chat, id)
		return err
	})
	switch {
	case refused(err, "message_not_found"):
		return nil
	case refused(err, "cant_delete_message", "compliance_exports_prevent_deletion"):
		return permanent(err)
	}
	return err
}

// timelineOf opens the private chat for an address that has only a user.
func (c *Channel) timelineOf(ctx context.Context, a channels.Address) (timeline, error) {
	if a.Chat != "" {
		return timeline{a.Chat, stamp(a.Thread)}, nil
	}
	if a.User == "" {
		return timeline{}, permanent(errors.New("the address names no Slack chat or user"))
	}
	if chat, _ := c.privateChats.Get(a.User); chat != "" {
		return timeline{chat: chat}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	opened, _, _, err := c.sdk.OpenConversationContext(ctx, &slack.OpenConversationParameters{Users: []string{a.User}})
	if err != nil {
		return timeline{}, sendError(err)
	}
	if opened == nil {
		return timeline{}, errors.New("the answer from Slack to conversations.open names no chat")
	}
	c.privateChats.Put(a.User, opened.ID, cache.Forever)
	return timeline{chat: opened.ID}, nil
}
