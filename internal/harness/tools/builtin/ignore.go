package builtin

import (
	"path/filepath"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/gitignore"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const maxIgnoreBytes = 1 << 20

// ignorer applies .gitignore files to a depth-first walk. A nil one leaves nothing out.
type ignorer struct {
	read gitignore.Reader
	// open holds the folders from the root to where the walk is.
	open []ignoredIn
}

type ignoredIn struct {
	dir   string
	rules gitignore.Rules
}

// ignoreFrom returns nil if the search names what it wants: a file by a pattern
// with no wildcard, or a folder of which all is ignored, as by "build/*".
func (s *search) ignoreFrom(root string) *ignorer {
	if !strings.ContainsAny(s.pattern, "*?[{") {
		return nil
	}
	read := ignoreReader(s.env)
	rules := gitignore.Above(root, read).Enter(root, read)
	if workDir, _ := s.env.Resolve("."); root != workDir && rules.Ignores(filepath.Join(root, "\x00"), false) {
		return nil
	}
	return &ignorer{read, []ignoredIn{{root, rules}}}
}

func ignoreReader(env tool.Env) gitignore.Reader {
	return func(path string) string {
		// Most folders have none, and looking is cheaper than resolving.
		if !paths.Exists(path) {
			return ""
		}
		data, _ := readWhole(env, path, maxIgnoreBytes) // A closed or unreadable one ignores nothing.
		return clip.Valid(string(data))
	}
}

func (g *ignorer) leavesOut(path string, isDir bool) bool {
	if g == nil {
		return false
	}
	for parent := filepath.Dir(path); g.open[len(g.open)-1].dir != parent; {
		g.open = g.open[:len(g.open)-1]
	}
	rules := g.open[len(g.open)-1].rules
	if rules.Ignores(path, isDir) {
		return true
	}
	if isDir {
		g.open = append(g.open, ignoredIn{path, rules.Enter(path, g.read)})
	}
	return false
}
