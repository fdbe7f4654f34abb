package permission

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/shell"
)

// IsPrivate reports whether a resolved path is one that the conversation's other readers may not see.
func (p Policy) IsPrivate(path string) bool { return len(p.Public) > 0 && !inAny(p.Public, path) }

func inAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return contains(realPath(dir), path) })
}

// WithPrivate returns the verdict for a call that also uses these private paths.
// No mode and no grant lets it run unasked.
func (p Policy) WithPrivate(v Verdict, paths []string) Verdict {
	if len(paths) == 0 || v.Effect == Deny {
		return v
	}
	v.Private = slices.Compact(slices.Sorted(slices.Values(slices.Concat(v.Private, paths))))
	if p.Supervised && v.Host && slices.ContainsFunc(v.Private, func(path string) bool { return inAny(p.Roots, path) }) {
		// The files are the user's to allow and the call is the owner's, and a request goes to one of them.
		return Verdict{Reason: "in a group, this cannot use the user's private files; ask them to send the file here"}
	}
	v.Effect, v.Needs = Ask, nil
	return v
}

var pathInText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`~?/[^\s'"()<>|;&,]+`) })

// privateOf returns the private files and folders that a command names, searches or runs in.
func (p Policy) privateOf(a tool.Action, line shell.Findings) (private []string) {
	named := append([]string{a.Dir}, line.Paths...)
	// A script within the line, such as that of python3 -c, names paths that the shell does not see.
	for _, path := range pathInText().FindAllString(strings.ReplaceAll(a.Command, "$HOME/", "~/"), -1) {
		if path = absolute(path, a.Dir, p.Home); p.Home != "" && contains(p.Home, path) {
			named = append(named, path)
		}
	}
	for _, search := range line.Searches {
		named = append(named, search.Dir)
	}
	if reading, ok := shell.Reads(a.Command, p.Home); ok && reading.Git != shell.NoGit {
		dir, _ := enter(realPath(a.Dir), reading.Cd)
		named = append(named, repositoryOf(dir))
	}
	for _, path := range named {
		path = realPath(path)
		if info, err := os.Stat(path); err == nil && p.IsPrivate(path) && !isProgramOrDevice(path, info) {
			private = append(private, path)
		}
	}
	return private
}

// repositoryOf returns the top of the repository that git would find from dir, or dir.
func repositoryOf(dir string) string {
	for top := dir; top != filepath.Dir(top); top = filepath.Dir(top) {
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			return top
		}
	}
	return dir
}

func isProgramOrDevice(path string, info fs.FileInfo) bool {
	installed := inAny([]string{"/usr", "/bin", "/sbin", "/opt", "/nix"}, path) && info.Mode().IsRegular() && info.Mode()&0o111 != 0
	return installed || info.Mode()&fs.ModeCharDevice != 0 || contains("/proc", path) && !info.Mode().IsRegular() && !info.IsDir()
}

// ForCommand returns the policy that a sandbox enforces on a command, for which these private
// paths have been allowed. Where others read the conversation, it shows nothing else.
func (p Policy) ForCommand(line string, allowed []string) Policy {
	switch {
	case len(p.Public) == 0:
	case len(p.Roots) > 0:
		p.Roots = p.Public
	case !shell.NeedsGitCredentials(line, p.Home): // Those lines hold only git or gh, which need the home folder.
		p.Roots = slices.Concat(p.Public, allowed)
	}
	return p
}
