package slack

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"sync"

	"github.com/slack-go/slack"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/cache"
	"github.com/ohmo-dev/ohmo/channels/internal/pace"
)

type messageRef struct{ chat, id string }

// preview is a message that shows a reply so far.
type preview struct {
	// streamed is what its stream has been given, if it is one that is still open.
	streamed string
}

// unsafeInStream matches what may become a mention or a link. Slack parses a stream's text, and cannot be
// told not to fetch its links, so a reply goes on by edits from there.
var unsafeInStream = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[<@\\]|&\S|\][(:]|:/|[\pL\pN]\.\pL{2}`) })

func streamable(m channels.Outgoing) bool {
	return m.Preview && strings.TrimSpace(m.SoFar) != "" && len(m.SoFar) <= maxText && !unsafeInStream().MatchString(m.SoFar)
}

// takes reports whether an open stream can show m by adding to its text.
func (p preview) takes(m channels.Outgoing) bool {
	return p.streamed != "" && streamable(m) && strings.HasPrefix(m.SoFar, p.streamed)
}

// startStream returns [errors.ErrUnsupported] if m is to be posted in the usual way.
// A stream needs a thread, and the person whom it answers.
func (c *Channel) startStream(ctx context.Context, to timeline, m channels.Outgoing) (id string, err error) {
	asked, _ := c.signs.asked.Get(m.To)
	if to.thread == "" || asked.team == "" || !streamable(m) {
		return "", errors.ErrUnsupported
	}
	if err := c.posts.Admit(ctx, to.chat, pace.Cost{Optional: true}); err != nil {
		return "", err
	}
	err = paced(ctx, c.streams, workspace, pace.Cost{Optional: true}, func(ctx context.Context) (err error) {
		_, id, err = c.sdk.StartStreamContext(ctx, to.chat, slack.MsgOptionTS(string(to.thread)), slack.MsgOptionMarkdownText(m.SoFar),
			slack.MsgOptionRecipientUserID(asked.from.ID), slack.MsgOptionRecipientTeamID(asked.team))
		return err
	})
	if err == nil {
		c.previews.Put(messageRef{to.chat, id}, preview{m.SoFar}, cache.Forever)
	} else if !unanswered(err) {
		err = errors.ErrUnsupported
	}
	return id, err
}

// appendToStream never repeats a piece that may have arrived. After a failure, the next edit replaces the whole text.
func (c *Channel) appendToStream(ctx context.Context, ref messageRef, shown preview, soFar string) error {
	if soFar == shown.streamed {
		return nil
	}
	return paced(ctx, c.appends, workspace, pace.Cost{Optional: true}, func(ctx context.Context) error {
		_, _, err := c.sdk.AppendStreamContext(ctx, ref.chat, ref.id, slack.MsgOptionMarkdownText(soFar[len(shown.streamed):]))
		if err != nil {
			soFar = ""
		}
		c.previews.Put(ref, preview{soFar}, cache.Forever)
		return err
	})
}

// stopStream lets a streamed message be edited to show m. Starts are paced, so stops need not be.
func (c *Channel) stopStream(ctx context.Context, ref messageRef, m channels.Outgoing) error {
	return paced(ctx, c.stops, workspace, pace.Cost{Optional: m.Preview}, func(ctx context.Context) error {
		_, _, err := c.sdk.StopStreamContext(ctx, ref.chat, ref.id)
		if err != nil && !refused(err, "message_not_in_streaming_state", "stopped_by_user") {
			return err
		}
		c.previews.Put(ref, preview{}, cache.Forever)
		return nil
	})
}
