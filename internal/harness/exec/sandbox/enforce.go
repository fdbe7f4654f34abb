package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/proxy"
)

// Runner returns a tool.Env.Sandbox that hides what the policy closes, keeps what
// it guards from being changed, and shows nothing but its Roots if it has any.
// Nothing is looked at until a command runs.
func (c Config) Runner(policy permission.Policy, workDir string, environ []string) func(ctx context.Context, line, dir string, live io.Writer) (string, error) {
	return func(ctx context.Context, line, dir string, live io.Writer) (string, error) {
		result, err := c.Enforce(ctx, harness.Command{Line: line, Dir: dir, Live: live, Policy: policy, WorkDir: workDir, Environ: environ})
		return result.Output, err
	}
}

// Plan implements [harness.Enforcer].
func (c Config) Plan(ctx context.Context, command harness.Command) harness.CommandPlan {
	j := c.newJob(command)
	plan := harness.CommandPlan{Folders: j.permitFolders(), Writable: j.writableFolders()}
	if b, _ := j.choose(); b != nil {
		plan.Enforces, plan.Push, plan.OpensTargets = b.enforces(j), j.plannedPush(ctx), len(j.targetFolders()) > 0
		plan.NoNetwork = !j.networkEnabled() || plan.Enforces == harness.FoldersOnly && !j.mayGoOnline()
	}
	return plan
}

// Enforce implements [harness.Enforcer].
func (c Config) Enforce(ctx context.Context, command harness.Command) (result harness.CommandResult, err error) {
	j := c.newJob(command)
	defer j.cleanUp()
	b, passedOver := j.choose()
	j.giveSecrets()
	if b == nil {
		if why := j.needsSandbox(); why != "" {
			return result, fmt.Errorf("not run: %s, and there is no sandbox (%s)", why, strings.Join(passedOver, "; "))
		}
		if j.talksToRemote() {
			j.Environ = slices.Concat(j.Environ, j.GitEnviron)
		}
		result.Output, err = j.Run(ctx)
		return result, err
	}
	if j.swapsSecrets() && !j.online() && (!j.networkEnabled() || j.backend != srtName && (!j.isolated() || b.enforces(j) < harness.FoldersAndHosts)) {
		return result, errors.New("not run: a secret is put in on the way to its hosts, and this command would have no network")
	}
	finishGit := func() string { return "" }
	if j.backend != dockerName {
		if err := j.makeOwnFolders(); err != nil {
			return result, fmt.Errorf("cannot make the sandbox's own folders: %w", err)
		}
		if finishGit, err = j.lendCredentials(ctx, command); err != nil {
			return result, fmt.Errorf("not run: %w", err)
		}
		j.limitResources()
		j.setenv("en", "LANGUAGE") // A refusal is told by its English words.
	}
	result.Output, err = b.run(ctx, j)
	var report proxy.Report
	if j.session != nil {
		report = j.session.Close()
	}
	result.Reached = report.Reached
	// A command that timed out may have been trying a refused host all along.
	if notes := refusedHosts(report); notes != "" || ctx.Err() != nil {
		result.Output += notes
	} else {
		result.Output += j.hint(result.Output, err)
	}
	result.Output += finishGit()
	return result, err
}

// needsSandbox says why the command must not run bare, if it must not.
func (j *job) needsSandbox() string {
	switch {
	case j.policy.Supervised:
		return "a member's command runs only in a sandbox"
	case j.permit != nil:
		return "only a sandbox can hold a command to a permit"
	case j.swapsSecrets():
		return "only a sandbox can keep a secret from the command that uses it"
	case j.FailIfUnavailable:
		return "sandbox.fail_if_unavailable is set"
	}
	return ""
}
