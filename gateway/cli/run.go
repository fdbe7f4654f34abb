package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/ohmo-dev/ohmo/gateway"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/control"
	"github.com/ohmo-dev/ohmo/internal/files/envfile"
	"github.com/ohmo-dev/ohmo/workspace"
)

// pidVariable tells a command that it was started by the gateway with this process id.
const pidVariable = "OHMO_GATEWAY_PID"

var errRestart = errors.New("restart")

func (in *invocation) run(ctx context.Context) error {
	// With these, an ohmo command that the agent runs finds this gateway.
	if err := errors.Join(os.Setenv(pidVariable, strconv.Itoa(os.Getpid())), os.Setenv("OHMO_WORKSPACE", in.workspace.Dir)); err != nil {
		return err
	}
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	if err := notifyOfCommands(signals); err != nil {
		return err
	}
	for {
		again, err := in.serve(ctx, signals)
		if !again {
			return err
		}
		if canReplaceProcess {
			return errors.Join(err, replaceProcess())
		}
	}
}

// serve runs one gateway, and reports whether another is to follow it.
func (in *invocation) serve(ctx context.Context, signals <-chan os.Signal) (again bool, err error) {
	if err := envfile.Load(in.workspace.EnvPath()); err != nil {
		return false, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stopping, done := make(chan struct{}), make(chan struct{})
	defer close(done)
	go in.obey(signals, cancel, stopping, done)

	options := gateway.Options{Workspace: workspace.Workspace(in.workspace), WorkingDir: in.workingDir, Out: in.out, Log: os.Stderr, Doctor: doctorOf(in.workspace, in.workingDir)}
	options.Restart = func() (func(), error) {
		control.KeepPort(in.workspace)
		return func() { cancel(errRestart) }, newInvocation(in.workspace, in.workingDir, in.out).canStart()
	}
	err = gateway.Run(ctx, options)
	select {
	case <-stopping:
		return false, err
	default:
		return errors.Is(context.Cause(ctx), errRestart), err
	}
}

// obey starts the drain at the first signal. It closes stopping when asked to
// stop, which beats a restart, and exits at once when asked a second time.
func (in *invocation) obey(signals <-chan os.Signal, drain context.CancelCauseFunc, stopping chan<- struct{}, done <-chan struct{}) {
	asked := false
	for {
		select {
		case <-done:
			return
		case received := <-signals:
			switch {
			case received != os.Interrupt && received != syscall.SIGTERM:
				if err := newInvocation(in.workspace, in.workingDir, in.out).canStart(); err != nil {
					fmt.Fprintln(in.secrets.Writer(os.Stderr), "The gateway was not restarted:", err)
				} else {
					drain(errRestart)
				}
			case asked:
				os.Exit(1)
			default:
				asked = true
				close(stopping)
				drain(nil)
			}
		}
	}
}

// canStart finds what would keep a new gateway from starting, before the old one is stopped.
func (in *invocation) canStart() error {
	program, err := os.Executable()
	if err == nil {
		_, err = os.Stat(program)
	}
	if err == nil && in.config != nil {
		_, err = in.bots()
	}
	return errors.Join(in.configErr, in.settingsErr, err)
}
