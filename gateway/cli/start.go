package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/pythonimport"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/control"
	"github.com/ohmo-dev/ohmo/gateway/internal/upkeep/retention"
	"github.com/ohmo-dev/ohmo/gateway/internal/upkeep/service"
	"github.com/ohmo-dev/ohmo/internal/files/envfile"
	"github.com/ohmo-dev/ohmo/internal/network/backoff"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	// startPatience allows for a migration and a slow first connection.
	startPatience = time.Minute
	pollInterval  = 25 * time.Millisecond
	// maxSaidBytes is how much is read of what a new gateway has logged.
	maxSaidBytes = 10 << 20
)

func (in *invocation) start(ctx context.Context) error {
	if _, err := in.workspace.Init(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(in.workspace.LogPath()), 0o700); err != nil {
		return err
	}
	// Two starts at once would each find no gateway, and PostgreSQL would take both.
	turn := flock.New(filepath.Join(filepath.Dir(in.workspace.LogPath()), "start.lock"))
	if err := turn.Lock(); err != nil {
		return err
	}
	defer turn.Close()
	switch status, err := control.Find(ctx, in.workspace); {
	case err != nil:
		return err
	case status.Running:
		return fmt.Errorf("the gateway is already running (process %d); use `ohmo gateway restart` to start it afresh", status.PID)
	}
	if err := in.canStart(); err != nil {
		return err
	}
	log, err := openLog(in.workspace.LogPath())
	if err != nil {
		return err
	}
	defer log.Close()
	logStart, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	var status control.Status
	if installed := service.Installed(in.workspace.Dir); installed != nil {
		status, err = in.startService(ctx, installed)
	} else {
		status, err = in.startChild(ctx, log)
	}
	said, _ := io.ReadAll(io.NewSectionReader(log, logStart, maxSaidBytes))
	fmt.Fprint(in.out, pythonimport.ReportIn(string(said)))
	if errors.Is(err, errExited) {
		return fmt.Errorf("%w; %s ends:\n%s", err, in.workspace.LogPath(), clip.Tail(strings.TrimSpace(string(said)), 2000))
	}
	if err != nil {
		return err
	}
	return in.announce(status)
}

func openLog(path string) (*os.File, error) {
	// A gateway that never gets as far as its background jobs would let the log grow.
	if err := retention.SetLogAside(path, time.Now()); err != nil {
		return nil, err
	}
	log, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	if err == nil {
		_ = log.Chmod(0o600) // An older log may be open to others. Not every file system has modes.
	}
	return log, err
}

// startDetached runs `gateway subcommand` in a session of its own, where it
// outlives this terminal and this process group.
func (in *invocation) startDetached(subcommand string, stdout, stderr io.Writer) (*exec.Cmd, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	child := exec.Command(program, "gateway", subcommand, "--workspace", in.workspace.Dir)
	if in.workingDir != "" {
		child.Args = append(child.Args, "--cwd", in.workingDir)
	}
	child.Env, child.Stdout, child.Stderr, child.SysProcAttr = envfile.Inherited(), stdout, stderr, detached()
	return child, child.Start()
}

var errExited = errors.New("the gateway could not start")

// settled reports whether there is no point in waiting longer for a new gateway.
func settled(status control.Status) bool { return status.Ready || len(failures(status)) > 0 }

// startChild returns once the child has settled or ended, or patience has run out.
func (in *invocation) startChild(ctx context.Context, log *os.File) (status control.Status, err error) {
	child, err := in.startDetached("run", log, log)
	if err != nil {
		return status, err
	}
	exited := make(chan error, 1)
	go func() { exited <- child.Wait() }()
	waitUntil(ctx, startPatience, func() bool {
		if len(exited) > 0 {
			return true
		}
		status, _ = control.Find(ctx, in.workspace)
		return status.PID == child.Process.Pid && settled(status)
	})
	switch {
	case len(exited) > 0:
		return status, fmt.Errorf("%w (%s)", errExited, child.ProcessState)
	case status.PID != child.Process.Pid:
		return status, fmt.Errorf("the gateway (process %d) is still starting, and was left to go on; see %s", child.Process.Pid, in.workspace.LogPath())
	}
	return status, nil
}

func (in *invocation) announce(status control.Status) error {
	if status.Ready {
		in.say("The gateway is ready (process %d). Its log is %s.", status.PID, in.workspace.LogPath())
	}
	if len(status.EnabledChannels) == 0 {
		in.say("No chat is set up yet: run `ohmo config`.")
	}
	if _, err := in.settings.Endpoint(in.config.ProviderProfile); err != nil {
		in.say("%v\nTo set it up in a browser, open the link that `ohmo web` prints.", err)
	}
	if status.OwnerCode != "" && len(status.EnabledChannels) > 0 {
		in.say("To become its owner, send the bot this one-time code in a private chat: %s", status.OwnerCode)
	}
	if status.Ready {
		return nil
	}
	return fmt.Errorf("%s\nThe gateway (process %d) was left running and keeps trying. After a change, run `ohmo gateway restart`", whyNotReady(status), status.PID)
}

func failures(status control.Status) []string {
	var reasons []string
	for _, channel := range status.Channels {
		if channel.State == control.Failing {
			reasons = append(reasons, channel.Name+" is failing: "+channel.Error)
		}
	}
	return reasons
}

func whyNotReady(status control.Status) string {
	switch reasons := failures(status); {
	case len(reasons) > 0:
		return strings.Join(reasons, "; ")
	case status.LastError != "":
		return status.LastError
	}
	return "it is still connecting, or is stopping"
}

// waitUntil polls, since what it waits for happens in another process.
func waitUntil(ctx context.Context, patience time.Duration, done func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for !done() {
		if backoff.Sleep(ctx, pollInterval) != nil {
			return false
		}
	}
	return true
}
