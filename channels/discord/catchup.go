package discord

import (
	"context"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/channels/internal/cache"
	"github.com/ohmo-dev/ohmo/channels/internal/catchup"
	"github.com/ohmo-dev/ohmo/channels/internal/supervise"
)

const (
	// guildWait is how long a server that is down keeps the position from being saved.
	guildWait = time.Minute
	// A chat whose history fails holds up new messages for quickTries. After that
	// it is tried every retryEvery, up to maxTries.
	quickTries = 3
	retryEvery = time.Minute
	maxTries   = 60
)

// catchUp is the reading of history that follows a login.
type catchUp struct {
	// first marks the bot's first login, before which nothing counts as missed.
	first bool
	// floor is where history is read from, in a chat with no later cursor.
	floor snowflake
	began time.Time

	awaited map[string]bool // servers that Discord has yet to describe
	gaps    map[string]*gap // by channel id
	// read holds recent messages from history, which may also arrive live.
	read map[snowflake]bool
}

// gap is the part of a chat's history that is still to be read.
type gap struct {
	after         snowflake
	pages, faults int
	retryAt       time.Time
}

func (g *gap) due() bool { return g != nil && !time.Now().Before(g.retryAt) }

func newCatchUp(saved *position) catchUp {
	c := catchUp{first: saved == nil, began: time.Now(), awaited: map[string]bool{}, gaps: map[string]*gap{}, read: map[snowflake]bool{}}
	if saved != nil {
		c.floor = snowflakeAt(saved.Heard.time().Add(-catchup.Overlap))
	}
	return c
}

func (c *catchUp) done() bool {
	return len(c.gaps) == 0 && (len(c.awaited) == 0 || time.Since(c.began) > guildWait)
}

// beginCatchUp notes the gaps before any live event can move a cursor.
func (l *listener) beginCatchUp(guilds []guild) {
	l.catchUp = newCatchUp(l.saved)
	for _, g := range guilds {
		l.catchUp.awaited[g.ID] = true
	}
	for channel, c := range l.cursors {
		if time.Since(c.LastUsed()) <= c.Lifetime() {
			l.catchUp.gaps[channel] = &gap{after: l.missedAfter(channel)}
		}
	}
	l.saveSoon()
}

func (l *listener) missedAfter(channel string) snowflake {
	return max(l.cursors[channel].After, l.catchUp.floor, l.at.Start, snowflakeAt(time.Now().Add(-catchup.MaxGap)))
}

// noteGuild learns a server's channels and threads, and which of them have a gap.
func (l *listener) noteGuild(g guild) {
	// A server is described again after an outage, which leaves a gap like any other.
	first := l.catchUp.first && l.catchUp.awaited[g.ID]
	delete(l.catchUp.awaited, g.ID)
	if g.Roles != nil {
		l.botRoles.Put(g.ID, roleOf(l.at.Bot, g.Roles), cache.Forever)
	}
	for _, r := range slices.Concat(g.Channels, g.Threads) {
		r.GuildID = g.ID
		l.rooms.Put(r.ID, r, cache.Forever)
		last, since := parseSnowflake(r.LastMessageID), max(l.missedAfter(r.ID), snowflakeAt(g.JoinedAt))
		l.at.Heard = max(l.at.Heard, last)
		switch {
		case first:
			l.at.Start = max(l.at.Start, last)
		case last > since && r.holdsMessages():
			l.catchUp.gaps[r.ID] = &gap{after: since}
		default:
			delete(l.catchUp.gaps, r.ID)
		}
	}
}

// fill reads all that one chat has missed, unless that has been put off.
func (l *listener) fill(ctx context.Context, channel string) error {
	for l.catchUp.gaps[channel].due() {
		if err := l.fillPage(ctx, channel); err != nil {
			return err
		}
	}
	return nil
}

// fillSome reads a page of the chat that was in use last, among those that are due.
func (l *listener) fillSome(ctx context.Context) error {
	var latest string
	for channel, g := range l.catchUp.gaps {
		if g.due() && (latest == "" || l.cursors[channel].After > l.cursors[latest].After) {
			latest = channel
		}
	}
	if latest == "" {
		return nil
	}
	err := l.fillPage(ctx, latest)
	l.saveIfDue(ctx)
	return err
}

// nextFill fires when a gap is due, and never if there is none.
func (c *catchUp) nextFill() <-chan time.Time {
	if len(c.gaps) == 0 {
		return nil
	}
	wait := retryEvery
	for _, g := range c.gaps {
		wait = min(wait, time.Until(g.retryAt))
	}
	return time.After(wait)
}

func (l *listener) fillPage(ctx context.Context, channel string) error {
	g := l.catchUp.gaps[channel]
	page, err := l.history(ctx, channel, after(g.after), pageSize)
	var in room
	if len(page) > 0 && !l.cursors[channel].Private {
		in, err = l.room(ctx, channel)
	}
	if err != nil {
		return l.unreadable(channel, err)
	}
	for _, m := range page {
		m.GuildID = in.GuildID
		if err := l.hear(ctx, m, true); err != nil {
			return err
		}
		g.after = max(g.after, parseSnowflake(m.ID))
		if g.after.time().After(l.catchUp.began.Add(-catchup.Overlap)) {
			l.catchUp.read[parseSnowflake(m.ID)] = true
		}
	}
	if g.pages++; len(page) < pageSize {
		delete(l.catchUp.gaps, channel)
	} else if g.pages == maxPages {
		l.log.Warn("too much was said in a Discord chat to catch up on all of it", "chat", channel)
		delete(l.catchUp.gaps, channel)
	}
	return nil
}

// unreadable returns err if the chat's history is worth another try at once.
func (l *listener) unreadable(channel string, err error) error {
	g := l.catchUp.gaps[channel]
	switch g.faults++; {
	case isPermanent(err): // a server lists the channels that the bot may not view too
		l.log.Debug("may not read the history of a Discord chat", "chat", channel, "error", err)
	case g.faults < quickTries:
		return err
	case g.faults < maxTries:
		l.log.Warn("put off catching up on a Discord chat", "chat", channel, "error", err)
		g.retryAt = time.Now().Add(max(retryEvery, supervise.RetryAfter(err)))
		return nil
	default:
		l.log.Warn("gave up catching up on a Discord chat", "chat", channel, "error", err)
	}
	delete(l.catchUp.gaps, channel)
	return nil
}
