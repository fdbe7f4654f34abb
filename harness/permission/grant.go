package permission

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/shell"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/winshell"
)

// editGrant is the Tool of a grant for changing files.
const editGrant = "edit"

// Label completes "Always allow …". It is never shortened, so a caller that
// cuts it to fit a button must also show it whole.
func (g Grant) Label() string {
	switch {
	case g.Tool == editGrant && g.Scope == "":
		return "edits in " + filepath.Base(g.Dir)
	case g.Tool == editGrant:
		return "edits to " + g.Scope
	case g.Scope == "":
		return g.Tool
	}
	return g.Scope
}

func (p Policy) needs(toolName, workDir string, a tool.Action) []Grant {
	switch {
	case usesSecrets(a), a.ActsOn != "", a.Job != "" && !a.Uses.IsZero(), p.Supervised && len(a.Uses.Hosts) > 0:
		// A grant names neither secrets nor hosts, and a host would open a private address to a supervised user.
		return nil
	case a.Command == "" && a.Path != "":
		return []Grant{p.editNeed(workDir, realPath(absolute(a.Path, workDir, p.Home)))}
	case a.Path != "" || toolName == editGrant:
		// No grant is offered: one label cannot describe both a command and an edit, and a tool named
		// "edit" must not gain the grant for file edits.
		return nil
	case a.Command != "":
		return p.commandNeeds(toolName, realPath(a.Dir), a.Command)
	}
	return []Grant{{Tool: toolName, Dir: workDir}}
}

func (p Policy) commandNeeds(toolName, dir, line string) []Grant {
	cd, scopes := shell.Scopes(line, p.Home)
	dir, ok := enter(dir, cd)
	if !ok {
		return nil
	}
	var needs []Grant
	for _, scope := range scopes {
		needs = append(needs, Grant{Tool: toolName, Dir: dir, Scope: scope})
	}
	return needs
}

// enter returns where a cd leads from dir, and false if that is not certain: the
// shell reads "link/.." in either way, depending on what exists.
func enter(dir, cd string) (string, bool) {
	if cd = winshell.Host().NativePath(cd); winshell.Host().Windows && strings.IndexAny(cd, `/\`) == 0 {
		return "", false // It is one of Git Bash's mounts.
	}
	moved := absolute(cd, dir, "")
	return realPath(moved), realPath(moved) == realPath(filepath.Clean(moved))
}

func (p Policy) editNeed(workDir, file string) Grant {
	// Hooks and configuration under .git run commands, so a folder's grant must
	// not reach them.
	names := strings.Split(file, separator)
	if i := gitFolderIn(names); i > 0 {
		dir := filepath.Clean(strings.Join(names[:i], separator) + separator)
		return Grant{Tool: editGrant, Dir: dir, Scope: strings.Join(names[i:], "/")}
	}
	if contains(workDir, file) {
		return Grant{Tool: editGrant, Dir: workDir}
	}
	home := realPath(p.Home)
	for dir := filepath.Dir(file); !contains(dir, home) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return Grant{Tool: editGrant, Dir: dir}
		}
	}
	return Grant{Tool: editGrant, Dir: filepath.Dir(file), Scope: filepath.Base(file)}
}

// gitFolderIn returns the position of ".git" among the names of a path, or -1.
func gitFolderIn(names []string) int {
	return slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, ".git") })
}

func contains(dir, path string) bool {
	r := pathRules{ignoreCase: ignoresCase}
	return strings.HasPrefix(r.key(path), r.key(dir))
}
