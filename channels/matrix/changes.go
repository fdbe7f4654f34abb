package matrix

import (
	"cmp"
	"context"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/cache"
)

// strangerPause is how often a stranger is told that a prompt is not theirs, in one room.
const strangerPause = 10 * time.Minute

func (l *listener) edited(ctx context.Context, r *room, edit event) error {
	original, err := l.readEvent(ctx, r.id, edit.content().Relation.Event)
	if isMissing(err) {
		return nil
	} else if err != nil {
		return err
	}
	e, ok := withEdit(original, edit)
	if !ok || original.content().isFromBot() {
		return nil
	}
	heard, _, err := l.normalise(ctx, r, original.ID, e)
	if err != nil {
		return err
	}
	heard.Edited = edit.time()
	return notStored(l.observer.Edited(ctx, heard))
}

// deleted takes the removal of a message or of a reaction, which look alike.
func (l *listener) deleted(ctx context.Context, r *room, e event) error {
	removed := cmp.Or(e.Redacts, e.content().Redacts)
	if reaction, known := l.reactions.Get(messageID(r.id, removed)); known {
		reaction.Key, reaction.Removed = e.ID, true
		return notStored(l.observer.Reacted(ctx, reaction))
	}
	in, _ := l.addressIn(r, e.Sender)
	return notStored(l.observer.Deleted(ctx, in, messageID(r.id, removed)))
}

// reacted takes a reaction to one of the bot's messages, which may press one of its buttons.
func (l *listener) reacted(ctx context.Context, r *room, e event) error {
	on := e.content().Relation
	target, err := l.readEvent(ctx, r.id, on.Event)
	if isMissing(err) || err == nil && target.Sender != l.config.UserID {
		return nil
	} else if err != nil {
		return err
	}
	in, group := l.addressIn(r, e.Sender)
	message := target.content()
	in.Thread = message.Relation.thread()
	if data := message.chosen(on.Emoji); data != "" {
		toast, err := l.receiver.Click(ctx, channels.Click{From: r.sender(e.Sender), Data: data})
		if err == nil && toast != "" {
			l.showToast(ctx, place{r, in.Thread, group}, e, toast)
		}
		return notStored(err)
	}
	reaction := channels.Reaction{Key: e.ID, From: r.sender(e.Sender), In: in, Message: messageID(r.id, target.ID), OnBot: true, Emoji: on.Emoji}
	l.reactions.Put(messageID(r.id, e.ID), reaction, cache.Forever)
	return notStored(l.observer.Reacted(ctx, reaction))
}

// showToast answers a click with a quiet notice, since Matrix can show nothing to one person alone. The click stands without it.
func (l *listener) showToast(ctx context.Context, at place, click event, toast string) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if admitted, _ := l.services.Admits(ctx, click.Sender); !admitted && l.isTooSoon(at.id+click.Sender, strangerPause) {
		return
	}
	if at.group {
		toast = at.sender(click.Sender).Name + ": " + toast
	}
	notice := textOf(channels.Part{Plain: toast}, true)
	notice.Key, notice.Relation = "toast:"+click.ID, at.relation("")
	err := l.paced(ctx, false, func() error {
		_, err := l.post(ctx, at.room, notice)
		return err
	})
	if err != nil {
		l.log.Debug("could not answer a click", "channel", name, "error", err)
	}
}

// isTooSoon reports whether it has been asked about key within a pause.
func (l *listener) isTooSoon(key string, pause time.Duration) bool {
	_, soon := l.told.Get(key)
	if !soon {
		l.told.Put(key, struct{}{}, pause)
	}
	return soon
}
