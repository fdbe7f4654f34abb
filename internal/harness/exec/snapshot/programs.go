package snapshot

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/internal/files/paths"
)

const maxConfigBytes = 1 << 20

// Program is a change that can make git run a program later, outside any sandbox.
type Program struct {
	Path string
	// Key is the setting, if Path is a configuration file.
	Key string
	// Nested marks a new repository within another. The outer one's git obeys its settings.
	Nested bool
}

// programKey matches, in lower case, the settings that name a program or lead git to other settings.
var programKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(` + strings.Join([]string{
		`core\.(fsmonitor|hookspath|sshcommand|pager|editor|askpass|gitproxy|alternaterefscommand|worktree)`,
		`(alias|filter|pager|hook|include|includeif|protocol|uploadpack)\..*`, `(difftool|mergetool|browser|man)\..*\.path`,
		`.*\.(cmd|command|program|helper|driver|textconv|external|editor|uploadpack|receivepack|vcs|difffilter|templatedir|defaultkeycommand)`,
		`submodule\..*\.update`, `sendemail\..*(cmd|smtpserver)`,
	}, "|") + `)$`)
})

var configSection = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\[\s*([\w.-]+)\s*(?:"((?:[^"\\]|\\.)*)")?\s*\]`) })

// setting is a key of git's configuration, in lower case, with its value as written.
type setting struct{ key, value string }

func parseConfig(text string) (settings []setting) {
	section := ""
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		line = strings.TrimSpace(line)
		// A line may continue the value above. It is also read on its own, in case that ended in a comment.
		if last := len(settings) - 1; last >= 0 && strings.HasSuffix(settings[last].value, `\`) {
			settings[last].value += line
		}
		for m := configSection().FindStringSubmatch(line); m != nil; m = configSection().FindStringSubmatch(line) {
			section, line = strings.TrimSuffix(m[1]+"."+m[2], "."), strings.TrimSpace(line[len(m[0]):])
		}
		if key, value, ok := strings.Cut(line, "="); ok && line[0] != '#' && line[0] != ';' {
			settings = append(settings, setting{strings.ToLower(section + "." + strings.TrimSpace(key)), strings.TrimSpace(value)})
		}
	}
	return settings
}

// programsIn judges changes, which led to now.
func (s Store) programsIn(changes []change, now index) (found []Program) {
	if len(changes) == 0 {
		return nil
	}
	hookFolders := s.hookFolders(now)
	for _, c := range changes {
		name, dir, git, after := filepath.Base(c.Path), filepath.Dir(c.Path), gitFolderOf(c.Path), c.After.State.Kind
		switch {
		case after == absent:
		case name == ".git" && c.Before.State.Kind == absent && insideRepository(filepath.Dir(dir), now):
			found = append(found, Program{Path: dir, Nested: true})
		case name == ".git" && (after != folder && c.Before.State.Kind != absent || after == link):
			found = append(found, Program{Path: c.Path})
		case after == folder:
		case git != "" && (name == "config" || name == "config.worktree") && c.After.hasObject() && c.After.Stamp.Size <= maxConfigBytes:
			before := parseConfig(s.content(c.Before, maxConfigBytes))
			for _, set := range parseConfig(s.content(c.After, maxConfigBytes)) {
				if programKey().MatchString(set.key) && !slices.Contains(before, set) {
					found = append(found, Program{Path: c.Path, Key: set.key})
				}
			}
		case git != "" && (name == "config" || name == "hooks" && after == link || name == "commondir" && (dir == git || c.Before.State.Kind != absent)),
			git != "" && filepath.Base(dir) == "hooks" && !strings.HasSuffix(name, ".sample"),
			git == "" && paths.InAny(hookFolders, c.Path):
			found = append(found, Program{Path: c.Path})
		}
	}
	slices.SortFunc(found, func(a, b Program) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Key, b.Key)) })
	return slices.Compact(found)
}

func insideRepository(dir string, now index) bool {
	for ; ; dir = filepath.Dir(dir) {
		if _, seen := now.Nodes[dir]; !seen {
			return false
		}
		if _, ok := now.Nodes[filepath.Join(dir, ".git")]; ok {
			return true
		}
	}
}

// hookFolders returns the folders that core.hooksPath names in the repositories of a tree.
func (s Store) hookFolders(now index) (folders []string) {
	config := string(filepath.Separator) + filepath.Join(".git", "config")
	for path, n := range now.Nodes {
		top, ok := strings.CutSuffix(path, config)
		if !ok {
			continue
		}
		for _, set := range parseConfig(s.content(n, maxConfigBytes)) {
			if set.key == "core.hookspath" && set.value != "" {
				// Husky names a folder "_", whose scripts run those beside that folder.
				folders = append(folders, paths.Absolute(strings.TrimSuffix(strings.Trim(set.value, `"`), "/_"), top, ""))
			}
		}
	}
	return folders
}
