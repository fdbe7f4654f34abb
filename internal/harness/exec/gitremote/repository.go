package gitremote

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/internal/files/paths"
)

// repository is a checkout. A worktree's gitDir has its HEAD and index, and common the rest.
type repository struct {
	top, gitDir, common string
	// config has only the settings that [harmless] matches.
	config []setting
	// ignored has the keys of the rest.
	ignored []string
}

type setting struct{ key, value string }

// harmless matches the settings that run no program, and push nothing but what a command names.
var harmless = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(core\.(repositoryformatversion|filemode|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|eol|sparsecheckout|sparsecheckoutcone)` +
		`|extensions\.(objectformat|refstorage|partialclone)|remote\.pushdefault|remote\..+\.(url|pushurl|fetch|tagopt|prune|promisor|partialclonefilter|gh-resolved)` +
		`|branch\..+\.(remote|pushremote|merge|rebase|gh-merge-base)|user\.(name|email)|pull\.(rebase|ff)|push\.autosetupremote|credential\.(.+\.)?username)$`)
})

// openRepository returns nil if dir is in none.
func openRepository(ctx context.Context, git, dir string) (*repository, error) {
	top, err := filepath.EvalSymlinks(dir)
	for ; err == nil && !paths.Exists(filepath.Join(top, ".git")); top = filepath.Dir(top) {
		if top == filepath.Dir(top) {
			return nil, nil
		}
	}
	if err != nil {
		return nil, err
	}
	r := &repository{top: top, gitDir: filepath.Join(top, ".git")}
	if link, ok := strings.CutPrefix(readSmall(r.gitDir), "gitdir: "); ok {
		r.gitDir = from(top, strings.TrimSpace(link))
	}
	r.common = from(r.gitDir, strings.TrimSpace(readSmall(filepath.Join(r.gitDir, "commondir"))))
	if err := cmp.Or(refuseLinks(r.gitDir), refuseLinks(r.common)); err != nil {
		return nil, err
	}
	r.config, r.ignored, err = readConfig(ctx, git, filepath.Join(r.common, "config"))
	return r, err
}

// refuseLinks fails at a link among git's own files. It could lead to a key, which git would quote in an error.
func refuseLinks(gitDir string) error {
	unread := regexp.MustCompile(`^(hooks|modules|worktrees|lfs|annex|objects/[0-9a-f]{2})$`)
	return filepath.WalkDir(gitDir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(gitDir, path) // It is under gitDir.
		switch skipped := unread.MatchString(filepath.ToSlash(name)); {
		case err != nil:
			return err
		case skipped && entry.IsDir():
			return fs.SkipDir
		case !skipped && entry.Type()&fs.ModeSymlink != 0:
			return fmt.Errorf("%s is a link, so git gets no credentials in this repository", path)
		}
		return nil
	})
}

// readSmall returns "" for anything but an ordinary file.
func readSmall(path string) string {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, 32<<20)) // Part of a file is as good as none here.
	return string(content)
}

// readConfig has git parse a file's text, far from any repository. It follows no includes.
func readConfig(ctx context.Context, git, path string) (config []setting, ignored []string, _ error) {
	cmd := exec.CommandContext(ctx, git, "config", "--file", "-", "--no-includes", "--null", "--list")
	cmd.Dir, cmd.Env, cmd.Stdin = "/", []string{"GIT_CONFIG_NOSYSTEM=1"}, strings.NewReader(readSmall(path))
	listed, err := cmd.Output()
	if err != nil {
		return nil, nil, fmt.Errorf("git cannot read %s: %w", path, err)
	}
	for entry := range bytes.SplitSeq(listed, []byte{0}) {
		key, value, hasValue := strings.Cut(string(entry), "\n")
		if !hasValue {
			value = "true"
		}
		if harmless().MatchString(key) {
			config = append(config, setting{key, value})
		} else if !slices.Contains(ignored, key) {
			ignored = append(ignored, key)
		}
	}
	return config, ignored, nil
}

func valuesOf(config []setting, key string) (values []string) {
	for _, s := range config {
		if s.key == key {
			values = append(values, s.value)
		}
	}
	return values
}

func (r *repository) value(key string) string {
	values := valuesOf(r.config, key)
	slices.Reverse(values)
	return cmp.Or(values...)
}

func (r *repository) urls(remote string, pushing bool) []string {
	if urls := valuesOf(r.config, "remote."+remote+".pushurl"); pushing && len(urls) > 0 {
		return urls
	}
	return valuesOf(r.config, "remote."+remote+".url")
}

// branch returns the one that is checked out, or "".
func (r *repository) branch() string {
	name, ok := strings.CutPrefix(strings.TrimSpace(readSmall(filepath.Join(r.gitDir, "HEAD"))), "ref: refs/heads/")
	if !ok || name == ".invalid" { // That is what HEAD holds when references are kept in tables.
		return ""
	}
	return name
}

func (r *repository) defaultRemote(pushing bool) string {
	own := "branch." + r.branch()
	if pushing {
		return cmp.Or(r.value(own+".pushremote"), r.value("remote.pushdefault"), r.value(own+".remote"), "origin")
	}
	return cmp.Or(r.value(own+".remote"), "origin")
}

// hasBranch reports whether a name is that of a branch, which is not a link to some other reference.
func (r *repository) hasBranch(name string) bool {
	if loose := readSmall(filepath.Join(r.common, "refs", "heads", name)); loose != "" {
		return !strings.HasPrefix(loose, "ref:")
	}
	return strings.Contains(readSmall(filepath.Join(r.common, "packed-refs")), " refs/heads/"+name+"\n")
}
