package harness

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/shell"
)

// PermitHolder is an [Approver] that keeps permits. Only with one are permits offered.
type PermitHolder interface {
	// Permits returns the permit of the task under way, which may be zero, and those that last.
	// It is also called, concurrently, while a command runs.
	Permits(ctx context.Context) (task permit.Permit, lasting []permit.Permit, err error)
}

// boundary is how a prepared call stands to permits.
type boundary struct {
	// need is the least that a permit must allow for the call to run under it, and offer what the
	// user is asked for. Both are zero if no permit can cover the call.
	need, offer permit.Permit
	// uses and runsIn are as in [Request].
	uses      permit.Permit
	runsIn    string
	noSandbox bool
}

var (
	errNoSandboxForMember = errors.New("denied: this user's commands run only in a sandbox, and none works on this machine; the owner can see why with ohmo doctor")
	errMixedPush          = errors.New(`git push gets the user's credentials only in a line with no other command, pipe or substitution. Make the push a call of its own, as in "git push -u origin fix"`)
	errNoSandboxForSecret = errors.New("denied: secrets are given only to commands in a sandbox, and this one would run in none")
)

// planBoundary works out what a call needs of a permit, and what will bind its command.
func (r *run) planBoundary(ctx context.Context, p *prepared) error {
	a := p.action
	if p.caution == NewSite {
		p.need.Sites = siteOf(a.Fetches)
		if p.offer = p.need; a.ActsOn != "" {
			p.offer = permit.Permit{Acts: siteOf(a.ActsOn)}
		}
		return nil
	}
	if a.ActsOn != "" && !a.ReadOnly {
		p.need.Acts = siteOf(a.ActsOn)
		p.offer = p.need
		return nil
	}
	if a.Command == "" && a.Job == "" && !p.verdict.Permittable {
		return nil
	}
	c := Command{Line: a.Command, Dir: a.Dir, Policy: r.Policy.ForCommand(a.Command, p.verdict.Private), WorkDir: r.Dir, Environ: r.Environ, Group: r.Group}
	if a.Path != "" {
		c.Dir = filepath.Dir(a.Path)
	}
	if a.Command != "" && p.verdict.Effect == permission.Ask {
		c.Targets = shell.Scan(a.Command, a.Dir, r.Policy.Home).Targets
	}
	var plan CommandPlan
	enforcer, enforces := r.Sandbox.(Enforcer)
	if enforces {
		plan = enforcer.Plan(ctx, c)
	}
	p.noSandbox = a.Command != "" && (r.Sandbox == nil || enforces && plan.Enforces == NoSandbox)
	if p.noSandbox && enforces && r.Policy.Supervised {
		return errNoSandboxForMember
	}
	if plan.OpensTargets {
		p.verdict.Needs = nil // A grant is for one folder.
	}
	if plan.Enforces != NoSandbox && r.pushesWithoutCredentials(*p) {
		return errMixedPush
	}
	if a.Command != "" && a.Job == "" {
		p.runsIn = shell.OwnFolder(a.Command, r.Policy.Home)
		if p.folders = plan.Writable; !enforces {
			p.folders = []string{resolved(r.Dir)}
		}
	}
	var err error
	if c.Secrets, p.uses, err = r.secretsFor(ctx, a.Uses); err != nil {
		return err
	}
	if len(c.Secrets) > 0 && (plan.Enforces == NoSandbox || a.Unconfined) {
		return errNoSandboxForSecret
	}
	c.Hosts, c.Reveal, c.Push = p.uses.Hosts, len(a.Uses.Revealed) > 0, plan.Push
	// It runs unasked, and an earlier command may have put a program of that name on PATH.
	c.Offline = p.verdict.ReadOnly
	p.attached.command = c
	switch {
	case p.verdict.ReadOnly && plan.Enforces >= FoldersOnly:
		return r.shareTemp(ctx, *p)
	case a.Job != "":
		p.uses = r.jobPermit(*p, plan)
	case plan.Push != nil && !a.Unconfined && len(c.Secrets) == 0:
		p.uses.Pushes = []permit.Push{*plan.Push}
		p.need, p.offer = permit.Permit{Pushes: p.uses.Pushes}, permit.Permit{Pushes: p.uses.Pushes}
	case p.verdict.Permittable && plan.Enforces >= FoldersOnly:
		p.need, p.offer = r.folderPermit(*p, plan)
	}
	return nil
}

