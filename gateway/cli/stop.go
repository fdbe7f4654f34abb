package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/control"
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
	if !status.Running {
		in.say("No gateway is running.")
		return nil
	}
	if err := terminate(status.PID); err != nil {
		return fmt.Errorf("cannot stop the gateway (process %d): %w", status.PID, err)
	}
	if !waitUntil(ctx, stopPatience, func() bool { return !alive(status.PID) }) {
		return fmt.Errorf("the gateway (process %d) has not stopped after %v; `kill -9 %[1]d` ends it, and loses nothing", status.PID, stopPatience)
	}
	in.say("The gateway has stopped.")
	return nil
}
