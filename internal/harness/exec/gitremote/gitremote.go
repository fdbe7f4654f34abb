// Package gitremote prepares the lines that get the user's git credentials. An agent can write a
// repository's hooks and configuration, so git is given a clean folder in place of those, and
// the objects and references of the real one.
package gitremote

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/shell"
)

// Line is one that [shell.NeedsGitCredentials], with its repository as it was when read.
type Line struct {
	// commands have no "-C DIR".
	commands [][]string
	git      string
	dir      string
	// repo is nil for a line that clones, or is in no repository.
	repo *repository
}

// Read looks at a line that starts in dir, and runs nothing there. It fails if the
// line cannot safely have credentials.
func Read(ctx context.Context, line, dir, home string, environ []string) (*Line, error) {
	cd, commands := shell.Plain(line, home)
	l := &Line{git: process.Find(environ, "git")}
	var dirs []string
	for _, args := range commands {
		here := from(dir, cd)
		if len(args) > 3 && args[0] == "git" && args[1] == "-C" {
			here, args = from(here, args[2]), slices.Concat(args[:1], args[3:])
		}
		l.commands, dirs = append(l.commands, args), append(dirs, here)
	}
	if len(dirs) > 0 {
		l.dir = dirs[0]
	}
	clones := slices.ContainsFunc(l.commands, isClone)
	switch {
	case len(slices.Compact(dirs)) != 1 || clones && len(l.commands) > 1:
		return nil, errors.New("with credentials, a line can work on one repository; give each, and each clone, a line of its own")
	case clones || l.git == "":
		return l, nil
	case slices.ContainsFunc(slices.Concat(l.commands...), entersSubmodules().MatchString):
		return nil, errors.New("submodules have configuration of their own, so they get no credentials; run git in each")
	}
	var err error
	l.repo, err = openRepository(ctx, l.git, dirs[0])
	return l, err
}

// NamedFile returns a path that an argument of gh may stand for, as in -Fbody.md or body=@notes,
// and for which is holds. It returns "" if there is none.
func (l *Line) NamedFile(is func(path string) bool) string {
	const longestPrefix, longestPath = 100, 4096
	for _, args := range l.commands {
		for _, arg := range args {
			arg, _, _ = strings.Cut(arg, "#") // A label may follow a release's file.
			for i := 0; args[0] == "gh" && len(arg) < longestPath && i < min(len(arg), longestPrefix); i++ {
				if path := from(l.dir, arg[i:]); (i == 0 || arg[0] == '-' || arg[i-1] == '@') && is(path) {
					return path
				}
			}
		}
	}
	return ""
}

var entersSubmodules = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^--recu`) })

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func isClone(args []string) bool {
	return args[1] == "clone" || args[0] == "gh" && len(args) > 2 && (args[2] == "clone" || slices.Contains(args, "--clone"))
}

var networkURL = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(https?|ssh|git)://|^[^/:]+:[^/:]|^[^/:]+:/[^/]`) })

// Local reports whether the line names a repository on this machine. That needs neither
// credentials nor the network, and runs hooks of its own.
func (l *Line) Local() bool {
	return slices.ContainsFunc(l.commands, func(args []string) bool {
		if args[0] != "git" {
			return false
		}
		operands := operandsOf(args[2:])
		if isClone(args) {
			return !slices.ContainsFunc(operands, networkURL().MatchString)
		}
		if l.repo == nil {
			return false
		}
		// An operand may be the value of an option, so a path counts only if it is written as one.
		for _, operand := range append(operands, l.repo.defaultRemote(args[1] == "push")) {
			if urls := l.repo.urls(operand, args[1] == "push"); len(urls) > 0 {
				return !networkURL().MatchString(urls[0])
			} else if networkURL().MatchString(operand) || strings.IndexAny(operand, "/.") == 0 || strings.HasPrefix(operand, "file://") {
				return !networkURL().MatchString(operand)
			}
		}
		return false
	})
}

func operandsOf(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
}
