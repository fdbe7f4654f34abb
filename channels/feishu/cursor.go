package feishu

import (
	"context"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/channels/internal/catchup"
)

// The bounds on what is kept and read to catch up.
const (
	maxThreads = 10 // in each chat
	cursorLife = 30 * 24 * time.Hour

	cursorPrefix = "cursor/"
)

// cursor says how far a chat and its threads have been heard. It is stored.
type cursor struct {
	// At, in Unix milliseconds, and ID are those of the latest message.
	At int64  `json:"at"`
	ID string `json:"id"`
	// Person is whose private chat it is, and empty for a group.
	Person string `json:"person,omitempty"`
	// Threads holds Feishu's ids for the threads, the most recently used last.
	Threads []string `json:"threads,omitempty"`

	// behind is set until what came after At has been read from history.
	behind bool
	saved  int64
}

func (c cursor) LastUsed() time.Time   { return time.UnixMilli(c.At) }
func (cursor) Lifetime() time.Duration { return cursorLife }

// load reads the cursors once, before any event can move them.
func (in *intake) load(ctx context.Context) error {
	if in.cursors != nil {
		return nil
	}
	cursors, err := catchup.LoadCursors[cursor](ctx, in.r, cursorPrefix)
	if err != nil {
		return err
	}
	in.cursors = map[string]*cursor{}
	for chat, at := range cursors {
		at.behind, in.cursors[chat] = true, &at
		in.c.notePrivate(chat, at.Person)
	}
	return nil
}

// notePrivate lets a private chat be found by its own id or its person's.
func (c *Channel) notePrivate(chat, person string) {
	if person != "" {
		c.privateChats.Put(chat, chat, cursorLife)
		c.privateChats.Put(person, chat, cursorLife)
	}
}

// advance moves a chat's cursor past a message that has been dealt with. It may
// put off storing the move if nothing was handed over.
func (in *intake) advance(ctx context.Context, e envelope, handedOver bool) {
	at := in.cursors[e.chat]
	if at == nil {
		if e.sent == 0 || !e.human {
			return
		}
		at = &cursor{At: e.sent, ID: e.id}
		if !e.group {
			at.Person = e.sender
		}
		in.cursors[e.chat] = at
		defer func() { in.logFailure(ctx, catchup.Prune(ctx, in.r, cursorPrefix, in.cursors)) }()
	}
	if e.sent >= at.At {
		at.At, at.ID = e.sent, e.id
	}
	newThread := e.thread != "" && !slices.Contains(at.Threads, e.thread)
	if e.thread != "" {
		at.Threads = append(slices.DeleteFunc(at.Threads, func(id string) bool { return id == e.thread }), e.thread)
		at.Threads = at.Threads[max(0, len(at.Threads)-maxThreads):]
	}
	if handedOver || newThread || at.At-at.saved > time.Minute.Milliseconds() {
		at.saved = at.At
		in.logFailure(ctx, catchup.Save(ctx, in.r, cursorPrefix+e.chat, at))
	}
}

// logFailure keeps a note that cannot be stored from failing a message: a cursor that lags only causes repeats.
func (in *intake) logFailure(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		in.c.log.Warn("could not store how far a Feishu chat has been read", "error", err)
	}
}
