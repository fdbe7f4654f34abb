package gateway

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/control"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/web"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/platforms"
	"github.com/ohmo-dev/ohmo/internal/version"
)

const probeTimeout = 2 * time.Second

// greet tells the person at the terminal how things stand, and what to do next.
func (g *gateway) greet(ownerCode string) {
	var text strings.Builder
	fmt.Fprintf(&text, "ohmo %s is running.\n  Workspace: %s\n  Database:  %s\n", version.Number, g.workspace.Dir, g.db.Kind())
	endpoint, noModel := g.defaultModel()
	if noModel != nil {
		fmt.Fprintf(&text, "  Model:     none. %v\n", noModel)
	} else {
		fmt.Fprintf(&text, "  Model:     %s, from the profile %s\n", endpoint.Model, endpoint.Profile)
	}
	names := strings.Join(g.config.EnabledChannels, ", ")
	fmt.Fprintf(&text, "  Channels:  %s\n  Health:    http://%s/readyz\n",
		cmp.Or(names, "none. Run `ohmo config`, or set a token such as "+platforms.ExampleVariable()+"."), g.address)
	fmt.Fprintf(&text, "  Console:   %s\n", g.consoleAdvice())
	if noModel != nil {
		text.WriteString("\nThe console sets up the model, a chat app, mail and calendars.\n")
	}
	if ownerCode != "" && names != "" {
		fmt.Fprintf(&text, "\nTo become its owner, send the bot this one-time code in a private chat:\n\n    %s\n\n", ownerCode)
	}
	_, _ = fmt.Fprint(g.out, text.String())
}

// defaultModel is the owner's, unless they have chosen another in chat.
func (g *gateway) defaultModel() (settings.Endpoint, error) {
	return g.agents.Endpoint(store.Person{Owner: true}, "")
}

// Status reports everything about the running gateway. Only callers with its token may see it.
func (g *gateway) Status(ctx context.Context) control.Status {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	s := control.Status{
		Running: true, PID: os.Getpid(), Version: version.Number, Address: g.address,
		Database: g.db.Kind(), EnabledChannels: g.config.EnabledChannels,
	}
	var problems []string
	backlog, err := g.db.Read(ctx).Backlog()
	if err == nil {
		s.OwnerCode, err = people.OwnerCode(g.db.Read(ctx))
	}
	if err = cmp.Or(err, g.db.Ping(ctx)); err != nil {
		problems = append(problems, "database: "+err.Error())
	}
	s.ActiveSessions, s.Ready = backlog.Running+backlog.Parked, err == nil && !g.stopping.Load()
	for _, r := range g.receivers {
		channel := r.status()
		s.Channels, s.Ready = append(s.Channels, channel), s.Ready && channel.Works()
		if channel.Error != "" {
			problems = append(problems, channel.Name+": "+channel.Error)
		}
	}
	if endpoint, err := g.defaultModel(); err != nil {
		problems = append(problems, err.Error())
	} else {
		s.ProviderProfile = endpoint.Profile
	}
	s.LastError = g.secrets.Remove(strings.Join(problems, "; "))
	return s
}

// Health is the part of the status that anyone may see.
func (g *gateway) Health(ctx context.Context) web.Health {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	h := web.Health{Database: g.db.Ping(ctx) == nil, Stopping: g.stopping.Load(), Channels: map[string]control.ChannelState{}}
	h.Damaged = g.db.Damage() != nil
	for _, r := range g.receivers {
		h.Channels[r.name] = r.status().State
	}
	return h
}
