package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/shell"
)

// backend is one way to enforce a layout.
type backend interface {
	run(ctx context.Context, j *job) (string, error)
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
	// credentials means that the owner's keys for git are open.
	credentials bool
}

// Runner returns a tool.Env.Sandbox that hides what the policy closes, keeps what
// it guards from being changed, and shows nothing but its Roots if it has any.
// Nothing is looked at until a command runs.
func (c Config) Runner(policy permission.Policy, workDir string, environ []string) func(ctx context.Context, line, dir string, live io.Writer) (string, error) {
	return func(ctx context.Context, line, dir string, live io.Writer) (string, error) {
		j := &job{Shell: process.Shell{Line: line, Dir: dir, Environ: environ, Live: live}, Config: c, policy: policy, workDir: workDir}
		if j.credentials = !j.confined() && shell.NeedsGitCredentials(line, policy.Home); j.credentials {
			j.Environ = slices.Concat(environ, c.GitEnviron)
		}
		b, passedOver := j.choose()
		switch {
		case b == nil && c.FailIfUnavailable:
			return "", fmt.Errorf("not run: sandbox.fail_if_unavailable is set, and there is no sandbox (%s)", strings.Join(passedOver, "; "))
		case b == nil:
			return j.Run(ctx)
		}
		output, err := b.run(ctx, j)
		if ctx.Err() == nil {
			output += j.hint(output, err)
		}
		return output, err
	}
}

// confined reports whether the command is to see only the policy's roots.
func (j *job) confined() bool { return j.policy.Supervised || len(j.policy.Roots) > 0 }

func (j *job) online() bool {
	if j.Network.Enabled != nil {
		return *j.Network.Enabled
	}
	return j.backend != dockerName && (j.backend == srtName || len(j.Network.AllowedDomains) == 0)
}

var (
	refusal = regexp.MustCompile(`(?i)read-only file ?system|permission denied|operation not permitted|\bE(ACCES|ROFS|PERM)\b|resource busy|^bwrap: |` +
		`no new privileges|host key verification|could not read username|gh auth login|failed to sign|docker daemon|connect to .*bus|network allowlist`)
	noNetwork      = regexp.MustCompile(`(?i)resolv|resolution|unreachable|connection refused|connect to|\bE(NOTFOUND|AI_AGAIN)\b`)
	seesProcesses  = regexp.MustCompile(`(^|[\s;&|(])(ps|pgrep|pkill|pidof|top|lsof|killall)(\s|$)`)
	reachesRemotes = regexp.MustCompile(`\bgit\b.*\b(push|fetch|pull|clone)\b|\bgh\s`)
)

// hint tells the model what to do about a command that seems to have been blocked.
func (j *job) hint(output string, err error) string {
	const remedy = " If that is in the way, call again with outside_sandbox set, which asks the owner.]"
	// In "a; b" a refusal need not show in the exit status.
	blocked := err != nil && (refusal.MatchString(output) || !j.online() && noNetwork.MatchString(output)) ||
		strings.Contains(output, ": Read-only file system\n") || strings.Contains(output, ": Permission denied\n")
	switch {
	case err == nil && j.credentials:
		// Git complains that it cannot store a credential, after a push that must not be repeated.
	case blocked && !j.credentials && !j.confined() && reachesRemotes.MatchString(j.Line):
		return "\n[In the sandbox, git push, fetch, pull and clone, and gh, have credentials only in a line with no other command." + remedy
	case blocked && !j.online():
		return "\n[This ran in a sandbox, which limits writes, hides credentials and has no network." + remedy
	case blocked:
		return "\n[This ran in a sandbox, which limits writes and hides credentials." + remedy
	case seesProcesses.MatchString(j.Line):
		return "\n[This ran in a sandbox, which may hide or protect other processes." + remedy
	}
	return ""
}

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
		b, err := find(j.Environ)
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

var errNotInstalled = errors.New("it is not on PATH")