// pushesWithoutCredentials reports whether the model asks for a push that would cost a tap and then fail.
func (r *run) pushesWithoutCredentials(p prepared) bool {
	a := p.action
	return p.verdict.Pushes && p.verdict.Effect == permission.Ask && a.Job == "" && !a.Unconfined && a.Uses.IsZero() &&
		!r.Policy.Supervised && !r.history.lastStep()[0].Direct && !shell.NeedsGitCredentials(a.Command, r.Policy.Home)
}

// shareTemp has a command that only reads see the temporary folder of the commands that a permit let run.
func (r *run) shareTemp(ctx context.Context, p prepared) error {
	if !strings.Contains(p.action.Command, "/tmp") {
		return nil
	}
	held, _, err := r.heldPermit(ctx, permit.Permit{Folders: p.folders})
	if held != nil {
		p.attached.command.Permit = &permit.Permit{}
	}
	return err
}

// siteOf returns the host of an address, or none if no permit could name it.
func siteOf(address string) []string {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return nil
	}
	host, err := permit.HostOf(parsed)
	if err != nil {
		return nil
	}
	return []string{host}
}

// secretsFor looks up the secrets that a call names. The hosts that they are sent to are added to its own.
func (r *run) secretsFor(ctx context.Context, uses permit.Permit) (secrets []permit.Secret, _ permit.Permit, _ error) {
	for _, name := range slices.Concat(uses.Secrets, uses.Revealed) {
		if r.Secret == nil {
			return nil, uses, errors.New("no secrets are stored here")
		}
		secret, err := r.Secret(ctx, name)
		if err != nil {
			return nil, uses, err
		}
		secrets, uses = append(secrets, secret), uses.With(permit.Permit{Hosts: secret.Hosts})
	}
	return secrets, uses, nil
}

// folderPermit returns the need and the offer of an edit or a command.
func (r *run) folderPermit(p prepared, plan CommandPlan) (need, offer permit.Permit) {
	a := p.action
	if plan.NoNetwork && len(p.uses.Hosts) > 0 {
		return need, offer // The prompt would claim hosts that the command could not reach.
	}
	offer = enforceable(p.uses.With(permit.Permit{Folders: r.openFolders(plan.Folders)}), plan.Enforces)
	target := a.Path
	if need = offer; a.Command != "" {
		target = commandFolder(a.Command, a.Dir, r.Policy.Home)
	}
	here := permit.Permit{Folders: []string{target}}
	if !offer.Covers(here) {
		return permit.Permit{}, permit.Permit{}
	}
	// The working folder is offered too, since later calls start there, but this call may do without it.
	others := slices.DeleteFunc(slices.Clone(offer.Folders), func(dir string) bool { return dir == resolved(r.Dir) })
	if a.Command == "" {
		need = here
	} else if (permit.Permit{Folders: others}).Covers(here) {
		need.Folders = others
	}
	// A supervised user decides their own edits, and must not thereby allow commands.
	if r.Policy.Supervised && !p.verdict.Host || r.touchesTrusted(offer.Folders) {
		return need, permit.Permit{}
	}
	if plan.Enforces == FoldersAndHosts && !plan.NoNetwork && slices.ContainsFunc(offer.Folders, listsPackages) {
		offer = offer.With(permit.Permit{Hosts: []string{permit.Registries}})
	}
	return need, offer
}

