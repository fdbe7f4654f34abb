package feishu

import (
	"context"
	"errors"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/pace"
)

// A burst and a second's refill stay within the 50, 5 and 10 a second that Feishu allows.
var (
	appRate  = pace.Rate{Gap: time.Second / 15, Burst: 35}
	chatRate = pace.Rate{Gap: time.Second / 2, Burst: 3}
	cardRate = pace.Rate{Gap: time.Second / 5, Burst: 4}
)

func each(rate pace.Rate) func(string) pace.Rate { return func(string) pace.Rate { return rate } }

// call makes a request that writes to a chat, within the rate limits.
func (c *Channel) call(ctx context.Context, to channels.Address, cost pace.Cost, request func(context.Context) error) error {
	return c.paced(ctx, to, cost, func() error {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		return request(ctx)
	})
}

// callCard is call for a streaming card, which CardKit counts apart from the chat's messages.
func (c *Channel) callCard(ctx context.Context, card string, m channels.Outgoing, request func(context.Context) error) error {
	if err := c.cardLimits.Admit(ctx, card, pace.Cost{InChat: true, Optional: m.Preview}); err != nil {
		return err
	}
	return c.call(ctx, m.To, pace.Cost{Optional: m.Preview}, request)
}

// paced waits for the rate limits as call does, for a request that sets its own deadline.
func (c *Channel) paced(ctx context.Context, to channels.Address, cost pace.Cost, request func() error) error {
	chat := c.resolve(to)
	if err := c.limits.Admit(ctx, chat, cost); err != nil {
		return err
	}
	if err := c.appLimit.Admit(ctx, "", pace.Cost{}); err != nil {
		return err
	}
	err := request()
	failure, ok := errors.AsType[*apiError](err)
	if !ok || failure.retryAfter == 0 || failure.code == codeQuotaSpent { // The quota keeps its own pause.
		return err
	}
	if failure.code == codeChatThrottled {
		c.limits.Pause(chat, failure.retryAfter)
	} else {
		c.appLimit.Pause("", failure.retryAfter)
	}
	return &channels.SendError{RetryAfter: failure.retryAfter, Err: err}
}
