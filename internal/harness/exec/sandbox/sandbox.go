package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/proxy"
)

// backend is one way to enforce a layout.
type backend interface {
	run(ctx context.Context, j *job) (string, error)
	// enforces says how much of a permit it can enforce.
	enforces(j *job) harness.Enforcement
	// gaps lists the job's rules that this back end cannot enforce.
	gaps(j *job) []string
}

// job is one command, and the rules that bind it.
type job struct {
	process.Shell
	Config
	policy  permission.Policy
	workDir string
	backend string
	// own is the environment in which the back end's programs, and git, are looked for.
	own []string
	// credentials means that the owner's keys for git are open.
	credentials bool
	// gitFolder is set if git is given a clean one in place of the repository's.
	gitFolder string

	// These are as in [harness.Command].
	permit  *permit.Permit
	inForce func(context.Context) bool
	targets []string
	hosts   []string
	secrets []permit.Secret
	reveal  bool
	group   string

	// store holds the agent's own folders, and the rest are in it. temp is empty if the command uses the machine's.
	store, cache, temp, certificates string
	// session is set once the command has a way to the proxy.
	session *proxy.Session
	// cleanUps are run in reverse when the command has ended.
	cleanUps []func()
}

func (c Config) newJob(command harness.Command) *job {
	if command.Offline {
		c.Network.Enabled = new(false)
	}
	return &job{
		Shell:  process.Shell{Line: command.Line, Dir: command.Dir, Environ: command.Environ, Live: command.Live, Stdin: command.Stdin, Stdout: command.Stdout},
		Config: c, policy: command.Policy, workDir: command.WorkDir, own: process.OwnEnviron(command.Environ, command.WorkDir),
		permit: command.Permit, inForce: command.InForce, targets: command.Targets, hosts: command.Hosts, secrets: command.Secrets, reveal: command.Reveal, group: command.Group,
	}
}

func (j *job) afterwards(cleanUp func()) { j.cleanUps = append(j.cleanUps, cleanUp) }

func (j *job) cleanUp() {
	for _, cleanUp := range slices.Backward(j.cleanUps) {
		cleanUp()
	}
}

func (j *job) getenv(name string) string { return process.Getenv(j.Environ, name) }

// setenv gives variables one value. Unlike a program's arguments, it is hidden from other users.
func (j *job) setenv(value string, names ...string) {
	j.Environ = slices.Clip(j.Environ)
	for _, name := range names {
		j.Environ = append(j.Environ, name+"="+value)
	}
}

// useOwnPath keeps a program that a command has written from passing for one such as ssh or node.
func (j *job) useOwnPath() { j.setenv(process.Getenv(j.own, "PATH"), "PATH") }

// confined reports whether the command is to see only the policy's roots.
func (j *job) confined() bool { return j.policy.Supervised || len(j.policy.Roots) > 0 }

// isolated reports whether the command is to be kept from this machine's services.
func (j *job) isolated() bool { return j.permit != nil || j.policy.Supervised }

const (
	bubblewrapName = "bubblewrap"
	landlockName   = "landlock"
	srtName        = "srt"
	dockerName     = "docker"
)

// choose sets and returns the back end, if any, and says why others were not taken.
func (j *job) choose() (b backend, passedOver []string) {
	if name := platform(); name == "windows" {
		return nil, []string{"Windows has none, but WSL does"}
	} else if len(j.Platforms) > 0 && !slices.Contains(j.Platforms, name) {
		return nil, []string{"sandbox.enabled_platforms leaves out " + name}
	}
	finders := map[string]func(environ []string) (backend, error){
		bubblewrapName: findBubblewrap, landlockName: findLandlock, srtName: findSrt, dockerName: findDocker,
	}
	for _, name := range []string{j.Backend, bubblewrapName, landlockName, srtName} {
		find := finders[name]
		if find == nil {
			continue
		}
		delete(finders, name)
		b, err := find(j.own)
		if err == nil {
			j.backend = name
			return b, passedOver
		}
		passedOver = append(passedOver, fmt.Sprintf("%s cannot be used: %v", name, err))
	}
	return nil, passedOver
}

var platform = sync.OnceValue(func() string {
	if runtime.GOOS == "darwin" {
		return "macos"
	}
	if release, _ := os.ReadFile("/proc/sys/kernel/osrelease"); strings.Contains(strings.ToLower(string(release)), "microsoft") {
		return "wsl"
	}
	return runtime.GOOS
})

var errNotInstalled = errors.New("it is in no system folder on PATH, nor in one such as ~/.local/bin")
