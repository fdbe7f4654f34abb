package plugins

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/source"
)

const cloneTimeout = 5 * time.Minute

var gitAddress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^((https?|ssh|git|file)://|\w[\w.-]*@[\w.-]+:)`) })

// ErrNoPlugin means that a source has nothing that makes a plugin.
var ErrNoPlugin = errors.New("the source is no plugin")

// IsAddress reports whether a source is a git URL, and not a folder.
func IsAddress(from string) bool { return gitAddress().MatchString(from) }

// Install copies a plugin into root from a folder or a git URL, either of which
// may end in "#" and a folder within it, or a name in its marketplace. It replaces a plugin of the same name,
// runs nothing of the plugin's, and changes nothing if it fails.
func Install(ctx context.Context, root, from string, environ []string) (Plugin, error) {
	inner := "."
	if _, err := os.Stat(from); err != nil && strings.Contains(from, "#") {
		from, inner, _ = strings.Cut(from, "#")
	}
	if !filepath.IsLocal(inner) {
		return Plugin{}, errors.New(`what follows "#" must be a folder within the source`)
	}
	if err := os.MkdirAll(root, 0o700); err != nil {
		return Plugin{}, err
	}
	// It is hidden, so that no turn loads half a plugin.
	stage, err := os.MkdirTemp(root, ".install-")
	if err != nil {
		return Plugin{}, err
	}
	defer os.RemoveAll(stage)
	fetched := from
	if IsAddress(from) {
		fetched = filepath.Join(stage, "clone", filepath.Base(strings.TrimSuffix(strings.TrimRight(from, "/"), ".git")))
		if err := clone(ctx, from, fetched, environ); err != nil {
			return Plugin{}, err
		}
	}
	p, err := copyPlugin(fetched, inner, filepath.Join(stage, "new"))
	if err != nil && IsAddress(from) && !errors.Is(err, ErrNoPlugin) {
		err = errors.New(strings.ReplaceAll(err.Error(), fetched, filepath.Base(fetched)))
	}
	if err != nil {
		return p, err
	}
	p.Dir = filepath.Join(root, p.Name)
	if other, ok := Read(&source.Reader{}, p.Dir); ok && other.Name != p.Name {
		return p, fmt.Errorf("%s holds another plugin, %s; uninstall that first", p.Dir, other.Name)
	}
	if err := os.Rename(p.Dir, filepath.Join(stage, "old")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return p, err
	}
	if err = os.Rename(filepath.Join(stage, "new"), p.Dir); err != nil {
		_ = os.Rename(filepath.Join(stage, "old"), p.Dir) // There may have been none.
	}
	return p, err
}

func copyPlugin(from, inner, to string) (Plugin, error) {
	folder, err := os.OpenRoot(from)
	if err != nil {
		return Plugin{}, fmt.Errorf("%w: %s is neither a folder nor a git URL", ErrNoPlugin, from)
	}
	defer folder.Close()
	inner, listed, err := findListed(from, inner)
	if err != nil {
		return Plugin{}, err
	}
	within, err := folder.OpenRoot(inner)
	if err != nil {
		return Plugin{}, fmt.Errorf("%w: it has no folder %s", ErrNoPlugin, inner)
	}
	defer within.Close()
	r := &source.Reader{}
	p, ok := read(r, filepath.Join(from, inner), listed)
	if !ok && listed == nil && p.file == p.Dir && !r.Exists(filepath.Join(p.Dir, marketplaceFile)) && validName(p.Name) {
		return p, fmt.Errorf("%w: it has no plugin.json or %s", ErrNoPlugin, manifestFile)
	}
	if !ok {
		return p, errors.New(strings.Join(r.Problems, "\n"))
	}
	if rest, err := filepath.Rel(p.Dir, to); err == nil && filepath.IsLocal(rest) {
		return p, fmt.Errorf("%s holds the folder of plugins itself; name the plugin's own folder", p.Dir)
	}
	if err := os.CopyFS(to, withoutGit{within.FS()}); err != nil || listed == nil || p.file != p.Dir {
		return p, err
	}
	return p, writeManifest(to, listed)
}

// withoutGit hides a repository's history, and files that cannot be copied.
type withoutGit struct{ fs.FS }

func (w withoutGit) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(w.FS, name)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return e.Name() == ".git" || e.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0
	}), err
}

func (w withoutGit) ReadLink(name string) (string, error)   { return fs.ReadLink(w.FS, name) }
func (w withoutGit) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(w.FS, name) }

func clone(ctx context.Context, address, to string, environ []string) error {
	environ = process.OwnEnviron(environ, "")
	git := process.Find(environ, "git")
	if git == "" {
		return errors.New("git is not installed; install it, or download the plugin and name its folder")
	}
	ctx, cancel := context.WithTimeout(ctx, cloneTimeout)
	defer cancel()
	cmd, stderr := process.Command(ctx, git, []string{"clone", "--quiet", "--depth=1", "--", address, to}, "", append(slices.Clip(environ), "GIT_TERMINAL_PROMPT=0"))
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("git could not fetch the plugin (%w): %s", err, stderr)
	}
	return nil
}
