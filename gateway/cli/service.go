package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/control"
	"github.com/ohmo-dev/ohmo/gateway/internal/upkeep/service"
	"github.com/ohmo-dev/ohmo/internal/files/envfile"
)

// managerInterval is how often the manager is asked about a gateway that does not answer yet.
const managerInterval = 250 * time.Millisecond

func (in *invocation) install(ctx context.Context) error {
	job, err := in.job()
	if err != nil {
		return err
	}
	status, err := control.Find(ctx, in.workspace)
	switch {
	case err != nil:
	case startedBy(status):
		err = errors.New("run this in a terminal: the agent's shell lacks the secrets that the service needs")
	case status.Running:
		err = in.canReplace(status)
	default:
		err = in.canStart()
	}
	if err != nil {
		return err
	}
	if _, err := in.workspace.Init(); err != nil {
		return err
	}
	s, err := service.Available(in.workspace.Dir)
	if err != nil {
		return err
	}
	if err := s.Install(ctx, job); err != nil {
		return err
	}
	variables := in.unrecorded()
	if err := envfile.Update(in.workspace.EnvPath(), variables); err != nil {
		return err
	}
	in.say("Installed %s, with this shell's PATH.", s.File())
	if len(variables) > 0 {
		in.say("Recorded in %s: %s.", in.workspace.EnvPath(), names(variables))
	}
	if caveat := s.Caveat(ctx); caveat != "" {
		in.say("%s", caveat)
	}
	if status.Running {
		if err := in.stop(ctx); err != nil {
			return err
		}
	}
	in.workingDir = "" // It is recorded.
	return in.start(ctx)
}

func (in *invocation) job() (service.Job, error) {
	program, err := lastingProgram()
	job := service.Job{Command: []string{program, "gateway", "run", "--workspace", in.workspace.Dir}, Log: in.workspace.LogPath()}
	if in.workingDir != "" {
		job.Command = append(job.Command, "--cwd", in.workingDir)
	}
	// A relative entry would be searched in whatever folder the agent works in.
	folders := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
	job.Path = strings.Join(folders, string(filepath.ListSeparator))
	return job, err
}

// lastingProgram prefers the path that this program was called by, since a package
// manager's link outlives the version that it leads to.
func lastingProgram() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	called, _ := exec.LookPath(os.Args[0])
	called, _ = filepath.Abs(called)
	self, _ := os.Stat(program)
	if info, err := os.Stat(called); err == nil && os.SameFile(info, self) {
		program = called
	}
	if strings.Contains(program, string(filepath.Separator)+"go-build") {
		return "", errors.New("`go run` does not keep its program; run `go install ./cmd/ohmo`, and then `ohmo gateway install`")
	}
	return program, nil
}

func (in *invocation) uninstall(ctx context.Context) error {
	s := service.Installed(in.workspace.Dir)
	if s == nil {
		in.say("No service is installed for %s.", in.workspace.Dir)
		return nil
	}
	if status, _ := control.Find(ctx, in.workspace); startedBy(status) {
		return errors.New("run this in a terminal: the agent's shell would end with the gateway, before the service is removed")
	}
	if err := in.stop(ctx); err != nil {
		return err
	}
	if err := s.Uninstall(ctx); err != nil {
		return err
	}
	in.say("Removed %s. Your data stays in %s, and so do the secrets in %s.", s.File(), in.workspace.Dir, filepath.Base(in.workspace.EnvPath()))
	return nil
}

// startService returns once the gateway has settled or ended, or patience has run out.
func (in *invocation) startService(ctx context.Context, s service.Service) (status control.Status, err error) {
	if variables := in.unrecorded(); len(variables) > 0 {
		in.say("The service does not get this shell's %s. `ohmo gateway install` records them.", names(variables))
	}
	if in.workingDir != "" {
		in.say("The service does not get --cwd. `ohmo gateway install` records it.")
	}
	if err := s.Start(ctx); err != nil {
		return status, fmt.Errorf("%w\nTo run the gateway without %s, use `ohmo gateway uninstall` first", err, s.Manager())
	}
	exited, asked := false, time.Now()
	waitUntil(ctx, startPatience, func() bool {
		if status, _ = control.Find(ctx, in.workspace); !status.Running && time.Since(asked) > managerInterval {
			exited, asked = s.Exited(ctx), time.Now()
		}
		return exited || settled(status)
	})
	switch {
	case exited:
		return status, fmt.Errorf("%w (%s keeps trying until `ohmo gateway stop`)", errExited, s.Manager())
	case !status.Running:
		return status, fmt.Errorf("the service is still starting, and was left to go on; see %s", in.workspace.LogPath())
	}
	return status, nil
}

func names(variables map[string]string) string {
	return strings.Join(slices.Sorted(maps.Keys(variables)), ", ")
}
