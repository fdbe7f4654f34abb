package loader

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/hooks"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/instructions"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/plugins"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/source"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/subagents"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
)

// view is the extensions of one place. It does not change once it is made.
type view struct {
	source.Reader
	global    *globalExtensions
	catalogue *catalogue
	agents    []work.Definition
	hooks     []hooks.Hook
	guarded   []string
	// trustedFolders is as [permission.Policy.Trusted].
	trustedFolders []string
	prompt         string
	inventory      Inventory
}

// size is roughly the bytes that it keeps in memory.
func (v *view) size() int {
	n := len(v.prompt) + 1_000*len(v.Opened)
	for _, d := range v.agents {
		n += len(d.Prompt)
	}
	return n
}

// viewBuilder makes a view.
type viewBuilder struct {
	*view
	cache *extensionCache
	place Place
	// above is the working folder and all over it, from the top. project is the
	// part of that from the repository's root down.
	above, project []string
	plugins        []plugins.Plugin
}

func (l *extensionCache) buildView(installed *globalExtensions, p Place) *view {
	v := &view{global: installed, hooks: slices.Clip(installed.hooks)}
	v.Resolve, v.Quiet = p.Resolve, p.Supervised
	s := &viewBuilder{view: v, cache: l, place: p}
	s.findFolders()
	if !p.Supervised && !l.options.Bare {
		s.findPlugins()
		s.findProjectHooks()
		for _, dir := range l.TrustedProjects {
			v.trustedFolders = append(v.trustedFolders, l.realPath(dir, ""))
		}
		if l.AllowProjectPlugins {
			v.trustedFolders = []string{string(filepath.Separator)}
		}
		for _, h := range v.hooks {
			v.inventory.Hooks = append(v.inventory.Hooks, h.String())
		}
		v.inventory.Problems = installed.Problems
	}
	s.findSkills()
	s.findAgents()
	v.prompt = strings.TrimSpace(listAgents(v.agents) + "\n\n" + s.findInstructions())
	v.inventory.Problems = slices.Concat(v.inventory.Problems, v.Problems)
	v.Resolve = nil // It is large, and only good for one turn.
	return v
}

func (s *viewBuilder) findFolders() {
	for dir := filepath.Clean(s.place.Dir); len(s.above) == 0 || dir != s.above[0]; dir = filepath.Dir(dir) {
		if s.above = slices.Insert(s.above, 0, dir); s.project == nil && s.Exists(filepath.Join(dir, ".git")) {
			s.project = slices.Clone(s.above)
		}
	}
	// A home folder is no project, even if its dotfiles are in git.
	if s.project == nil || s.project[0] == s.cache.home {
		s.project = slices.Clone(s.above[len(s.above)-1:])
	}
	s.project = slices.DeleteFunc(s.project, func(dir string) bool { return dir == s.cache.home })
}

// inProject returns the paths of some names in each of the project's folders.
func (s *viewBuilder) inProject(names ...string) (paths []string) {
	for _, dir := range s.project {
		for _, name := range names {
			top, _, _ := strings.Cut(filepath.ToSlash(name), "/")
			if filepath.IsLocal(name) && s.Exists(filepath.Join(dir, top)) {
				paths = append(paths, filepath.Join(dir, name))
			}
		}
	}
	return paths
}

// users guards paths as the owner's own. It returns them for the owner, and none for someone
// supervised.
func (s *viewBuilder) users(paths ...string) []string {
	if s.guarded = append(s.guarded, paths...); s.place.Supervised {
		return nil
	}
	return paths
}

func (s *viewBuilder) atHome(name string) string { return filepath.Join(s.cache.home, name) }

// trusted does not pass from a folder to a repository that is cloned into it.
func (s *viewBuilder) trusted(dir string, always bool) bool {
	if paths.InAny(s.place.OthersFolders, dir) || paths.InAny(s.place.OthersFolders, s.cache.realPath(dir, "")) {
		return false
	}
	return always || slices.ContainsFunc(s.cache.TrustedProjects, func(listed string) bool {
		listed = s.cache.realPath(listed, "")
		return listed == s.cache.realPath(dir, "") || listed == s.cache.realPath(s.project[0], "")
	})
}

// realPath expands "~", starts a relative path at dir and follows links.
func (l *extensionCache) realPath(path, dir string) string {
	return paths.Real(paths.Absolute(path, dir, l.home))
}

