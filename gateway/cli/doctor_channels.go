package cli

import (
	"context"
	"errors"
	"log/slog"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/connect"
	"github.com/ohmo-dev/ohmo/internal/platforms"
)

func (in *invocation) bots() ([]connect.Bot, error) {
	return connect.All(in.workspace, in.config, slog.New(slog.DiscardHandler))
}

func (e *examination) checkChannels(ctx context.Context) {
	bots, _ := e.bots() // each one has its own error
	if len(bots) == 0 {
		e.note("chat apps", "none is set up, so you can write only in the console (`ohmo web`) and the terminal (`ohmo`); to add one, run `ohmo config`, or set a token such as "+platforms.ExampleVariable())
	}
	for _, bot := range bots {
		ctx, cancel := context.WithTimeout(ctx, checkPatience)
		switch name, err := bot.Check(ctx); {
		case err == nil:
			e.ok(bot.Name, "%s", name)
			if advisor, ok := bot.Channel.(channels.Advisor); ok && advisor.Advice() != "" {
				e.note(bot.Name, advisor.Advice())
			}
		case errors.Is(err, channels.ErrCredentials):
			e.problem(bot.Name, "%v\n`ohmo config` checks new credentials as you enter them.", err)
		default:
			e.problem(bot.Name, "%v", err)
		}
		cancel()
	}
}
