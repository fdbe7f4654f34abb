package matrix

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/supervise"
	"github.com/ohmo-dev/ohmo/internal/network/backoff"
)

const (
	// strangerNote, before a room's id, has the stranger who invited the bot there.
	strangerNote     = channels.Kept + "stranger:"
	strangersPerHour = 20
	maxJoinTries     = 10
)

func (l *listener) answerInvitations(ctx context.Context, news batch) error {
	for id, invitation := range news.Rooms.Invite {
		if _, joined := news.Rooms.Join[id]; !joined {
			if err := l.answerInvitation(ctx, id, invitation.State.Events); err != nil {
				return notStored(err)
			}
		}
	}
	return nil
}

// answerInvitation joins any room for someone who is admitted. A stranger gets only a private chat,
// which they need to send a code or to ask to be admitted.
func (l *listener) answerInvitation(ctx context.Context, id string, shown []event) error {
	i := slices.IndexFunc(shown, func(e event) bool {
		return e.Type == typeMember && e.StateKey != nil && *e.StateKey == l.config.UserID && decode[state](e.Content).Membership == "invite"
	})
	if _, busy := l.answering.Load(id); busy || i < 0 || strings.Contains(id, separator) {
		return nil
	}
	inviter := shown[i].Sender
	trusted, err := l.trusts(ctx, inviter)
	isDirect := decode[state](shown[i].Content).IsDirect && newRoom(id, shown).isClosed()
	switch {
	case err != nil:
		return err
	case trusted:
		err = l.services.SetNotes(ctx, map[string]string{strangerNote + id: ""})
	case isDirect && l.strangerRate.Allow():
		err = l.services.SetNotes(ctx, map[string]string{strangerNote + id: inviter})
	case !l.attached:
		return nil // The gateway knows who is admitted, and will answer.
	default:
		l.log.Info("declined an invitation from someone who is not in allow_from", "channel", name, "id", inviter, "room", id)
		l.answer(ctx, id, v3("rooms", id, "leave"))
		return nil
	}
	if err == nil {
		l.answer(ctx, id, v3("join", id))
	}
	return err
}

func (l *listener) trusts(ctx context.Context, user string) (bool, error) {
	if slices.Contains(l.config.BridgeBots, user) {
		return true, nil
	}
	return l.services.Admits(ctx, user)
}

// answer joins or leaves a room in the background, since that waits for other servers. An invitation that
// stays open is found again at the next connection.
func (l *listener) answer(ctx context.Context, room, path string) {
	l.answering.Store(room, true)
	l.joining.Go(func() {
		defer l.answering.Delete(room)
		for tries := 1; ; tries++ {
			err := l.call(ctx, http.MethodPost, path, struct{}{}, nil)
			if err == nil || ctx.Err() != nil {
				return
			}
			// A server can show an invitation a moment before it lets it be used.
			if isPermanent(err) && tries >= 3 || tries == maxJoinTries {
				l.log.Warn("could not answer an invitation", "channel", name, "room", room, "error", err)
				return
			}
			if backoff.Sleep(ctx, max(backoff.Delay(time.Second, 5*time.Minute, tries), supervise.RetryAfter(err))) != nil {
				return
			}
		}
	})
}

// leaveIfLured leaves a stranger's room once it is more than a private chat with them.
func (l *listener) leaveIfLured(ctx context.Context, r *room) error {
	stranger, err := l.services.Note(ctx, strangerNote+r.id)
	if err != nil || stranger == "" || l.isPrivate(r, stranger) || !r.has(l.config.UserID) {
		return notStored(err)
	}
	admitted, err := l.trusts(ctx, stranger)
	if err != nil {
		return notStored(err)
	}
	if !admitted {
		l.log.Info("left a room that someone who is not in allow_from had passed off as private, or has left", "channel", name, "id", stranger, "room", r.id)
		if err := l.call(ctx, http.MethodPost, v3("rooms", r.id, "leave"), struct{}{}, nil); err != nil && !isPermanent(err) {
			return err
		}
	}
	return notStored(l.services.SetNotes(ctx, map[string]string{strangerNote + r.id: ""}))
}

// joinReplacement follows someone who is admitted into the room that they have upgraded theirs to.
func (l *listener) joinReplacement(ctx context.Context, tombstone event) error {
	next := decode[state](tombstone.Content).Replacement
	trusted, err := l.trusts(ctx, tombstone.Sender)
	if trusted && strings.HasPrefix(next, "!") && !strings.Contains(next, separator) {
		_, server, _ := strings.Cut(tombstone.Sender, ":")
		l.answer(ctx, next, v3("join", next)+"?"+url.Values{"via": {server}, "server_name": {server}}.Encode())
	}
	return notStored(err)
}

// followUpgrade has a group's conversations go on in a room that the bot has joined, if it and an older room name each other.
func (l *listener) followUpgrade(ctx context.Context, r *room) error {
	now, err := l.readRoom(ctx, r.id)
	old := now.get("m.room.create").Predecessor.Room
	var tombstone state
	if old != "" {
		err = l.call(ctx, http.MethodGet, v3("rooms", old, "state", "m.room.tombstone", ""), nil, &tombstone)
	}
	if isMissing(err) {
		return nil
	} else if tombstone.Replacement != r.id {
		return err
	}
	if err := l.services.SetNotes(ctx, map[string]string{movedNote + old: r.id}); err != nil {
		return notStored(err)
	}
	return notStored(l.observer.Moved(ctx, channels.Address{Channel: name, Chat: old}, channels.Address{Channel: name, Chat: r.id}))
}
