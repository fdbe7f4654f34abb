package slack

import (
	"context"

	"github.com/ohmo-dev/ohmo/channels"
)

// The kinds of payload, by their names in Socket Mode.
const (
	kindEvent       = "events_api"
	kindInteraction = "interactive"
	kindCommand     = "slash_commands"
)

// intake is the way to a receiver: a [session], or a [directIntake] where none is open.
type intake interface {
	// take stores a message that concerns the bot.
	take(ctx context.Context, m message) error
	// withReceiver runs use when the receiver is free.
	withReceiver(ctx context.Context, use func(channels.Receiver) error) error
}

// outcome is what goes with an ack, and what follows it. Either may be nil.
type outcome struct {
	notice   *notice
	afterAck func(context.Context)
}

// dispatch stores a payload. One that is unknown or broken is skipped without an error.
func (c *Channel) dispatch(ctx context.Context, to intake, kind string, payload []byte) (result outcome, err error) {
	me, err := c.self(ctx)
	if err != nil {
		return result, err
	}
	var (
		callback struct {
			Event event `json:"event"`
		}
		press interaction
		cmd   slashCommand
	)
	switch {
	case kind == kindEvent && decode(payload, &callback) == nil:
		err = c.takeEvent(ctx, to, callback.Event, me)
	case kind == kindInteraction && decode(payload, &press) == nil:
		err = to.withReceiver(ctx, func(r channels.Receiver) error {
			toast, err := c.click(ctx, r, press)
			result.afterAck = func(ctx context.Context) { c.showToast(ctx, press, toast) }
			return err
		})
	case kind == kindCommand && decode(payload, &cmd) == nil:
		err = to.withReceiver(ctx, func(r channels.Receiver) (err error) {
			result.notice, err = c.command(ctx, r, cmd, me)
			return err
		})
	default:
		c.log.Debug("skipped an event from Slack", "type", c.api.quote(kind))
	}
	return result, err
}
