package discord

import (
	"context"
	"fmt"
	"time"

	"github.com/ohmo-dev/ohmo/channels/internal/catchup"
)

// The keys of the notes kept with the receiver. Their values are JSON.
const (
	loginsNote   = "logins"
	positionNote = "position"
	cursorNote   = "cursor/" // and a channel's id
)

const (
	// saveEvery spaces out the saves for events that were of no interest.
	saveEvery = 30 * time.Second
	// privateCursorAge is long, because its cursor is all that is known of a private chat.
	privateCursorAge = 180 * 24 * time.Hour
)

// position is how far the bot has listened. It is saved only while there is
// nothing to catch up on, so resuming from it after a restart misses nothing.
type position struct {
	Bot       string `json:"bot"`
	Session   string `json:"session"`
	ResumeURL string `json:"resume_url"`
	Seq       int64  `json:"seq"`
	Intents   int    `json:"intents"`
	// Start is the newest message from before the first login, and Heard the newest of all.
	Start snowflake `json:"start,string"`
	Heard snowflake `json:"heard,string"`
}

// cursor is the last message taken from a channel or a thread.
type cursor struct {
	After   snowflake `json:"after,string"`
	Private bool      `json:"private,omitempty"`
}

func (c cursor) LastUsed() time.Time { return c.After.time() }

func (c cursor) Lifetime() time.Duration {
	if c.Private {
		return privateCursorAge
	}
	return catchup.MaxGap
}

func notesError(err error) error {
	if err != nil {
		return fmt.Errorf("cannot keep the notes on the connection to Discord: %w", err)
	}
	return nil
}

// load reads the notes, once.
func (l *listener) load(ctx context.Context) error {
	if l.cursors != nil {
		return nil
	}
	at, found, err := catchup.Load[position](ctx, l.receiver, positionNote)
	if err != nil {
		return notesError(err)
	}
	cursors, err := catchup.LoadCursors[cursor](ctx, l.receiver, cursorNote)
	if err != nil {
		return notesError(err)
	}
	l.at, l.cursors = at, cursors
	if found {
		l.saved = new(l.at)
	}
	if !found || l.at.Intents != l.intents {
		l.at.Session = ""
	}
	l.taken.Store(l.at.Seq)
	l.catchUp = newCatchUp(l.saved)
	return nil
}

func (l *listener) saveSoon() { l.savedAt = time.Time{} }

// saveIfDue only logs a failure: an older position repeats events and loses none.
func (l *listener) saveIfDue(ctx context.Context) {
	l.at.Seq = l.taken.Load()
	if l.at.Bot == "" || !l.catchUp.done() || time.Since(l.savedAt) < saveEvery || l.saved != nil && *l.saved == l.at {
		return
	}
	if err := catchup.Save(ctx, l.receiver, positionNote, l.at); err != nil {
		l.log.Warn("could not save the place in Discord's events", "error", err)
		return
	}
	l.saved, l.savedAt = new(l.at), time.Now()
}

// saveAtEnd spares the next start a replay. It is brief, since ctx may have ended.
func (l *listener) saveAtEnd(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	l.saveSoon()
	l.saveIfDue(ctx)
}

func (l *listener) moveCursor(ctx context.Context, channel string, to cursor) error {
	old, known := l.cursors[channel]
	if to.After <= old.After {
		return nil
	}
	if err := catchup.Save(ctx, l.receiver, cursorNote+channel, to); err != nil {
		return notesError(err)
	}
	if l.cursors[channel] = to; known {
		return nil
	}
	return notesError(catchup.Prune(ctx, l.receiver, cursorNote, l.cursors))
}
