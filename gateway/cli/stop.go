package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/control"
	"github.com/ohmo-dev/ohmo/gateway/internal/upkeep/service"
)

// stopPatience is well above the time that a drain takes.
const stopPatience = 30 * time.Second

// stop signals only a process that has just answered with the recorded token,
// since an id left in a file may by now be another program's.
func (in *invocation) stop(ctx context.Context) error {
	status, err := control.Find(ctx, in.workspace)
	if err != nil {
		return err
	}
	if installed := service.Installed(in.workspace.Dir); installed != nil {
		// Even with no gateway answering, the manager may be about to start one.
		if err := installed.Stop(ctx); err != nil {
			in.say("The service could not be stopped through %s: %v", installed.Manager(), err)
		}
	}
	if !status.Running {
		in.say("No gateway is running.")
		return nil
	}
	// The manager has ended its own by now, and a second signal would cut a drain short.
	if now, err := control.Find(ctx, in.workspace); err != nil || now.PID == status.PID {
		if err := terminate(status.PID); err != nil {
			return fmt.Errorf("cannot stop the gateway (process %d): %w", status.PID, err)
		}
	}
	if !waitUntil(ctx, stopPatience, func() bool { return !alive(status.PID) }) {
		return fmt.Errorf("the gateway (process %d) has not stopped after %v; `%s %[1]d` ends it, and loses nothing", status.PID, stopPatience, killCommand)
	}
	in.say("The gateway has stopped.")
	return nil
}
