package permission

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Resolver returns a tool.Env.Resolve for the working folder dir. It is safe for
// concurrent use, and does no work until it is first called. Links in the
// policy's own paths are followed then, so make a new one for each turn. It
// fails with [ErrSecret] for a file that needs consent.
func (p Policy) Resolver(dir string) func(path string) (string, error) {
	rules := sync.OnceValue(func() *pathRules { return newPathRules(p, dir, ignoresCase) })
	return func(path string) (string, error) {
		target, links, err := rules().resolve(path)
		if err == nil && isSecret(target, links...) {
			err = fmt.Errorf("%s: %w", path, ErrSecret)
		}
		return target, err
	}
}

const ignoresCase = runtime.GOOS == "darwin" || runtime.GOOS == "windows"

// pathRules is a policy's rules about paths, ready for matching.
type pathRules struct {
	dir, home  string
	ignoreCase bool
	// These hold paths in the form that [pathRules.key] gives.
	sensitive, closed, roots []string
	patterns                 []pathPattern
}

type pathPattern struct {
	written string
	// folder is the key of a folder that holds all the matches, or "" for any.
	folder  string
	matches func(key string) bool
}

func newPathRules(p Policy, dir string, ignoreCase bool) *pathRules {
	r := &pathRules{dir: dir, home: p.Home, ignoreCase: ignoreCase}
	for _, name := range sensitive {
		r.sensitive = append(r.sensitive, r.key("/"+name))
	}
	if p.Home != "" {
		// ~/.ssh is often a link into a folder of dotfiles.
		for _, name := range slices.Concat(sensitive, sensitiveAtHome) {
			r.close("~/" + name)
		}
	}
	for _, path := range p.Closed {
		if path != "" {
			r.close(path)
		}
	}
	for _, root := range p.Roots {
		r.roots = append(r.roots, r.key(realPath(absolute(root, dir, p.Home))))
	}
	for _, rule := range p.PathRules {
		if rule.Allow != nil && !*rule.Allow && rule.Pattern != "" {
			r.addPattern(rule.Pattern)
		}
	}
	for _, e := range parseList(p.DeniedTools) {
		if !e.closesPaths() {
			continue
		}
		for _, g := range r.denialGlobs(e.only) {
			r.patterns = append(r.patterns, pathPattern{e.written, g.folder, g.matches})
		}
	}
	return r
}

// key is the form in which clean paths are compared. It ends in a slash, so that
// the key of a folder is a prefix of the keys of all that it contains.
func (r *pathRules) key(path string) string {
	return strings.TrimSuffix(r.fold(path), "/") + "/"
}

func (r *pathRules) fold(path string) string {
	if r.ignoreCase {
		path = cases.Fold().String(norm.NFC.String(path))
	}
	return filepath.ToSlash(path)
}

// keys returns the keys of a path as written and with its links followed.
func (r *pathRules) keys(path string) []string {
	path = absolute(path, r.dir, r.home)
	return slices.Compact([]string{r.key(filepath.Clean(path)), r.key(realPath(path))})
}

func (r *pathRules) close(path string) { r.closed = append(r.closed, r.keys(path)...) }

func (r *pathRules) addPattern(written string) {
	glob := filepath.ToSlash(written)
	if !strings.ContainsAny(glob, "*?[") {
		// A folder that is named outright is closed with what it contains.
		glob = strings.TrimSuffix(glob, "/") + "/*"
	}
	folders := []string{""}
	switch {
	case filepath.IsAbs(written) || strings.HasPrefix(glob, "~/"):
		cut := strings.LastIndex(glob[:strings.IndexAny(glob, "*?[")], "/") + 1
		folders, glob = r.keys(glob[:cut]), glob[cut:]
	case glob[0] != '*':
		// A relative pattern would match no whole path, and so protect nothing.
		glob = "*/" + strings.TrimPrefix(glob, "./")
	}
	for _, folder := range folders {
		expr := compileGlob(folder, r.fold(glob))
		matches := func(key string) bool { return expr.MatchString(key) || expr.MatchString(key[:len(key)-1]) }
		r.patterns = append(r.patterns, pathPattern{written, folder, matches})
	}
}

// resolve judges a path for a file tool. It returns where that leads, and the links on the way.
func (r *pathRules) resolve(path string) (target string, links []string, err error) {
	if strings.ContainsRune(path, 0) {
		return "", nil, errors.New("a path cannot contain a NUL character")
	}
	full := absolute(path, r.dir, r.home)
	if target, links, err = followLinks(full); err != nil {
		return "", nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(r.roots) > 0 && !underAny(r.key(target), r.roots) {
		return "", nil, fmt.Errorf("%s is outside the folders that are open in this conversation", path)
	}
	if why := r.whyFileClosed(full, target, links); why != "" {
		return "", nil, fmt.Errorf("%s is closed: %s", path, why)
	}
	return target, links, nil
}

// whyFileClosed is like whyClosed, but also opens the file, since some files are closed for their
// content.
func (r *pathRules) whyFileClosed(written, target string, links []string) string {
	why := r.whyClosed(written, target, links)
	if why == "" && isBackup(target) {
		return "it is one of ohmo's backups, which hold its keys and every conversation"
	}
	return why
}

// whyClosed returns the reason why a path is closed, if it is. It checks the path as written, its
// target and each link on the way.
func (r *pathRules) whyClosed(written, target string, links []string) string {
	for _, path := range slices.Compact(append(links, filepath.Clean(written), target)) {
		key := r.key(path)
		if isSensitive(key, r.sensitive) || underAny(key, r.closed) {
			return "it holds credentials or private data"
		}
		for _, p := range r.patterns {
			if p.matches(key) {
				return fmt.Sprintf("the path rule %q denies it", p.written)
			}
		}
	}
	return ""
}

func underAny(key string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(key, folder) })
}
