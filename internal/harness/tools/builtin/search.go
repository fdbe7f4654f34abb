package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// search is a walk over the paths under a root that match a glob.
type search struct {
	env tool.Env
	// root is as the model wrote it, so that results can be passed to other tools
	// and the rules see them under that name too.
	root, pattern string
	limit         int
	timeout       time.Duration

	results []string
	cut     bool
	// ignored reports that .gitignore kept the walk from something.
	ignored bool
	// opensFiles keeps the walk from secret files, and secrets lists those that it met.
	opensFiles bool
	secrets    []string
}

// newSearch moves the pattern's leading folders into the root.
func newSearch(env tool.Env, root, pattern string, limit int, timeout time.Duration) (search, error) {
	if !doublestar.ValidatePattern(filepath.ToSlash(pattern)) {
		return search{}, fmt.Errorf("%q is not a valid glob: check its brackets and braces", pattern)
	}
	base, rest := doublestar.SplitPattern(filepath.ToSlash(pattern))
	switch {
	case base == ".":
	case root == "" || filepath.IsAbs(base) || base == "~" || strings.HasPrefix(base, "~/"):
		root = base
	default:
		root = under(root, base)
	}
	root = cmp.Or(root, ".")
	_, err := env.Resolve(root)
	return search{env: env, root: root, pattern: cmp.Or(rest, "*"), limit: limit, timeout: timeout}, err
}

// under does not clean the path, because "link/.." is not the folder of the link.
func under(root, path string) string {
	if root == "." && path[0] != '~' {
		return path
	}
	return strings.TrimSuffix(root, "/") + "/" + path
}

// add records a result, and reports whether to look for more.
func (s *search) add(result string) bool {
	if s.cut = len(s.results) == s.limit; !s.cut {
		s.results = append(s.results, clip.Valid(result))
	}
	return !s.cut
}

// visitor gets a match that the rules leave open, as it is shown and resolved.
type visitor func(ctx context.Context, shown, resolved string, isDir bool)

// run returns the results that visit added, with a note if there may be more.
func (s *search) run(ctx context.Context, visit visitor) (string, error) {
	timed, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	err := s.walk(timed, visit)
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case s.cut:
		s.results = append(s.results, fmt.Sprintf("[Cut at the limit of %d: narrow the search or raise limit.]", s.limit))
	case timed.Err() != nil:
		s.results = append(s.results, fmt.Sprintf("[Cut after %s, before everything was searched: narrow the search.]", s.timeout))
	case err != nil:
		return "", err
	case len(s.results) == 0 && s.ignored:
		return "(no matches; to search what .gitignore leaves out, give its path as root)", nil
	case len(s.results) == 0:
		return "(no matches)", nil
	}
	return strings.Join(s.results, "\n"), nil
}

func (s *search) walk(ctx context.Context, visit visitor) error {
	root, err := s.env.Resolve(s.root)
	if err != nil {
		return err
	}
	info, err := os.Stat(root)
	if err != nil {
		return failure("search", s.root, err)
	}
	if !info.IsDir() {
		if doublestar.MatchUnvalidated(s.pattern, filepath.Base(s.root)) {
			visit(ctx, s.root, root, false)
		}
		return nil
	}
	anyDepth, depth := strings.Contains(s.pattern, "**"), strings.Count(s.pattern, "/")
	ignore := s.ignoreFrom(root)
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case s.cut || ctx.Err() != nil:
			return fs.SkipAll
		case path == root && err != nil:
			return failure("search", s.root, err)
		case path == root || errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		}
		relative := strings.TrimPrefix(filepath.ToSlash(path[len(root):]), "/")
		matches := doublestar.MatchUnvalidated(s.pattern, relative)
		if !matches && !entry.IsDir() {
			return nil
		}
		if ignore.leavesOut(path, entry.IsDir()) {
			s.ignored = true
			return skip(entry)
		}
		shown := under(s.root, relative)
		resolved, refusal := s.env.Resolve(shown)
		if errors.Is(refusal, permission.ErrSecret) {
			if s.opensFiles {
				s.secrets = append(s.secrets, shown)
				return nil
			}
			refusal = nil
		}
		open := refusal == nil && entry.Name() != ".git"
		if open && matches {
			visit(ctx, shown, resolved, entry.IsDir())
		}
		if entry.IsDir() && (!open || !anyDepth && strings.Count(relative, "/") >= depth) {
			return fs.SkipDir
		}
		return nil
	})
}

func skip(entry fs.DirEntry) error {
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}