// jobPermit returns the permit that a job is given if the user agrees to it.
func (r *run) jobPermit(p prepared, plan CommandPlan) permit.Permit {
	a, uses := p.action, p.uses
	uses.Folders = r.openFolders(plan.Folders)
	bounded := plan.Enforces >= FoldersOnly && !r.touchesTrusted(uses.Folders) && uses.Covers(permit.Permit{Folders: []string{commandFolder(a.Command, a.Dir, r.Policy.Home)}})
	switch {
	case a.Command != "" && (!bounded || p.verdict.Pushes || len(p.verdict.Secrets)+len(p.verdict.Private) > 0 || shell.NeedsGitCredentials(a.Command, r.Policy.Home)):
		// Its one command is agreed to as it stands.
		if uses.Folders, uses.Sites = nil, nil; plan.Push != nil {
			uses.Pushes = []permit.Push{*plan.Push}
		}
	case !bounded:
		uses = permit.Permit{Sites: uses.Sites, Acts: uses.Acts}.With(permit.Permit{Sites: a.Uses.Hosts})
	default:
		if a.Command != "" || plan.Enforces == FoldersAndHosts {
			uses.Hosts, uses.Sites = slices.Concat(uses.Hosts, uses.Sites), nil
		}
		uses = enforceable(uses, plan.Enforces)
	}
	return uses
}

// givenToJob returns the permit of a job that is made on a basis. One that nobody was asked about may
// fetch from the hosts that it names, and its commands are judged at each run.
func (p prepared) givenToJob(basis Basis) *permit.Permit {
	if basis != ByConsent {
		return new(permit.Permit{Sites: p.action.Uses.Sites}.With(permit.Permit{Sites: p.action.Uses.Hosts}))
	}
	return &p.uses
}

// enforceable widens a permit's hosts to the whole network, where a sandbox cannot tell them apart.
func enforceable(p permit.Permit, enforces Enforcement) permit.Permit {
	if enforces == FoldersOnly && len(p.Hosts) > 0 {
		p.Hosts = []string{permit.AnyHost}
	}
	return p.With(permit.Permit{})
}

func commandFolder(line, dir, home string) string {
	cd := shell.LeadingCd(line, home)
	if !filepath.IsAbs(cd) {
		cd = filepath.Join(dir, cd)
	}
	return resolved(cd)
}

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return filepath.Clean(path)
}

// openFolders leaves out the folders that the rules close here, as a group closes a person's own.
func (r *run) openFolders(folders []string) []string {
	resolve := r.Policy.Resolver(r.Dir)
	return slices.DeleteFunc(slices.Clone(folders), func(dir string) bool {
		target, err := resolve(dir)
		return err != nil || target != dir || r.Policy.IsPrivate(dir)
	})
}

func (r *run) touchesTrusted(folders []string) bool {
	return slices.ContainsFunc(r.Policy.Trusted, func(trusted string) bool {
		return paths.InAny(folders, trusted) || slices.ContainsFunc(folders, func(dir string) bool { return paths.InAny([]string{trusted}, dir) })
	})
}

var packageLists = []string{"package.json", "go.mod", "pyproject.toml", "requirements.txt", "Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts", "Gemfile"}

// listsPackages reports whether a folder is a project that downloads packages to build.
func listsPackages(dir string) bool {
	return slices.ContainsFunc(packageLists, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

// heldPermit returns the first permit that covers a need, or nil, and the permit of the task.
func (r *run) heldPermit(ctx context.Context, need permit.Permit) (held *permit.Permit, task permit.Permit, err error) {
	holder, ok := r.Approver.(PermitHolder)
	if !ok || need.IsZero() {
		return nil, task, nil
	}
	task, lasting, err := holder.Permits(ctx)
	for _, p := range append([]permit.Permit{task}, lasting...) {
		if p.Covers(need) {
			return &p, task, err
		}
	}
	return nil, task, err
}

// offerFor returns the permit that a request offers. One for folders takes in what the task's commands
// may already do, so that the prompt shows the whole of it.
func (r *run) offerFor(p prepared, task permit.Permit) *permit.Permit {
	if _, ok := r.Approver.(PermitHolder); !ok || p.offer.IsZero() {
		return nil
	}
	if len(p.offer.Folders) == 0 {
		return &p.offer
	}
	task.Sites, task.Acts, task.Pushes = nil, nil, nil
	return new(task.With(p.offer))
}

// bind holds a call's command to a permit.
func (r *run) bind(p prepared, held permit.Permit) {
	if len(p.need.Folders) == 0 {
		return
	}
	bound := permit.Permit{Folders: r.openFolders(held.Folders), Hosts: held.Hosts}
	p.attached.command.Permit = &bound
	p.attached.command.InForce = func(ctx context.Context) bool {
		still, _, err := r.heldPermit(ctx, bound)
		return err == nil && still != nil
	}
}
