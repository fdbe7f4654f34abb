package slack

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/slack-go/slack"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/cache"
)

const (
	// lookupBudget is for all of one event's look-ups, within its 3 s.
	lookupBudget = 1500 * time.Millisecond
	// lookupPause follows a look-up that got no answer, so that the events in line
	// behind it do not each wait as long.
	lookupPause = 30 * time.Second
	nameLife    = time.Hour
)

var errLookupsPaused = errors.New("look-ups are paused after a failure")

// directory finds the names of users and chats. What it cannot find stays empty.
type directory struct {
	sdk         *slack.Client
	log         *slog.Logger
	users       cache.Map[string, channels.Sender]
	chats       cache.Map[string, string]
	pausedUntil atomic.Int64
}

// sender leaves Username empty, so that allow_from matches only ids, which nobody can take over.
func (d *directory) sender(ctx context.Context, id string) channels.Sender {
	sender, fresh := d.users.Get(id)
	sender.ID = id
	if fresh {
		return sender
	}
	err := d.lookUp(ctx, func() error {
		user, err := d.sdk.GetUserInfoContext(ctx, id)
		if err == nil {
			sender.Name = cmp.Or(user.Profile.DisplayName, user.Profile.RealName, user.RealName, user.Name)
			sender.Language, sender.Timezone = user.Locale, user.TZ
		}
		return err
	})
	if err == nil || unreadable(err) {
		d.users.Put(id, sender, nameLife)
	}
	return sender
}

func (d *directory) chatName(ctx context.Context, id string) string {
	if title, fresh := d.chats.Get(id); fresh {
		return title
	}
	if _, err := d.chat(ctx, id); unreadable(err) {
		d.chats.Put(id, "", nameLife)
	}
	title, _ := d.chats.Get(id)
	return title
}

// chat always asks Slack, since the bot may just have been invited or removed.
func (d *directory) chat(ctx context.Context, id string) (info *slack.Channel, err error) {
	err = d.lookUp(ctx, func() (err error) {
		if info, err = d.sdk.GetConversationInfoContext(ctx, &slack.GetConversationInfoInput{ChannelID: id}); err == nil {
			d.chats.Put(id, info.Name, nameLife)
		}
		return err
	})
	return info, err
}

func (d *directory) lookUp(ctx context.Context, request func() error) error {
	if ctx.Err() != nil || time.Now().UnixNano() < d.pausedUntil.Load() {
		return errLookupsPaused
	}
	err := request()
	if err != nil {
		d.log.Debug("could not look up a name on Slack", "error", err)
	}
	if errors.Is(err, context.DeadlineExceeded) || retryAfter(err) > 0 {
		d.pausedUntil.Store(time.Now().Add(cmp.Or(retryAfter(err), lookupPause)).UnixNano())
	}
	return err
}
