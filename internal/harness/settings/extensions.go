package settings

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Extensions is the settings of hooks, skills and plugins.
type Extensions struct {
	// HooksFiles are the files whose "hooks" keys hold the user's own.
	HooksFiles []string
	// MoreHooks are those of an [Overlay].
	MoreHooks []Hooks
	// EnabledPlugins overrides, by name, what a plugin's manifest says.
	EnabledPlugins map[string]bool
	// TrustedProjects lists the folders whose own hooks and plugins run.
	TrustedProjects []string
	// AllowProjectPlugins trusts the plugins of every project.
	AllowProjectPlugins bool
	AllowProjectSkills  bool
	// ProjectSkillDirs are relative to a project's folders.
	ProjectSkillDirs []string
}

// Hooks is the value of a "hooks" key, with the name of where it stands.
type Hooks struct {
	Source string
	JSON   json.RawMessage
}

// Extensions returns the settings of hooks, skills and plugins.
func (s *Settings) Extensions() Extensions {
	w := s.written
	e := Extensions{
		HooksFiles: s.store.Files(), EnabledPlugins: maps.Clone(w.EnabledPlugins), TrustedProjects: slices.Clone(w.TrustedProjects),
		AllowProjectPlugins: w.AllowProjectPlugins, AllowProjectSkills: w.AllowProjectSkills == nil || *w.AllowProjectSkills,
		ProjectSkillDirs: slices.Clone(w.ProjectSkillDirs), MoreHooks: slices.Clone(s.moreHooks),
	}
	if len(e.ProjectSkillDirs) == 0 {
		e.ProjectSkillDirs = []string{".openharness/skills", ".agents/skills", ".claude/skills"}
	}
	return e
}

// EnablePlugin stores whether a plugin is on. s itself does not change.
func (s *Settings) EnablePlugin(name string, on bool) error {
	if !strings.Contains(name, ".") {
		return s.store.Set(map[string]string{"enabled_plugins." + name: strconv.FormatBool(on)})
	}
	// A dotted key cannot hold this name.
	all := map[string]bool{}
	maps.Copy(all, s.written.EnabledPlugins)
	all[name] = on
	return setJSON(s.store, "enabled_plugins", all)
}

// TrustProjects stores the list of trusted projects. s itself does not change.
func (s *Settings) TrustProjects(dirs []string) error {
	return setJSON(s.store, "trusted_projects", dirs)
}

func setJSON[T any](store Store, key string, value T) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return store.Set(map[string]string{key: string(encoded)})
}
