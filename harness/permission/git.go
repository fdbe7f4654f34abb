package permission

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/shell"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/gitindex"
)

// gitOnlyReads judges the repository that git would find from dir. Its files can
// make even "git status" run a program, and the agent may have written them. The
// user's global configuration is trusted.
func (r *pathRules) gitOnlyReads(dir string, use shell.GitUse) bool {
	top, gitDir := findRepository(dir)
	if top == "" {
		return false
	}
	common := gitDir
	if link, ok := readSmall(filepath.Join(gitDir, "commondir")); !ok {
		return false
	} else if link != nil {
		common = realPath(absolute(strings.TrimRight(string(link), "\r\n"), gitDir, ""))
	}
	// Git passes over a ".git" that lacks these, and goes on to a repository above.
	head, _ := readSmall(filepath.Join(gitDir, "HEAD"))
	if !validHead().Match(head) || !isSearchable(filepath.Join(common, "objects")) || !isSearchable(filepath.Join(common, "refs")) {
		return false
	}
	if !r.isOrdinary(common) || paths.Exists(filepath.Join(common, "hooks", "post-index-change")) || !isInertConfig(filepath.Join(common, "config")) {
		return false
	}
	files, ok := gitindex.Files(filepath.Join(gitDir, "index"))
	if !ok || use == shell.GitNames {
		return ok
	}
	return (use != shell.GitHistory || !r.mayClose(top)) && !slices.ContainsFunc(files, func(name string) bool {
		path := filepath.Join(top, name)
		return r.whyClosed(path, path, nil) != "" || hasSecretName(name)
	})
}

var validHead = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(ref: refs/|[0-9a-f]{40})`) })

// findRepository returns nothing for what may be a bare repository, which any
// folder of ordinary files can pass for.
func findRepository(dir string) (top, gitDir string) {
	for ; !paths.Exists(filepath.Join(dir, ".git")); dir = filepath.Dir(dir) {
		if paths.Exists(filepath.Join(dir, "HEAD")) || dir == filepath.Dir(dir) {
			return "", ""
		}
	}
	gitDir = filepath.Join(dir, ".git")
	if link, _ := readSmall(gitDir); link != nil {
		gitDir = absolute(strings.TrimRight(strings.TrimPrefix(string(link), "gitdir: "), "\r\n"), dir, "")
	}
	return dir, realPath(gitDir)
}

func isSearchable(dir string) bool { return paths.Exists(dir + separator + ".") }

// readSmall returns nil and true for a missing file.
func readSmall(path string) ([]byte, bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > 32<<20 {
		return nil, errors.Is(err, fs.ErrNotExist)
	}
	content, err := os.ReadFile(path)
	return content, err == nil
}

var (
	configSection = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\[([a-z]+)( "[^"\\]*")?\]$`) })
	configKey     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([a-z][a-z0-9-]*)\s*(=[^\\]*)?$`) })
	// inertKey matches the settings that make no reading command run a program or read elsewhere.
	inertKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|eol|quotepath)` +
			`|remote\.(url|pushurl|fetch|push|tagopt|prune|gh-resolved)|(branch|user|pull|push|color|rerere)\..*|lfs\.(repositoryformatversion|access|locksverify)|gc\.auto|(commit|tag)\.gpgsign)$`)
	})
)

// isInertConfig accepts only lines of the simplest form, so that it cannot read
// one otherwise than git does.
func isInertConfig(path string) bool {
	content, ok := readSmall(path)
	section := ""
	for line := range strings.Lines(strings.ToLower(string(content))) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' || line[0] == ';' {
			continue
		}
		if header := configSection().FindStringSubmatch(line); header != nil {
			section = header[1]
		} else if key := configKey().FindStringSubmatch(line); key == nil || !inertKey().MatchString(section+"."+key[1]) {
			return false
		}
	}
	return ok
}
