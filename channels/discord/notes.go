package discord

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"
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
	// maxCursors bounds those of private chats, and apart from them all others.
	maxCursors = 200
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

func (c cursor) expired() bool {
	if c.Private {
		return time.Since(c.After.time()) > privateCursorAge
	}
	return time.Since(c.After.time()) > maxGapAge
}

func (l *listener) remember(ctx context.Context, key string, note any) error {
	value, err := json.Marshal(note)
	if err == nil {
		err = l.receiver.Remember(ctx, key, string(value))
	}
	return notesError(err)
}

// recall takes a note that cannot be decoded as missing.
func (l *listener) recall(ctx context.Context, key string, note any) (found bool, err error) {
	notes, err := l.receiver.Recall(ctx, key)
	return json.Unmarshal([]byte(notes[key]), note) == nil, notesError(err)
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
	found, err := l.recall(ctx, positionNote, &l.at)
	if err != nil {
		return err
	}
	notes, err := l.receiver.Recall(ctx, cursorNote)
	if err != nil {
		return notesError(err)
	}
	if found {
		l.saved = new(l.at)
	}
	if !found || l.at.Intents != l.intents {
		l.at.Session = ""
	}
	l.taken.Store(l.at.Seq)
	l.catchUp = newCatchUp(l.saved)
	l.cursors = map[string]cursor{}
	for key, value := range notes {
		var c cursor
		_ = json.Unmarshal([]byte(value), &c) // a broken one has expired
		l.cursors[strings.TrimPrefix(key, cursorNote)] = c
	}
	return nil
}

func (l *listener) saveSoon() { l.savedAt = time.Time{} }

// saveIfDue only logs a failure: an older position repeats events and loses none.
func (l *listener) saveIfDue(ctx context.Context) {
	l.at.Seq = l.taken.Load()
	if l.at.Bot == "" || !l.catchUp.done() || time.Since(l.savedAt) < saveEvery || l.saved != nil && *l.saved == l.at {
		return
	}
	if err := l.remember(ctx, positionNote, l.at); err != nil {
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
	if !known {
		if err := l.makeRoom(ctx, to.Private); err != nil {
			return err
		}
	}
	if err := l.remember(ctx, cursorNote+channel, to); err != nil {
		return err
	}
	l.cursors[channel] = to
	return nil
}

// makeRoom forgets the cursors that have expired and, if too many of one kind remain, the oldest.
func (l *listener) makeRoom(ctx context.Context, private bool) error {
	oldest, count := "", 0
	for channel, c := range l.cursors {
		switch {
		case c.expired():
			if err := l.forgetCursor(ctx, channel); err != nil {
				return err
			}
		case c.Private == private:
			if count++; oldest == "" || c.After < l.cursors[oldest].After {
				oldest = channel
			}
		}
	}
	if count < maxCursors {
		return nil
	}
	return l.forgetCursor(ctx, oldest)
}

func (l *listener) forgetCursor(ctx context.Context, channel string) error {
	if err := l.receiver.Remember(ctx, cursorNote+channel, ""); err != nil {
		return notesError(err)
	}
	delete(l.cursors, channel)
	return nil
}
