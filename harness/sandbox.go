package harness

import (
	"context"
	"io"
	"os"

	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/permit"
)

// Sandbox confines shell commands.
type Sandbox interface {
	// Runner returns what tools get as tool.Env.Sandbox, for an agent with this policy, folder and environment.
	Runner(policy permission.Policy, workDir string, environ []string) func(ctx context.Context, line, dir string, live io.Writer) (string, error)
}

// Enforcer is a [Sandbox] that can hold a command to a permit. Only with one are permits
// for folders offered.
type Enforcer interface {
	// Plan says how a command would run, and changes nothing. For an edit, the
	// command has no line, and its folder is the file's.
	Plan(ctx context.Context, c Command) CommandPlan
	// Enforce runs a command. The result is filled in on failure too.
	Enforce(ctx context.Context, c Command) (CommandResult, error)
}

// Command is a shell line, with all that binds it.
type Command struct {
	Line, Dir string
	// Live gets the output as it comes.
	Live io.Writer
	// Stdin and Stdout are set for a server. The output is then only what it writes to the other stream.
	Stdin, Stdout *os.File
	Policy        permission.Policy
	WorkDir       string
	Environ       []string

	// Permit, if set, has the only folders that the command may change and the only hosts
	// that it may reach. It then gets no credentials for git.
	Permit *permit.Permit
	// Targets are further folders that it is to change, if the sandbox can open them.
	Targets []string
	// Offline keeps it from every host.
	Offline bool
	// InForce, if set, is asked before each request to a host, which is refused once it says no.
	InForce func(context.Context) bool
	// Hosts are those that the call named. Without a permit, they matter only to a supervised
	// user's command, which reaches no private address but these.
	Hosts []string
	// Secrets become variables that hold a placeholder or, with Reveal, the value itself.
	Secrets []permit.Secret
	Reveal  bool
	// Push is what the plan showed to the user, if anything. The command pushes nowhere else.
	Push *permit.Push
	// Group is the same for all commands of one conversation and its tasks. Under a
	// permit they share a private network and a temporary folder.
	Group string
}

// CommandPlan is what a sandbox would make of a command.
type CommandPlan struct {
	Enforces Enforcement
	// NoNetwork means that under a permit it would reach no host, whatever the permit names.
	NoNetwork bool
	// Folders are those that a permit must name for it. There are none if no permit can.
	Folders []string
	// Writable are those that it could change with no permit, apart from temporary ones.
	Writable []string
	// OpensTargets means that [Command.Targets] add to those.
	OpensTargets bool
	// Push is set if all that the line does is to add commits to that one branch, to
	// open its pull request, or both.
	Push *permit.Push
}

// Enforcement is how much of a permit a sandbox can enforce. Each includes those before it.
type Enforcement int

// The degrees of enforcement.
const (
	// NoSandbox means that no back end works here.
	NoSandbox Enforcement = iota
	// NoPermits is a sandbox that can hold no command to a permit.
	NoPermits
	// FoldersOnly can turn the network on or off, but cannot tell hosts apart.
	FoldersOnly
	FoldersAndHosts
)

// CommandResult is what came of a command.
type CommandResult struct {
	// Output ends with a note for the model, if the sandbox refused something.
	Output string
	// Reached lists the hosts that it connected to through the proxy.
	Reached []string
}
