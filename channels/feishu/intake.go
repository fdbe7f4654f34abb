package feishu

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/cache"
	"github.com/ohmo-dev/ohmo/channels/internal/catchup"
	"github.com/ohmo-dev/ohmo/channels/internal/supervise"
	"github.com/ohmo-dev/ohmo/internal/network/backoff"
)

// intake hands one connection's messages to the receiver, each chat's in order:
// first what history holds from before the connection, then the live ones.
type intake struct {
	c *Channel
	r channels.Receiver
	// calling is held around a call to r. A click waits only for that, and
	// never for history.
	calling *semaphore.Weighted

	working *semaphore.Weighted // guards the rest
	bot     string
	cursors map[string]*cursor
}

func (c *Channel) newIntake(r channels.Receiver) *intake {
	return &intake{c: c, r: r, calling: semaphore.NewWeighted(1), working: semaphore.NewWeighted(1)}
}

// work runs do alone, once the bot's id and the cursors are known.
func (in *intake) work(ctx context.Context, do func() error) (err error) {
	if err := in.working.Acquire(ctx, 1); err != nil {
		return err
	}
	defer in.working.Release(1)
	if in.bot, err = in.identify(ctx); err != nil {
		return err
	}
	if err := in.load(ctx); err != nil {
		return err
	}
	return do()
}

// identify returns the open id by which people mention the bot. It is stored, so that
// messages are still taken after a restart while the month's quota is spent.
func (in *intake) identify(ctx context.Context) (string, error) {
	const note = "bot"
	if known := cmp.Or(in.c.cfg.BotOpenID, value(in.c.botID.Load())); known != "" {
		return known, nil
	}
	bot, err := in.c.botInfo(ctx)
	if err == nil {
		if err := in.r.Remember(ctx, note, bot.OpenID); err != nil {
			in.c.log.Warn("could not store the Feishu bot's id", "error", err)
		}
	} else if hasCode(err, codeQuotaSpent) {
		notes, unread := in.r.Recall(ctx, note)
		if bot.OpenID = notes[note]; bot.OpenID != "" || unread != nil {
			err = unread
		}
	}
	if err == nil {
		in.c.botID.Store(&bot.OpenID)
	}
	return bot.OpenID, err
}

// onMessage takes a live message.
func (in *intake) onMessage(ctx context.Context, ev event) error {
	e := ev.message()
	if e.id == "" || e.chat == "" {
		return nil
	}
	return in.work(ctx, func() error {
		if !e.group && e.human {
			in.c.notePrivate(e.chat, e.sender)
		}
		missed, unread := in.missed(ctx, e.chat)
		if unread != nil {
			// An answer out of order is better than none. The cursor stays for the next try.
			_, err := in.handOver(ctx, e)
			return err
		}
		if !slices.ContainsFunc(missed, func(m envelope) bool { return m.id == e.id }) {
			missed = append(missed, e)
		}
		return in.replay(ctx, e.chat, missed)
	})
}

// catchUp reads what each known chat said in the gap, and returns when that is
// done or ctx ends. Live messages get their turn between chats.
func (in *intake) catchUp(ctx context.Context) {
	var chats []string
	for failures := 1; ; failures++ {
		failure := in.work(ctx, func() error {
			chats = catchup.NewestFirst(in.cursors)
			return nil
		})
		for _, chat := range chats {
			failure = cmp.Or(failure, in.work(ctx, func() error {
				missed, err := in.missed(ctx, chat)
				if err != nil {
					return err
				}
				return in.replay(ctx, chat, missed)
			}))
		}
		if failure == nil || ctx.Err() != nil {
			return
		}
		wait := max(backoff.Delay(time.Second, time.Minute, failures), supervise.RetryAfter(failure))
		in.c.log.Warn("could not catch up with Feishu; trying again", "in", wait, "error", failure)
		if backoff.Sleep(ctx, wait) != nil {
			return
		}
	}
}

// missed returns what a chat and its threads have said past its cursor, oldest
// first, if the chat is behind. History that the app may not read counts as empty.
func (in *intake) missed(ctx context.Context, chat string) ([]envelope, error) {
	at := in.cursors[chat]
	if at == nil || !at.behind {
		return nil, nil
	}
	var found []envelope
	threads, seen := slices.Clone(at.Threads), map[string]bool{at.ID: true}
	read := func(kind, id string) error {
		start := len(found)
		err := in.c.walk(ctx, kind, id, max(at.At, time.Now().Add(-catchup.MaxGap).UnixMilli()), func(e envelope) bool {
			if e.thread != "" && !slices.Contains(threads, e.thread) {
				threads = append(threads, e.thread)
			}
			if !seen[e.id] {
				e.chat, e.group, seen[e.id] = chat, at.Person == "", true
				found = append(found, e)
			}
			return true
		})
		slices.Reverse(found[start:])
		if refused(err) || lacksRights(err) {
			in.c.log.Warn("cannot catch up with a Feishu chat", "chat", chat, "error", err)
			return nil
		}
		return err
	}
	err := read("chat", chat)
	for i := 0; i < len(threads) && err == nil; i++ {
		err = read("thread", threads[i])
	}
	slices.SortStableFunc(found, func(a, b envelope) int { return cmp.Compare(a.sent, b.sent) })
	return found, err
}

// replay hands over all that a chat is behind by.
func (in *intake) replay(ctx context.Context, chat string, messages []envelope) error {
	for _, e := range messages {
		handedOver, err := in.handOver(ctx, e)
		if err != nil {
			return err
		}
		in.advance(ctx, e, handedOver)
	}
	if at := in.cursors[chat]; at != nil {
		at.behind = false
	}
	return nil
}

// handOver reports whether the message was for the bot.
func (in *intake) handOver(ctx context.Context, e envelope) (bool, error) {
	m, to := in.c.normalise(ctx, e, in.bot)
	if to == nobody || ctx.Err() != nil { // a look-up that was cut short proves nothing
		return false, ctx.Err()
	}
	if to == theBot && strings.HasPrefix(m.Text, "/approve") {
		if err := in.findEdits(ctx, e); err != nil {
			return false, err
		}
	}
	err := in.call(ctx, func() error {
		if to == theGroup {
			return channels.ObserverOf(in.r).Overheard(ctx, m)
		}
		if !m.Unaddressed {
			in.c.unmarked.Put(placeOf(m.In), m.ID, time.Minute)
		}
		return in.r.Message(ctx, m)
	})
	if _, repeated := in.c.heard.Get(e.id); err == nil && !repeated {
		in.c.heard.Put(e.id, e.version(), cache.Forever)
	}
	return to == theBot, err
}

// call makes a call to the receiver in its turn.
func (in *intake) call(ctx context.Context, do func() error) error {
	if err := in.calling.Acquire(ctx, 1); err != nil {
		return err
	}
	defer in.calling.Release(1)
	return do()
}
