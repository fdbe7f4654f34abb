package cli

import (
	"cmp"
	"strings"
)

func (e *examination) checkPersonas() {
	for _, name := range e.workspace.PersonaNames() {
		chosen, err := e.workspace.PersonaSettings(name)
		if err == nil {
			_, err = e.workspace.OfPersona(name).Persona()
		}
		if err == nil && chosen.Profile != "" && e.settings != nil {
			_, err = e.settings.Named(chosen.Profile, "")
		}
		if err != nil {
			e.problem("persona "+name, "%v", err)
			continue
		}
		facts := []string{cmp.Or(strings.TrimSpace(chosen.Profile+" "+chosen.Model), "your model"), "in " + chosen.WorkingDir}
		if chosen.Tools != nil {
			facts = append(facts, "only with "+cmp.Or(strings.Join(chosen.Tools, ", "), "no tools"))
		}
		if len(chosen.DeniedTools) > 0 {
			facts = append(facts, "without "+strings.Join(chosen.DeniedTools, ", "))
		}
		e.ok("persona "+name, "%s", strings.Join(facts, "; "))
	}
}
