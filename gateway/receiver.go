package gateway

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/internal/network/backoff"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/control"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/connect"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

func (g *gateway) openChannels(given []channels.Channel) error {
	bots, err := connect.All(g.workspace, g.config, g.log, given...)
	if err != nil {
		return err
	}
	if len(given) == 0 && (g.terminal != nil || given != nil) {
		bots = nil
	}
	g.channels = map[string]channels.Channel{}
	for _, bot := range bots {
		r := &receiver{gateway: g, name: bot.Name, channel: bot.Channel, lease: bot.ID, state: control.Channel{Name: bot.Name, State: control.Connecting}}
		if g.receivers = append(g.receivers, r); bot.Err != nil {
			r.Health(bot.Err)
		} else {
			g.channels[bot.Name] = bot.Channel
		}
		if attacher, ok := bot.Channel.(channels.Attacher); ok {
			attacher.Attach(&channelServices{gateway: g, channel: bot.Name, bot: bot.ID, locked: make(chan struct{}, 1)})
		}
	}
	return nil
}

// webhooks returns the handlers of the channels that are called over HTTP, by name.
func (g *gateway) webhooks() map[string]http.Handler {
	handlers := map[string]http.Handler{}
	for _, r := range g.receivers {
		if hook, ok := r.channel.(channels.Webhook); ok {
			if handler := hook.Handler(r); handler != nil {
				handlers[r.name] = handler
			}
		}
	}
	return handlers
}

// receiver listens to one channel, on the replica that holds its lease.
type receiver struct {
	gateway *gateway
	name    string
	// channel is nil if its settings are unusable.
	channel channels.Channel
	lease   string

	mu    sync.Mutex
	state control.Channel
}

func (r *receiver) run(ctx context.Context) {
	if r.channel == nil {
		return
	}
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
	for failures := 1; ; failures++ {
		err := setter.SetMenu(ctx, r.gateway.router.Commands.Menu(lang.Lang(r.gateway.config.Language)))
		if err == nil {
			return
		}
		r.gateway.log.Debug("could not set the command menu", "channel", r.name, "error", err)
		if backoff.Sleep(ctx, backoff.Delay(5*time.Second, time.Hour, failures)) != nil {
			return
		}
	}
}

var errStopping = errors.New("the gateway is stopping")

// accept commits one event while it holds g.accepting, unless the gateway is stopping.
func (g *gateway) accept(commit func() error) error {
	g.accepting.RLock()
	defer g.accepting.RUnlock()
	if g.stopping.Load() {
		return errStopping
	}
	return commit()
}

// ServeTrigger takes a request for a job, like any other event.
func (g *gateway) ServeTrigger(w http.ResponseWriter, r *http.Request, name string) {
	// A slow sender must not hold up the shutdown, so the body is read outside the lock.
	g.features.Scheduler.ServeTrigger(w, r, name, g.accept)
}

func (r *receiver) Message(ctx context.Context, m channels.Message) error {
	return r.gateway.accept(func() error { return r.gateway.router.Message(ctx, m) })
}

func (r *receiver) Click(ctx context.Context, c channels.Click) (toast string, err error) {
	err = r.gateway.accept(func() error {
		toast, err = r.gateway.router.Click(ctx, r.name, c)
		return err
	})
	return toast, err
}

func (r *receiver) Remember(ctx context.Context, key, value string) error {
	return r.gateway.db.Update(ctx, func(tx *store.Tx) error { return tx.SetChannelNote(r.lease, key, value) })
}

func (r *receiver) Recall(ctx context.Context, prefix string) (map[string]string, error) {
	return r.gateway.db.Read(ctx).ChannelNotes(r.lease, prefix)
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
