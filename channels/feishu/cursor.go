package feishu

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"
)

// The bounds on what is kept and read to catch up.
const (
	maxChats   = 100
	maxThreads = 10 // in each chat
	cursorLife = 30 * 24 * time.Hour
	maxGap     = 24 * time.Hour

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

// load reads the cursors once, before any event can move them.
func (in *intake) load(ctx context.Context) error {
	if in.cursors != nil {
		return nil
	}
	notes, err := in.r.Recall(ctx, cursorPrefix)
	if err != nil {
		return err
	}
	in.cursors = map[string]*cursor{}
	for key, note := range notes {
		at := &cursor{behind: true}
		if json.Unmarshal([]byte(note), at) != nil {
			at.At = 0 // which has it forgotten
		}
		chat := strings.TrimPrefix(key, cursorPrefix)
		in.cursors[chat] = at
		in.c.notePrivate(chat, at.Person)
	}
	in.prune(ctx)
	return nil
}

// notePrivate lets a private chat be found by its own id or its person's.
func (c *Channel) notePrivate(chat, person string) {
	if person != "" {
		c.privateChats.put(chat, chat, cursorLife)
		c.privateChats.put(person, chat, cursorLife)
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
		defer in.prune(ctx)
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
		in.remember(ctx, e.chat, encode(at))
	}
}

func (in *intake) prune(ctx context.Context) {
	for rank, chat := range in.newestFirst() {
		if rank >= maxChats || time.Since(time.UnixMilli(in.cursors[chat].At)) > cursorLife {
			delete(in.cursors, chat)
			in.remember(ctx, chat, "")
		}
	}
}

func (in *intake) newestFirst() []string {
	return slices.SortedFunc(maps.Keys(in.cursors), func(a, b string) int { return cmp.Compare(in.cursors[b].At, in.cursors[a].At) })
}

// remember never fails a message: a cursor that lags only causes repeats.
func (in *intake) remember(ctx context.Context, chat, note string) {
	if err := in.r.Remember(ctx, cursorPrefix+chat, note); err != nil && ctx.Err() == nil {
		in.c.log.Warn("could not store how far a Feishu chat has been read", "chat", chat, "error", err)
	}
}
