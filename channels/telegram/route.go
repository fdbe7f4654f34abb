package telegram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/cache"
	"github.com/ohmo-dev/ohmo/channels/internal/pace"
)

// place is an address in Telegram's terms.
type place struct {
	chat   int64
	thread int
}

func isGroup(chat int64) bool { return chat < 0 }

// placeOf relies on a private chat having its user's id.
func placeOf(a channels.Address) (place, error) {
	chat, chatErr := strconv.ParseInt(cmp.Or(a.Chat, a.User), 10, 64)
	thread, threadErr := strconv.Atoi(cmp.Or(a.Thread, "0"))
	if chatErr != nil || threadErr != nil {
		return place{}, permanent(fmt.Errorf("a Telegram address needs numeric ids, not %+v", a))
	}
	return place{chat, thread}, nil
}

// messageID names the chat only if a message did not go to the one asked for.
// Numbers are per chat, so the number alone could then mean another message.
func messageID(asked, reached place, number int) string {
	if reached.chat != asked.chat {
		return fmt.Sprintf("%d:%d", reached.chat, number)
	}
	return strconv.Itoa(number)
}

// locate undoes messageID.
func locate(in channels.Address, id string) (chat int64, number int, err error) {
	if moved, rest, ok := strings.Cut(id, ":"); ok {
		in.Chat, id = moved, rest
	}
	at, err := placeOf(in)
	if err != nil {
		return 0, 0, err
	}
	if number, err = strconv.Atoi(id); err != nil {
		return 0, 0, permanent(fmt.Errorf("%q is not the id of a Telegram message", id))
	}
	return at.chat, number, nil
}

// tryPlaces calls try on a place, then on its successor if the group has become a
// supergroup or the topic is gone. It returns the place that it tried last.
func (c *Channel) tryPlaces(to place, try func(place) error) (place, error) {
	if moved, known := c.successors.Get(to.chat); known {
		to.chat = moved
	}
	err := try(to)
	if moved := migratedTo(err); moved != 0 {
		c.successors.Put(to.chat, moved, cache.Forever)
		to.chat = moved
		err = try(to)
	}
	if to.thread != 0 && refused(err, "thread not found", "topic_deleted", "topic_closed") {
		to.thread = 0
		err = try(to)
	}
	return to, err
}

// call makes one request about a chat within the limits, and says in its error
// whether to try again.
func (c *Channel) call(ctx context.Context, chat int64, cost pace.Cost, timeout time.Duration, request func(context.Context) error) error {
	if err := c.limits.Admit(ctx, strconv.FormatInt(chat, 10), cost); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := request(ctx)
	failure, ok := errors.AsType[*apiError](err)
	if !ok {
		return err
	}
	switch failure.code {
	case http.StatusTooManyRequests:
		wait := max(failure.retryAfter, time.Second)
		c.limits.Throttled(strconv.FormatInt(chat, 10), cost, wait)
		return &channels.SendError{RetryAfter: wait, Err: failure}
	case http.StatusBadRequest, http.StatusForbidden, http.StatusRequestEntityTooLarge:
		return permanent(failure)
	}
	return &channels.SendError{Err: failure}
}
