package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/control"
)

// restartHelper is the hidden subcommand that does a restart's work.
const restartHelper = "stop-and-start"

func (in *invocation) restart(ctx context.Context) error {
	status, err := control.Find(ctx, in.workspace)
	switch {
	case err != nil:
		return err
	case !status.Running:
		return in.start(ctx)
	case os.Getenv(pidVariable) == strconv.Itoa(status.PID) && canReplaceProcess:
		return in.restartFromWithin(ctx, status.PID)
	}
	if err := in.canStart(); err != nil {
		return fmt.Errorf("%w\nThe gateway was left running", err)
	}
	if slices.ContainsFunc(status.EnabledChannels, in.lacksCredential) {
		return errors.New("the running gateway has a chat token that this shell lacks, so it was left running; set the same variables here, or use `ohmo gateway stop`")
	}
	// This process may be killed as the gateway stops, or lose its terminal.
	var complaint strings.Builder
	helper, err := in.startDetached(restartHelper, in.out, &complaint)
	if err == nil {
		err = helper.Wait()
	}
	if err != nil && complaint.Len() > 0 {
		return errors.New(strings.TrimPrefix(strings.TrimSpace(complaint.String()), "ohmo: "))
	}
	return err
}

// lacksCredential is false for a channel that has only been switched off.
func (in *invocation) lacksCredential(channel string) bool {
	all, err := in.workspace.Channels()
	return err != nil || all.Credential(channel) == ""
}

// restartFromWithin serves the agent's own shell, from whose environment the
// secrets have been removed. Only the gateway still has them, so it restarts itself.
func (in *invocation) restartFromWithin(ctx context.Context, pid int) error {
	if err := askToRestart(pid); err != nil {
		return fmt.Errorf("cannot restart the gateway (process %d): %w", pid, err)
	}
	draining := waitUntil(ctx, 5*time.Second, func() bool {
		status, _ := control.Find(ctx, in.workspace)
		return !status.Ready
	})
	if !draining {
		return errors.New("the gateway keeps running, because a new one could not start; `ohmo doctor` in a terminal says why")
	}
	in.say("The gateway is restarting, and will carry on with this conversation.")
	return nil
}

func (in *invocation) stopAndStart(ctx context.Context) error {
	// Writing to a caller that has gone must not end this process. A caught
	// signal, unlike an ignored one, is not passed on to the new gateway.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if err := in.stop(ctx); err != nil {
		return err
	}
	return in.start(ctx)
}
