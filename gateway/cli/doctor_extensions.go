package cli

import (
	"cmp"
	"os"
	"slices"

	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/harness/loader"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// checkExtensions reads what the owner has in the working folder, and runs none of it.
func (e *examination) checkExtensions() {
	if e.settings == nil {
		return
	}
	home, _ := os.UserHomeDir() // The settings were found without it.
	dir := cmp.Or(e.workingDir, e.config.WorkingDir)
	policy := permission.Policy{Rules: e.settings.Permission, Home: home, Closed: slices.Concat(e.workspace.SecretPaths(), e.settings.SecretPaths())}
	found := loader.Inspect(e.settings, loader.Options{Workspace: e.workspace.Dir}, loader.Place{Dir: dir, Resolve: policy.Resolver(dir)})
	e.ok("extensions", "skills: %d, hooks: %d, plugins: %d, instruction files: %d", len(found.Skills), len(found.Hooks), len(found.Plugins), len(found.Instructions))
	for _, problem := range found.Problems {
		e.problem("extensions", "%s", md.Visible(problem))
	}
}
