package gateway

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/telegram"
	"github.com/ohmo-dev/ohmo/gateway/internal/control"
	"github.com/ohmo-dev/ohmo/gateway/internal/router"
	"github.com/ohmo-dev/ohmo/internal/httpclient"
)

func (g *gateway) openChannels() error {
	config := g.config.Telegram
	if config == nil {
		return nil
	}
	client, err := httpclient.New(config.Proxy)
	if err != nil {
		return fmt.Errorf("channel_configs.telegram.proxy: %w", err)
	}
	channel, err := telegram.New(telegram.Config{
		Token: config.Token, BaseURL: config.APIBaseURL, HTTPClient: client, ReplyToMessage: config.ReplyToMessage, Logger: g.log,
	})
	if err != nil {
		return err
	}
	g.addChannel(channel, config.Token)
	return nil
}

func (g *gateway) addChannel(channel channels.Channel, credential string) {
	sum := sha256.Sum256([]byte(credential))
	g.receivers = append(g.receivers, &receiver{
		gateway: g, channel: channel, lease: fmt.Sprintf("%s:%x", channel.Name(), sum[:8]),
		state: control.Channel{Name: channel.Name(), State: control.Connecting},
	})
}

// receiver listens to one channel, on the replica that holds its lease.
type receiver struct {
	gateway *gateway
	channel channels.Channel
	lease   string

	mu    sync.Mutex
	state control.Channel
}

func (r *receiver) run(ctx context.Context) {
	r.gateway.replica.WithLease(ctx, r.lease, r.listen, func() { r.setState(control.Standby, "") })
}

func (r *receiver) listen(ctx context.Context) {
	r.setState(control.Connecting, "")
	var menu sync.WaitGroup
	defer menu.Wait()
	if setter, ok := r.channel.(channels.MenuSetter); ok {
		menu.Go(func() { r.setMenu(ctx, setter) })
	}
	_ = r.channel.Listen(ctx, r) // only ever ctx's error
}

func (r *receiver) setMenu(ctx context.Context, setter channels.MenuSetter) {
	for wait := 5 * time.Second; ; wait = min(2*wait, time.Hour) {
		err := setter.SetMenu(ctx, router.Menu())
		if err == nil {
			return
		}
		r.gateway.log.Debug("could not set the command menu", "channel", r.channel.Name(), "error", err)
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
}

func (r *receiver) Message(ctx context.Context, m channels.Message) error {
	return r.gateway.router.Message(ctx, m)
}

func (r *receiver) Click(ctx context.Context, c channels.Click) (string, error) {
	return r.gateway.router.Click(ctx, r.channel.Name(), c)
}

func (r *receiver) Health(err error) {
	if err != nil {
		r.setState(control.Failing, r.gateway.secrets.Remove(err.Error()))
	} else {
		r.setState(control.Connected, "")
	}
}

func (r *receiver) setState(state control.ChannelState, problem string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	next := control.Channel{Name: r.state.Name, State: state, Error: problem}
	if next == r.state {
		return
	}
	r.state = next
	up := r.gateway.metrics.ChannelUp.WithLabelValues(next.Name)
	if next.Works() {
		up.Set(1)
	} else {
		up.Set(0)
	}
	if state == control.Failing {
		r.gateway.log.Error("a channel is failing", "channel", next.Name, "error", problem)
	} else {
		r.gateway.log.Info("channel "+string(state), "channel", next.Name)
	}
}

func (r *receiver) status() control.Channel {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.state
}
