package gitremote

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/shell"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/gitindex"
)

// shared is what the clean folder takes from the real one, by links.
var shared = []string{"objects", "refs", "packed-refs", "reftable", "logs", "info", "shallow", "lfs", "worktrees"}

// overrides beat every configuration file, the user's own too, in each git that the line starts.
var overrides = []setting{
	{"core.fsmonitor", "false"},
	{"core.alternateRefsCommand", "true"},
	{"safe.bareRepository", "explicit"},
	{"submodule.recurse", "false"},
	{"fetch.recurseSubmodules", "false"},
	{"push.recurseSubmodules", "no"},
	{"push.default", "simple"},
	{"push.followTags", "false"},
	// Upkeep would outlive the clean folder.
	{"gc.auto", "0"},
	{"maintenance.auto", "false"},
}

// Clean fills an empty folder, which no other command may be able to write in, and returns the
// variables that make git use it.
func (l *Line) Clean(dir string) (environ []string, _ error) {
	hooks := filepath.Join(dir, "hooks")
	settings := append(slices.Clip(overrides), setting{"core.hooksPath", hooks})
	environ = []string{fmt.Sprint("GIT_CONFIG_COUNT=", len(settings)), "GIT_TERMINAL_PROMPT=0"}
	for i, s := range settings {
		environ = append(environ, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, s.value))
	}
	if !l.Local() {
		environ = append(environ, "GIT_ALLOW_PROTOCOL=https:http:ssh:git")
	}
	r := l.repo
	if r == nil {
		return environ, nil
	}
	if i := slices.IndexFunc(r.ignored, convertsFiles().MatchString); i >= 0 && l.changesFiles() {
		return nil, fmt.Errorf("this repository's %.80s gets no credentials, and without it files would come out wrong; "+
			"run git fetch, and then git merge or git switch as a command of its own", r.ignored[i])
	}
	err := errors.Join(os.Mkdir(hooks, 0o700), os.WriteFile(filepath.Join(dir, "config"), []byte(configText(r.config)), 0o600))
	for _, name := range shared {
		err = errors.Join(err, os.Symlink(filepath.Join(r.common, name), filepath.Join(dir, name)))
	}
	if strings.Contains(r.prePush(), "git lfs pre-push") {
		// Without it, a push would leave the large files behind.
		err = errors.Join(err, os.WriteFile(filepath.Join(hooks, "pre-push"), []byte("#!/bin/sh\nexec git lfs pre-push \"$@\"\n"), 0o700))
	}
	environ = append(environ, "GIT_DIR="+r.gitDir, "GIT_COMMON_DIR="+dir, "GIT_WORK_TREE="+r.top)
	if _, plain := gitindex.Files(filepath.Join(r.gitDir, "index")); !plain && l.has("gh") {
		// gh runs git status, which would enter each submodule in the index and obey its configuration.
		if l.changesFiles() {
			return nil, errors.New("this repository may have submodules, so gh cannot change its files with credentials; use git, or run gh outside it with --repo")
		}
		environ = append(environ, "GIT_INDEX_FILE="+filepath.Join(dir, "index"))
	}
	return environ, err
}

var (
	convertsFiles = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(filter\..+\.(clean|smudge|process)|merge\..+\.driver)$`)
	})
	reachesRemotes = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(http|url|credential|include|includeif)\.|^core\.(sshcommand|askpass)$|^remote\..+\.(push|proxy|mirror)$`)
	})
)

// IgnoredSettings names the kinds of the repository's own settings that would have changed how a remote is reached.
func (l *Line) IgnoredSettings() (kinds []string) {
	if l.repo == nil {
		return nil
	}
	for _, key := range l.repo.ignored {
		// What stands between the section and the name may be an address with a token.
		section, _, _ := strings.Cut(key, ".")
		if kind := section + filepath.Ext(key); reachesRemotes().MatchString(key) && !slices.Contains(kinds, kind) && len(kinds) < 10 {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

func (l *Line) changesFiles() bool {
	return l.has("git", "pull") || l.has("gh", "pr", "checkout") || l.has("gh", "pr", "merge") || l.has("gh", "repo", "sync")
}

func (l *Line) has(start ...string) bool {
	return slices.ContainsFunc(l.commands, func(args []string) bool { return slices.Equal(args[:min(len(args), len(start))], start) })
}

func (r *repository) prePush() string { return readSmall(filepath.Join(r.common, "hooks", "pre-push")) }

// SkipsHook reports whether the line pushes without running the repository's own check.
func (l *Line) SkipsHook() bool {
	return l.repo != nil && l.has("git", "push") && l.repo.prePush() != "" && !strings.Contains(l.repo.prePush(), "git lfs pre-push")
}

func configText(config []setting) string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	var text strings.Builder
	for _, s := range config {
		section, name, _ := strings.Cut(s.key, ".")
		if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
			section, name = section+` "`+quote(name[:dot])+`"`, name[dot+1:]
		}
		fmt.Fprintf(&text, "[%s]\n\t%s = \"%s\"\n", section, name, quote(s.value))
	}
	return text.String()
}

// CopyBack returns the line that gives the real repository the settings that git has stored in the
// clean folder, such as a branch's upstream. It is empty if there are none, and must run without credentials.
func (l *Line) CopyBack(ctx context.Context, dir string) (string, error) {
	if l.repo == nil {
		return "", nil
	}
	now, _, err := readConfig(ctx, l.git, filepath.Join(dir, "config"))
	var keys, lines []string
	for _, s := range slices.Concat(l.repo.config, now) {
		if !slices.Contains(keys, s.key) && !slices.Equal(valuesOf(l.repo.config, s.key), valuesOf(now, s.key)) {
			keys = append(keys, s.key)
		}
	}
	config := "git config --file " + shell.Quote(filepath.Join(l.repo.common, "config"))
	for _, key := range keys {
		lines = append(lines, config+" --unset-all "+shell.Quote(key)+" || [ $? = 5 ]") // 5 means that it was not set.
		for _, value := range valuesOf(now, key) {
			lines = append(lines, config+" --add "+shell.Quote(key)+" "+shell.Quote(value))
		}
	}
	if _, gone := os.Lstat(filepath.Join(dir, "shallow")); gone != nil { // Git has removed the link, and meant the file.
		lines = append(lines, "rm -f "+shell.Quote(filepath.Join(l.repo.common, "shallow")))
	}
	if err != nil {
		return "", err
	}
	return strings.Join(lines, "\n"), nil
}