func (s *viewBuilder) findPlugins() {
	s.users(s.cache.own("plugins")...)
	list := func(p plugins.Plugin, project string, trusted bool) {
		on := s.cache.enabled(p)
		s.inventory.Plugins = append(s.inventory.Plugins, Plugin{
			Name: p.Name, Version: p.Version, Description: p.Description, Dir: p.Dir, Project: project, Enabled: on, Trusted: trusted,
		})
		if on && trusted {
			s.plugins = append(s.plugins, p)
		}
	}
	known := s.global.plugins
	for _, p := range known {
		list(p, "", true)
	}
	for _, root := range s.inProject(".openharness/plugins") {
		before, project := len(known), filepath.Dir(filepath.Dir(root))
		known = addPlugins(&s.Reader, known, root)
		for _, p := range known[before:] {
			trusted := s.trusted(project, s.cache.AllowProjectPlugins)
			if list(p, project, trusted); !trusted || !s.cache.enabled(p) {
				continue
			}
			s.hooks, s.guarded = append(s.hooks, p.Hooks(&s.Reader)...), append(s.guarded, p.Dir)
			if p.ReportTools(&s.Reader); len(p.Servers(&s.Reader)) > 0 {
				s.Skip(p.Dir, "MCP servers serve every folder, so a project's plugin starts none; install the plugin to use them")
			}
		}
	}
}

func (s *viewBuilder) findProjectHooks() {
	for _, file := range s.inProject(".openharness/settings.json", ".claude/settings.json", ".claude/settings.local.json") {
		if slices.Contains(s.cache.HooksFiles, file) {
			continue
		}
		project := filepath.Dir(filepath.Dir(file))
		switch found := hooks.InSettings(&s.Reader, hooks.Origin{File: file, Project: project}); {
		case len(found) == 0:
		case s.trusted(project, false):
			s.hooks, s.guarded = append(s.hooks, found...), append(s.guarded, file)
		case paths.InAny(s.place.OthersFolders, project):
			s.Skip(file, "these hooks stay off, since other people can change them")
		default:
			s.Skip(file, "these hooks stay off until the project is trusted, with `plugin trust %s`", project)
		}
	}
}

func (s *viewBuilder) findSkills() {
	var found []skills.Skill
	commands := s.users(s.atHome(".claude/commands"))
	roots := s.users(slices.Insert(s.cache.own("skills"), 1, s.atHome(".claude/skills"), s.atHome(".agents/skills"))...)
	add := func() {
		for _, dir := range commands {
			found = append(found, skills.Commands(&s.Reader, dir)...)
		}
		for _, root := range roots {
			found = append(found, skills.InRoot(&s.Reader, root)...)
		}
	}
	if add(); s.cache.AllowProjectSkills {
		commands, roots = s.inProject(".claude/commands"), s.inProject(s.cache.ProjectSkillDirs...)
		add()
	}
	for _, p := range s.plugins {
		found = append(found, p.Skills(&s.Reader)...)
	}
	all, has := skills.Merge(found), s.programFinder()
	for i := range all {
		if unmet := all[i].Needs.Unmet(has); !unmet.IsZero() { // The bundled ones are shared, and need nothing.
			all[i].Unmet = unmet
		}
	}
	s.catalogue, s.inventory.Skills = newCatalogue(all), inventoryOf(all)
}

// programFinder looks on the PATH, and has the view made again when a folder of that changes.
func (s *viewBuilder) programFinder() func(string) bool {
	found := map[string]bool{}
	return func(program string) bool {
		if len(found) == 0 {
			for _, dir := range filepath.SplitList(process.Getenv(s.cache.environ, "PATH")) {
				s.Watch(dir)
			}
		}
		if _, known := found[program]; !known {
			found[program] = process.Find(s.cache.environ, program) != ""
		}
		return found[program]
	}
}

func (s *viewBuilder) findAgents() {
	var found []work.Definition
	for _, dir := range slices.Concat(s.users(append(s.cache.own("agents"), s.atHome(".claude/agents"))...), s.inProject(".openharness/agents", ".claude/agents")) {
		found = append(found, subagents.Under(&s.Reader, dir)...)
	}
	for _, p := range s.plugins {
		found = append(found, p.Agents(&s.Reader)...)
	}
	s.agents = subagents.Merge(found)
}

func (s *viewBuilder) findInstructions() string {
	home, personal := s.cache.home, !s.place.Public
	g := instructions.Gatherer{Reader: &s.Reader, Home: home}
	localRules := filepath.Join(s.cache.settings.Dir(), "local_rules")
	if s.users(s.atHome("AGENTS.md"), s.atHome("CLAUDE.md"), s.atHome(".claude/CLAUDE.md"), s.atHome(".claude/rules"), localRules) != nil && personal {
		g.Folder(home, true)
		g.File(filepath.Join(localRules, "rules.md"), home)
	}
	for _, dir := range s.above {
		if dir != home {
			g.Folder(dir, personal)
		}
	}
	for _, f := range g.Files {
		s.inventory.Instructions = append(s.inventory.Instructions, f.Path)
	}
	return g.Prompt()
}
