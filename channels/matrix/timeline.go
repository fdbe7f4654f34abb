package matrix

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/matrix/internal/e2ee"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	// maxMissed and maxAge bound catching up in one room.
	maxMissed = 2000
	maxAge    = 7 * 24 * time.Hour
	// keyPatience is how long a room's events wait for the key of one of them, which travels apart from it.
	keyPatience = 15 * time.Second
)

// backlog is the events of a room from the first whose key is missing.
type backlog struct {
	events []event
	until  time.Time
}

// takeRoom hands over a room's new events in order. Each is judged by the state that the room had at the time.
func (l *listener) takeRoom(ctx context.Context, id string, news roomNews) error {
	fresh, err := l.missed(ctx, id, news)
	if err != nil {
		return err
	}
	held := l.waiting[id]
	events := append(held.events, fresh...) //nolint:gocritic // the backlog is used up
	delete(l.waiting, id)
	if len(news.State.Events) > 0 || news.Timeline.Limited {
		delete(l.rooms, id)
	}
	if len(events) == 0 {
		return nil
	}
	r, err := l.roomBefore(ctx, id, events)
	if r == nil {
		return err
	}
	if slices.ContainsFunc(events, l.isOwnJoin) {
		if err := l.followUpgrade(ctx, r); err != nil {
			return err
		}
	}
	if held.events == nil {
		held.until = time.Now().Add(keyPatience)
	}
	for i, e := range events {
		r.set(e, e.Content)
		if err := l.takeEvent(ctx, r, e, time.Now().Before(held.until)); errors.Is(err, e2ee.ErrNoKey) {
			l.waiting[id] = backlog{events[i:], held.until}
			break
		} else if err != nil {
			return err
		}
	}
	if slices.ContainsFunc(events, func(e event) bool { return e.StateKey != nil }) {
		return l.leaveIfLured(ctx, r)
	}
	return nil
}

// takeEvent returns [e2ee.ErrNoKey] if the event is to wait for its key.
func (l *listener) takeEvent(ctx context.Context, r *room, e event, mayWait bool) error {
	switch {
	case e.Sender == l.config.UserID || time.Since(e.time()) > maxAge:
		return nil
	case e.Type == "m.room.tombstone" && e.StateKey != nil:
		return l.joinReplacement(ctx, e)
	case e.StateKey != nil && !e.startsLiveLocation():
		return nil
	}
	e, err := l.decrypt(ctx, r.id, e, true)
	if errors.Is(err, e2ee.ErrUnreadable) {
		admitted, failure := l.services.Admits(ctx, e.Sender)
		switch matters := admitted || l.isPrivate(r, e.Sender); {
		case failure != nil || !matters:
			return notStored(failure)
		case errors.Is(err, e2ee.ErrNoKey) && mayWait:
			return err
		}
		l.log.Warn("could not read an encrypted message", "channel", name, "room", r.id, "from", e.Sender, "error", err)
		if errors.Is(err, e2ee.ErrUnavailable) {
			l.explainPlainBuild(ctx, r.id)
		}
		if errors.Is(err, e2ee.ErrUnavailable) || errors.Is(err, e2ee.ErrReplayed) {
			return nil
		}
	} else if err != nil {
		return err
	}
	return l.handle(ctx, r, e)
}

// explainPlainBuild posts the one message that goes into an encrypted room unencrypted.
func (l *listener) explainPlainBuild(ctx context.Context, room string) {
	if l.isTooSoon(room, time.Hour) {
		return
	}
	text := lang.Lang(l.services.Language()).T("I cannot read this room, because it is encrypted and I was built without encryption. " +
		"Run a release of ohmo or build it with -tags goolm, or invite me to a room that is not encrypted.")
	if _, err := l.post(ctx, newRoom(room, nil), textOf(channels.Part{Plain: text}, false)); err != nil {
		l.told.Take(room) // The next message brings another try.
	}
}

// roomBefore returns a room's state as it was before its latest events, or nil if the bot is no longer there.
func (l *listener) roomBefore(ctx context.Context, id string, events []event) (*room, error) {
	if r := l.rooms[id]; r != nil {
		return r, nil
	}
	r, err := l.readRoom(ctx, id)
	if isPermanent(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for _, e := range slices.Backward(events) {
		r.set(e, e.Unsigned.Previous)
	}
	l.rooms[id] = r
	return r, nil
}

func (l *listener) isOwnJoin(e event) bool { return e.becomes(l.config.UserID, "join") }

// missed returns a room's events since the last sync, with any that the server left out. In a room that the bot has
// just joined they start at its invitation: people write before it is accepted, and what is older was not meant for the bot.
func (l *listener) missed(ctx context.Context, id string, news roomNews) ([]event, error) {
	isInvitation := func(e event) bool { return e.becomes(l.config.UserID, "invite") }
	events, from := news.Timeline.Events, news.Timeline.Before
	joined := slices.ContainsFunc(events, l.isOwnJoin)
	for more := news.Timeline.Limited || joined; more && from != "" && !slices.ContainsFunc(events, isInvitation); {
		query := url.Values{}
		if !joined {
			query.Set("to", l.since)
		}
		p, err := l.readBack(ctx, v3("rooms", id, "messages"), from, query)
		if isPermanent(err) {
			l.log.Warn("could not read what was missed in a room", "channel", name, "room", id, "error", err)
			break
		} else if err != nil {
			return nil, err
		}
		if !joined && slices.ContainsFunc(p.Events, l.isOwnJoin) {
			joined = true
			continue // The page is read again, without its end.
		}
		slices.Reverse(p.Events)
		events, from = append(p.Events, events...), p.End
		if more = len(p.Events) > 0 && time.Since(events[0].time()) < maxAge; more && len(events) >= maxMissed {
			l.log.Warn("more was missed in a room than is caught up on", "channel", name, "room", id)
			break
		}
	}
	start := max(0, slices.IndexFunc(events, l.isOwnJoin))
	for i, e := range events[:start] {
		if isInvitation(e) {
			return events[i:], nil
		}
	}
	return events[start:], nil
}
