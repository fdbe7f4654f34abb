package config

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	personasDir = "personas"
	personaFile = "persona.json"
	// DefaultPersona is what people call the persona at the top of the workspace, whose name is "" in the code.
	DefaultPersona = "default"
)

// PersonaSettings is persona.json. What it leaves out is as for the default persona, but for the folder.
type PersonaSettings struct {
	Profile string `json:"profile"`
	Model   string `json:"model"`
	Effort  string `json:"effort" oneof:"low,medium,high,xhigh,max"`
	// WorkingDir is absolute once read.
	WorkingDir string `json:"working_dir"`
	// Tools, unless nil, are the only ones that it may call.
	Tools       []string `json:"tools"`
	DeniedTools []string `json:"denied_tools"`
}

// OfPersona returns a persona's own folder, which is laid out as the top of the workspace is: its
// Persona, Profile, PersonaPaths and PrivatePaths are that persona's.
func (w Workspace) OfPersona(name string) Workspace {
	if name == "" {
		return w
	}
	return Workspace{Dir: filepath.Join(w.Dir, personasDir, name)}
}

// AttachmentsOf is the folder for the files that the owner sends to a persona in private.
func (w Workspace) AttachmentsOf(persona string) string {
	if persona == "" {
		return w.MediaDir()
	}
	return w.OfPersona(persona).path("attachments")
}

// PersonaNames lists the personas other than the default one, in order.
func (w Workspace) PersonaNames() (names []string) {
	entries, _ := os.ReadDir(w.path(personasDir)) // Without the folder there are none.
	for _, entry := range entries {
		if IsPersonaName(entry.Name()) && paths.IsDir(w.OfPersona(entry.Name()).Dir) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// FindPersona returns a persona's name as its folder has it.
func (w Workspace) FindPersona(typed string) (name string, found bool) {
	names := w.PersonaNames()
	i := slices.Index(names, typed)
	if i < 0 {
		i = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, typed) })
	}
	if i < 0 {
		return "", strings.EqualFold(typed, DefaultPersona)
	}
	return names[i], true
}

// IsPersonaName reports whether a persona may have a name.
func IsPersonaName(name string) bool {
	isForeign := func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) && r != '-' && r != '_' }
	isWord := name != "" && name[0] != '-' && name[0] != '_' && utf8.RuneCountInString(name) <= 40 && !strings.ContainsFunc(name, isForeign)
	return isWord && !strings.EqualFold(name, DefaultPersona) && !strings.EqualFold(name, "new")
}

// AddPersona makes a persona from the templates.
func (w Workspace) AddPersona(name string) error {
	if _, taken := w.FindPersona(name); taken {
		return lang.Errorf("There is already a persona of that name.")
	}
	if !IsPersonaName(name) {
		return lang.Errorf("A persona's name is one word of up to 40 letters, digits and dashes.")
	}
	own := w.OfPersona(name)
	if err := os.MkdirAll(own.path(workDir), 0o700); err != nil {
		return err
	}
	return errors.Join(own.seed(soulFile), own.seed(identityFile), own.seed(userFile), own.seed(personaFile))
}

// PersonaSettings reads a named persona's file, which may be missing. An unknown key is an error,
// since it may be a limit that was mistyped.
func (w Workspace) PersonaSettings(name string) (s PersonaSettings, err error) {
	own := w.OfPersona(name)
	if !paths.IsDir(own.Dir) {
		return s, lang.Errorf("This chat's persona has no folder: %s. Put it back, or choose another with /persona.", own.Dir)
	}
	file, err := jsonfile.Read(own.path(personaFile))
	if err != nil {
		return s, err
	}
	if faults := file.Decode(&s).Warnings(); len(faults) > 0 {
		return s, errors.New(strings.ReplaceAll(strings.Join(faults, "\n"), " is ignored", ""))
	}
	if s.Tools == nil && file.Has("tools") {
		s.Tools = []string{}
	}
	if s.WorkingDir, err = paths.ExpandHome(cmp.Or(s.WorkingDir, workDir)); !filepath.IsAbs(s.WorkingDir) {
		s.WorkingDir = own.path(s.WorkingDir)
	}
	return s, err
}

// PersonaFields lists the keys of a named persona's file for a form.
func (w Workspace) PersonaFields(name string) ([]jsonfile.Field, error) {
	return jsonfile.Fields[PersonaSettings](w.OfPersona(name).path(personaFile))
}

// SetPersona is [Workspace.Set] for a named persona's file.
func (w Workspace) SetPersona(name string, values map[string]string) error {
	return jsonfile.Set[PersonaSettings](w.OfPersona(name).path(personaFile), values)
}

// ClosedToPersona lists what a persona's tools may not touch: its own limits, and all that the other personas keep.
// The default persona's work/ stays open if one of the folders that it has been given is there.
func (w Workspace) ClosedToPersona(name string, given ...string) []string {
	if name == "" {
		return w.paths(personasDir)
	}
	closed := append(w.PrivatePaths(), w.OfPersona(name).path(personaFile))
	if !slices.ContainsFunc(given, func(dir string) bool {
		inside, err := filepath.Rel(paths.Real(w.path(workDir)), paths.Real(dir))
		return err == nil && filepath.IsLocal(inside)
	}) {
		closed = append(closed, w.path(workDir))
	}
	for _, other := range w.PersonaNames() {
		if other != name {
			closed = append(closed, w.OfPersona(other).Dir)
		}
	}
	return closed
}
