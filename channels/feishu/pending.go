package feishu

import (
	"context"
	"errors"

	"github.com/ohmo-dev/ohmo/channels"
)

var errPending = errors.New("the Feishu channel cannot send or receive yet")

// Listen implements [channels.Channel].
func (c *Channel) Listen(ctx context.Context, r channels.Receiver) error {
	r.Health(errPending)
	<-ctx.Done()
	return ctx.Err()
}

// Split implements [channels.Channel].
func (c *Channel) Split(source string) []channels.Part { return []channels.Part{{Plain: source}} }

// Send implements [channels.Channel].
func (c *Channel) Send(context.Context, channels.Outgoing) (string, error) { return "", errPending }
