package gateway

import (
	"cmp"
	"context"
	"time"

	"github.com/ohmo-dev/ohmo/internal/network/backoff"
)

// backUpDaily looks every hour whether a backup is due, until ctx ends. The first
// look comes a minute after the start, which it would otherwise slow.
func (g *gateway) backUpDaily(ctx context.Context) {
	for wait := cmp.Or(g.firstBackup, time.Minute); backoff.Sleep(ctx, wait) == nil; wait = time.Hour {
		switch made, err := g.backups.Daily(ctx, g.db); {
		case made:
			g.log.Info("made the daily backup")
		case err != nil && ctx.Err() == nil:
			g.log.Error("the daily backup failed, and is tried again in an hour", "error", err)
		}
	}
}
