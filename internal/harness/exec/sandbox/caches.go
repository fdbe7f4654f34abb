package sandbox

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// cacheVariables lead each tool to a folder of the agent's cache. The user's own caches
// hold programs that run outside the sandbox, so commands must not change them.
var cacheVariables = map[string]string{
	"XDG_CACHE_HOME": "", "GOCACHE": "go-build", "GOPATH": "go", "GOMODCACHE": "go/pkg/mod",
	"npm_config_cache": "npm", "PNPM_HOME": "pnpm", "YARN_GLOBAL_FOLDER": "yarn-berry", "BUN_INSTALL_CACHE_DIR": "bun",
	"PIP_CACHE_DIR": "pip", "UV_CACHE_DIR": "uv", "POETRY_CACHE_DIR": "pypoetry", "PRE_COMMIT_HOME": "pre-commit",
	"CARGO_HOME": "cargo", "GRADLE_USER_HOME": "gradle", "MAVEN_USER_HOME": "maven", "NUGET_PACKAGES": "nuget",
}

func (j *job) useOwnCaches() {
	if !j.confined() {
		j.lendToCache()
	}
	for name, folder := range cacheVariables {
		j.setenv(filepath.Join(j.cache, folder), name)
	}
	// Unless these are set, the tools use the project's folder.
	for name, folder := range map[string]string{"CARGO_TARGET_DIR": "cargo-target", "YARN_CACHE_FOLDER": "yarn"} {
		if j.getenv(name) != "" {
			j.setenv(filepath.Join(j.cache, folder), name)
		}
	}
	j.setenv(strings.TrimSpace(j.getenv("MAVEN_OPTS")+" -Dmaven.repo.local="+filepath.Join(j.cache, "maven/repository")), "MAVEN_OPTS")
}

// lendToCache lets tools go on reading what the user keeps with their own caches.
func (j *job) lendToCache() {
	if browsers := filepath.Join(filepath.Dir(j.store), "ms-playwright"); j.getenv("PLAYWRIGHT_BROWSERS_PATH") == "" && exists(browsers) {
		j.setenv(browsers, "PLAYWRIGHT_BROWSERS_PATH")
	}
	// Commands write in the cache, so no link in it may be followed out of it.
	cache, err := os.OpenRoot(j.cache)
	if err != nil {
		return
	}
	defer cache.Close()
	j.linkGoModules(cache)
	link(cache, "cargo/config.toml", filepath.Join(cmp.Or(j.getenv("CARGO_HOME"), j.absolute("~/.cargo")), "config.toml"))
	for _, name := range []string{"gradle.properties", "init.gradle", "init.d"} {
		link(cache, "gradle/"+name, filepath.Join(cmp.Or(j.getenv("GRADLE_USER_HOME"), j.absolute("~/.gradle")), name))
	}
}

// link makes name lead to a file of the user's, if there is one. If that fails, the tool does without.
func link(cache *os.Root, name, target string) {
	if exists(target) && cache.MkdirAll(filepath.Dir(name), 0o700) == nil {
		_ = cache.Symlink(target, name)
	}
}

var capitals = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Z]`) })

// linkGoModules lends the agent's cache the downloads that the user already has of the project's Go modules.
// The user's cache cannot serve as GOPROXY, where it would pass off its newest version as the latest.
func (j *job) linkGoModules(cache *os.Root) {
	dir := j.commandDir()
	for !exists(filepath.Join(dir, "go.sum")) {
		if dir = filepath.Dir(dir); j.tooWide(dir) {
			return
		}
	}
	sums := filepath.Join(dir, "go.sum")
	info, err := os.Lstat(sums)
	if err != nil || !info.Mode().IsRegular() {
		return
	}
	done := filepath.Join("go/linked", digest(sums, info.Size(), info.ModTime().UnixNano()))
	if _, err := cache.Stat(done); err == nil {
		return
	}
	file, err := os.Open(sums)
	if err != nil {
		return
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, 4<<20))
	gopath, _, _ := strings.Cut(cmp.Or(j.getenv("GOPATH"), j.absolute("~/go")), ":")
	theirs := cmp.Or(j.getenv("GOMODCACHE"), filepath.Join(gopath, "pkg/mod"))
	for line := range strings.Lines(string(content)) {
		fields := strings.Fields(line)
		if len(fields) != 3 {
			continue
		}
		version, onlyMod := strings.CutSuffix(fields[1], "/go.mod")
		name := capitals().ReplaceAllStringFunc(fields[0]+"/@v/"+version, func(letter string) string { return "!" + strings.ToLower(letter) })
		endings := []string{".zip", ".info"}
		if onlyMod {
			endings = []string{".mod"}
		}
		for _, ending := range endings {
			if filepath.IsLocal(name) {
				link(cache, filepath.Join("go/pkg/mod/cache/download", name+ending), filepath.Join(theirs, "cache/download", name+ending))
			}
		}
	}
	_ = cache.MkdirAll(done, 0o700) // Without it, this is only done again.
}
