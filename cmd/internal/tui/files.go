package tui

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
)

const mostFiles = 20_000

// files are the choices after an @.
type files []slash.Choice

// listFiles returns the files and folders under dir, but for those that git ignores.
func listFiles(dir string) (choices files) {
	if rest, ok := strings.CutPrefix(dir+"/", "~/"); ok {
		home, _ := os.UserHomeDir()
		dir = filepath.Join(home, rest)
	}
	names := tracked(dir)
	if len(names) == 0 {
		names = walk(cmp.Or(dir, "."))
	}
	// The top of the tree comes first.
	depth := func(name string) int { return strings.Count(strings.TrimSuffix(name, "/"), "/") }
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(depth(a)-depth(b), cmp.Compare(a, b)) })
	for _, name := range names[:min(len(names), mostFiles)] {
		choices = append(choices, slash.Choice{Label: name, Value: name})
	}
	return choices
}

func tracked(dir string) (names []string) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	// The file monitor and fetching are off, since a repository's own configuration could name any program for them.
	environ := process.OwnEnviron([]string{"HOME=" + os.Getenv("HOME"), "PATH=" + os.Getenv("PATH"), "GIT_ALLOW_PROTOCOL=none"}, dir)
	git := exec.CommandContext(ctx, process.Find(environ, "git"), "-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	git.Dir, git.Env = dir, environ
	out, err := git.Output()
	if err != nil {
		return nil
	}
	seen := map[string]bool{"": true, "./": true}
	for name := range strings.SplitSeq(string(out), "\x00") {
		for ; !seen[name]; name = path.Dir(strings.TrimSuffix(name, "/")) + "/" {
			seen[name], names = true, append(names, name)
		}
	}
	return names
}

// walk goes breadth first, so that the limit cuts off only the deepest files of a huge tree.
func walk(dir string) (names []string) {
	for queue := []string{""}; len(queue) > 0 && len(names) < mostFiles; queue = queue[1:] {
		entries, _ := os.ReadDir(filepath.Join(dir, queue[0])) // What cannot be read is not offered.
		for _, e := range entries {
			name := queue[0] + e.Name()
			if e.IsDir() {
				if name += "/"; !strings.HasPrefix(e.Name(), ".") && e.Name() != "node_modules" {
					queue = append(queue, name)
				}
			}
			names = append(names, name)
		}
	}
	return names
}
