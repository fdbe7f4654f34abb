package sandbox

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/shell"
)

// systemFolders hold programs and their settings.
var systemFolders = []string{"/usr", "/etc", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/opt", "/nix", "/sys"}

// gitCredentials are under the home folder.
var gitCredentials = []string{".ssh", ".netrc", ".git-credentials", ".config/git/credentials", ".config/gh/hosts.yml", "Library/Keychains"}

// toolCaches are under the home folder, by program. None is on anyone's PATH.
var toolCaches = map[string][]string{
	"go": {"go/pkg"}, "npm": {".npm"}, "pnpm": {".local/share/pnpm/store"}, "yarn": {".yarn/berry"}, "bun": {".bun/install/cache"},
	"cargo": {".cargo/registry", ".cargo/git"}, "mvn": {".m2/repository"}, "dotnet": {".nuget/packages"},
	"gradle": {".gradle/caches", ".gradle/wrapper", ".gradle/daemon", ".gradle/native", ".gradle/.tmp"},
}

func (j *job) getenv(name string) string { return process.Getenv(j.Environ, name) }

func (j *job) tempDir() string { return resolve(cmp.Or(j.getenv("TMPDIR"), "/tmp")) }

func (j *job) tempFolders() []string { return []string{"/tmp", "/var/tmp", j.tempDir()} }

// caches returns the tools' cache folders, which commands may write in. It creates those of
// installed programs, since a sandboxed command could not.
func (j *job) caches() []string {
	if j.policy.Home == "" {
		return nil
	}
	caches := []string{j.absolute("~/.cache"), j.absolute("~/Library/Caches")}
	ensure := func(dir string) {
		if j.Line != "" {
			_ = os.MkdirAll(dir, 0o700) // If it fails, so will the program.
		}
	}
	ensure(caches[0])
	for program, names := range toolCaches {
		for _, name := range names {
			dir := j.absolute("~/" + name)
			if caches = append(caches, dir); !exists(dir) && process.Find(j.Environ, program) != "" {
				ensure(dir)
			}
		}
	}
	for _, name := range []string{"XDG_CACHE_HOME", "GOCACHE", "GOMODCACHE", "CARGO_TARGET_DIR", "npm_config_cache", "PIP_CACHE_DIR", "UV_CACHE_DIR"} {
		caches = append(caches, j.getenv(name))
	}
	for _, dir := range filepath.SplitList(j.getenv("GOPATH")) {
		caches = append(caches, filepath.Join(dir, "pkg"))
	}
	return caches
}

func (j *job) sockets() []string {
	user := cmp.Or(j.getenv("XDG_RUNTIME_DIR"), fmt.Sprintf("/run/user/%d", os.Getuid()))
	sockets := []string{
		"/run/docker.sock", "/run/containerd", "/run/podman", "/run/systemd/private", "/run/screen", fmt.Sprintf("/tmp/tmux-%d", os.Getuid()),
		user + "/docker.sock", user + "/podman", user + "/systemd",
	}
	if os.Getuid() == 0 {
		sockets = append(sockets, "/run/dbus") // It lets root start services.
	}
	if !j.credentials {
		sockets = append(sockets, j.getenv("SSH_AUTH_SOCK"), user+"/bus", user+"/gnupg", user+"/keyring", user+"/gcr")
	}
	return sockets
}

// commandDir is the folder that the user saw the command run in.
func (j *job) commandDir() string {
	cd := shell.LeadingCd(j.Line, j.policy.Home)
	if !filepath.IsAbs(cd) {
		cd = filepath.Join(j.Dir, cd)
	}
	return resolve(cd)
}

// projectFolders returns the working folder and the command's, with their repositories.
func (j *job) projectFolders() (folders []string) {
	work := resolve(j.workDir)
	for _, dir := range []string{work, resolve(j.Dir), j.commandDir()} {
		if j.tooWide(dir) || !within(work, dir) && j.holdsSettings(dir) {
			continue
		}
		folders = append(folders, dir)
		for top := dir; !j.tooWide(top); top = filepath.Dir(top) {
			if exists(filepath.Join(top, ".git")) {
				folders = append(folders, top, linkedGitFolder(top))
				break
			}
		}
	}
	return folders
}

func (j *job) tooWide(dir string) bool { return dir == filepath.Dir(dir) || within(dir, j.home()) }

// holdsSettings reports whether a change in dir may alter what runs outside the sandbox.
func (j *job) holdsSettings(dir string) bool {
	if name, ok := strings.CutPrefix(dir, j.home()+"/"); ok {
		return name[0] == '.' || within("bin", name) || within("go/bin", name) || within("Library", name)
	}
	return slices.ContainsFunc(slices.Concat(systemFolders, []string{"/boot", "/dev", "/proc", "/run", "/var/spool"}),
		func(system string) bool { return within(system, dir) || within(dir, system) })
}

// linkedGitFolder returns the git folder of a worktree or a submodule. A command
// can write the link, so it counts only if that folder belongs to this checkout.
func linkedGitFolder(top string) string {
	link := filepath.Join(top, ".git")
	gitDir := followGitLink(link)
	if parent := filepath.Dir(gitDir); filepath.Base(parent) == "worktrees" && followGitLink(filepath.Join(gitDir, "gitdir")) == link {
		if common := filepath.Dir(parent); exists(filepath.Join(common, "HEAD")) {
			return common
		}
	}
	if super, _, ok := strings.Cut(gitDir, "/.git/modules/"); ok && within(super, top) {
		return gitDir
	}
	return ""
}

func followGitLink(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, 4096))
	target := strings.TrimSpace(strings.TrimPrefix(string(content), "gitdir:"))
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(path), target)
	}
	return resolve(target)
}

// makeTempHome gives a confined command a home and a temporary folder of its own.
func (j *job) makeTempHome(l *layout) (remove func(), err error) {
	if !j.confined() {
		return func() {}, nil
	}
	dir, err := os.MkdirTemp(j.tempDir(), "sandbox-")
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary folder for the sandbox: %w", err)
	}
	l.allow(writable, dir)
	j.Environ = append(slices.Clip(j.Environ), "TMPDIR="+dir, "HOME="+j.confinedHome())
	return func() { _ = os.RemoveAll(dir) }, nil
}

// confinedHome is a confined command's HOME: its working folder, unless the user has allowed
// it a private file. Then "~" must mean what their prompt took it for.
func (j *job) confinedHome() string {
	if slices.ContainsFunc(j.policy.Roots, func(root string) bool { return j.policy.IsPrivate(resolve(root)) }) {
		return j.policy.Home
	}
	return j.workDir
}
