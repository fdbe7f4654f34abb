package setupapi

import (
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// personaList has the personas other than the default one.
type personaList struct {
	Personas []persona `json:"personas"`
	// Profiles are those that have a key, a login or need neither.
	Profiles []string `json:"profiles"`
}

type persona struct {
	Name    string `json:"name"`
	Keys    []key  `json:"keys"`
	Problem string `json:"problem,omitempty"`
}

func (c *call) personas() (personaList, error) {
	list := personaList{[]persona{}, []string{}}
	for _, name := range c.Workspace.PersonaNames() {
		_, problem := c.Workspace.PersonaSettings(name)
		fields, _ := c.Workspace.PersonaFields(name) // The problem covers this.
		p := persona{name, []key{}, c.explain(problem)}
		for _, f := range fields {
			p.Keys = append(p.Keys, c.key(f))
		}
		list.Personas = append(list.Personas, p)
	}
	setup, err := c.Agents.Setup()
	if err != nil {
		return list, err
	}
	for _, e := range setup.Settings.Choices() {
		if _, err := setup.Settings.Named(e.Profile, ""); err == nil && (e.Login == "" || e.Ready()) {
			list.Profiles = append(list.Profiles, e.Profile)
		}
	}
	return list, nil
}

type newPersona struct {
	Name string `json:"name"`
}

func (c *call) addPersona(in newPersona) (saved, error) {
	return saved{Text: c.T("Saved.")}, c.Workspace.AddPersona(strings.TrimSpace(in.Name))
}

func (c *call) setPersona(in keyValues) (saved, error) {
	name, _ := c.Workspace.FindPersona(c.name())
	if name == "" {
		return saved{}, lang.Errorf("there is no such persona")
	}
	fields, err := c.Workspace.PersonaFields(name)
	if err != nil {
		return saved{}, err
	}
	values := map[string]string{}
	for key, value := range in.Values {
		i := slices.IndexFunc(fields, func(f jsonfile.Field) bool { return f.Key == key })
		if i < 0 {
			return saved{}, lang.Errorf("%q is not a key that can be changed here", key)
		}
		// A variable that is unset would stop the persona, and one that is set could be a secret.
		values[key] = jsonfile.Literal(fields[i].Encode(value))
	}
	return saved{Text: c.T("Saved.")}, c.Workspace.SetPersona(name, values)
}
