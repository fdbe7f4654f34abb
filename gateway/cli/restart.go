package cli

import (
	"bytes"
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

	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/control"
)

const (
	// restartHelper is the hidden subcommand that does a restart's work.
	restartHelper = "stop-and-start"
	// supervisedVariable says that something other than these commands started the gateway, and watches its process.
	supervisedVariable = "OHMO_SUPERVISED"
)

func (in *invocation) restart(ctx context.Context) error {
	status, err := control.Find(ctx, in.workspace)
	switch {
	case err != nil:
		return err
	case !status.Running && os.Getenv(pidVariable) != "":
		return errors.New("the sandbox hides the gateway from its agent's commands; run this with outside_sandbox")
	case !status.Running:
		return in.start(ctx)
	case startedBy(status):
		return in.restartFromWithin(ctx, status.PID)
	}
	if err := in.canReplace(status); err != nil {
		return err
	}
	if os.Getenv(supervisedVariable) != "" {
		return in.restartInPlace(ctx, status.PID)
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

// startedBy reports whether this is a command of the running gateway's agent.
func startedBy(status control.Status) bool {
	return status.Running && os.Getenv(pidVariable) == strconv.Itoa(status.PID)
}

// canReplace finds what would make a gateway started from here worse than the running one.
func (in *invocation) canReplace(running control.Status) error {
	if err := in.canStart(); err != nil {
		return fmt.Errorf("%w\nThe gateway was left running", err)
	}
	if slices.ContainsFunc(running.EnabledChannels, in.lacksCredential) {
		return errors.New("the running gateway has a chat token that this shell lacks, so it was left running; set the same variables here, or use `ohmo gateway stop`")
	}
	return nil
}

// restartInPlace keeps the process, with which a container and this command would end.
func (in *invocation) restartInPlace(ctx context.Context, pid int) error {
	before, _ := os.ReadFile(in.workspace.RunPath())
	if err := askToRestart(pid); err != nil {
		return fmt.Errorf("cannot restart the gateway (process %d): %w", pid, err)
	}
	var status control.Status
	waitUntil(ctx, stopPatience+startPatience, func() bool {
		if record, _ := os.ReadFile(in.workspace.RunPath()); !bytes.Equal(record, before) {
			status, _ = control.Find(ctx, in.workspace)
		}
		return settled(status) || !alive(pid)
	})
	if !status.Running {
		return fmt.Errorf("the gateway (process %d) has not restarted; its log says why", pid)
	}
	if !status.Ready {
		return errors.New("the gateway has restarted, and is not ready: " + whyNotReady(status))
	}
	in.say("The gateway has restarted, and is ready.")
	return nil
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
