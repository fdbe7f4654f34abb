package loader

import (
	"os"

	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

// Inventory describes a place's extensions to its user. For someone supervised it
// has nothing of the owner's.
type Inventory struct {
	Skills  []Skill
	Plugins []Plugin
	// Hooks has a line for each, and Instructions the files that are in the prompt.
	Hooks, Instructions []string
	// Problems has a line for each thing that was skipped, with its file and the reason.
	Problems []string
}

// Skill describes a skill, or a command written as one.
type Skill struct {
	// Path is empty if it has no file of its own.
	Name, Description, Hint, Path string
	// IsCommand is false if only the model can call for it.
	IsCommand bool
	// Unmet, unless it is zero, is why the model is not offered it.
	Unmet skills.Unmet
}

func isCommand(s *skills.Skill) bool { return s.ForUser && len(s.Unmet.Systems) == 0 }

func inventoryOf(all []skills.Skill) (described []Skill) {
	for i := range all {
		s := &all[i]
		described = append(described, Skill{s.Name, s.Description, s.Hint, s.Path, isCommand(s), s.Unmet})
	}
	return described
}

// Plugin describes a plugin. It is in use if it is both enabled and trusted.
type Plugin struct {
	// Project is empty for an installed plugin.
	Name, Version, Description, Dir, Project string
	Enabled, Trusted                         bool
}

// Inspect returns the inventory of a place without a [Loader], and starts nothing.
func Inspect(s *settings.Settings, o Options, p Place) Inventory {
	l := newExtensionCache(s, o, os.Environ())
	return l.buildView(l.currentGlobal(), p).inventory
}
