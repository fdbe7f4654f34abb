package skills

import (
	"cmp"
	"runtime"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/files/frontmatter"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// maxNeeds bounds each list that a skill declares.
const maxNeeds = 30

// Needs is what a skill declares, in OpenClaw's form or Hermes's.
type Needs struct {
	// Systems, unless empty, are the only ones that it is for, named as in GOOS.
	Systems []string `json:"systems,omitempty"`
	// Programs must all be installed, and one of AnyProgram.
	Programs   []string   `json:"programs,omitempty"`
	AnyProgram []string   `json:"any_program,omitempty"`
	Variables  []Variable `json:"variables,omitempty"`
}

// Variable is one that a skill's commands read. It is supplied as a stored secret.
type Variable struct {
	Name string `json:"name"`
	// Help says where to get its value.
	Help string `json:"help,omitempty"`
}

func readNeeds(d frontmatter.Document) (n Needs) {
	claw := d.Section("metadata")
	for _, key := range []string{"openclaw", "clawdbot"} {
		if claw.Has(key) {
			claw = claw.Section(key)
			break
		}
	}
	requires, prerequisites := claw.Section("requires"), d.Section("prerequisites")
	for _, system := range words(claw.List("os"), d.List("platforms")) {
		// Other programs use "platforms" for other things, such as the agents that a skill is for.
		switch system = textfile.Keyword(system); system {
		case "darwin", "macos", "mac", "osx":
			n.Systems = append(n.Systems, "darwin")
		case "win32", "windows":
			n.Systems = append(n.Systems, "windows")
		case "linux", "freebsd", "openbsd", "android":
			n.Systems = append(n.Systems, system)
		}
	}
	n.Systems = words(n.Systems)
	if always, _ := claw.Flag("always", false); !always { // OpenClaw takes any other value as false.
		n.Programs, n.AnyProgram = words(requires.List("bins"), prerequisites.List("commands")), words(requires.List("anybins"))
	}
	for _, v := range slices.Concat(d.Sections("requiredenvironmentvariables"), prerequisites.Sections("envvars"), requires.Sections("env"), claw.Sections("primaryenv")) {
		name := clip.Line(textfile.Plain(v.Text("name")), 100)
		if name != "" && len(n.Variables) < maxNeeds && !slices.ContainsFunc(n.Variables, func(known Variable) bool { return known.Name == name }) {
			n.Variables = append(n.Variables, Variable{name, clip.Line(cmp.Or(v.Text("help"), v.Text("prompt")), 200)})
		}
	}
	return n
}

// words returns the distinct entries of some lists, bounded.
func words(lists ...[]string) (all []string) {
	for _, word := range slices.Concat(lists...) {
		if word = clip.Line(textfile.Plain(word), 100); word != "" && len(all) < maxNeeds && !slices.Contains(all, word) {
			all = append(all, word)
		}
	}
	return all
}

// Unmet is what a machine lacks of a skill's [Needs]. Variables are left out, since they are asked for when it is used.
type Unmet struct {
	// Systems is set if the skill is only for others.
	Systems []string `json:"systems,omitempty"`
	// Programs has an entry such as "a|b" where either would do.
	Programs []string `json:"programs,omitempty"`
}

// Unmet compares with this machine, on which has finds programs.
func (n Needs) Unmet(has func(program string) bool) (u Unmet) {
	if len(n.Systems) > 0 && !slices.Contains(n.Systems, runtime.GOOS) {
		return Unmet{Systems: n.Systems}
	}
	u.Programs = slices.DeleteFunc(slices.Clone(n.Programs), has)
	if len(n.AnyProgram) > 0 && !slices.ContainsFunc(n.AnyProgram, has) {
		u.Programs = append(u.Programs, strings.Join(n.AnyProgram, "|"))
	}
	return u
}

// IsZero reports whether the skill can be used here.
func (u Unmet) IsZero() bool { return len(u.Systems)+len(u.Programs) == 0 }

// InWords is empty if nothing is unmet.
func (u Unmet) InWords(l lang.Lang) string {
	switch {
	case len(u.Systems) > 0:
		return l.T("only for %s", systemNames(u.Systems))
	case len(u.Programs) > 0:
		return l.T("not on this machine: %s", strings.Join(u.Programs, ", "))
	}
	return ""
}

// InWords is empty if nothing is declared.
func (n Needs) InWords(l lang.Lang) string {
	var parts, names []string
	if len(n.Systems) > 0 {
		parts = append(parts, systemNames(n.Systems))
	}
	programs := slices.Clip(n.Programs)
	if len(n.AnyProgram) > 0 {
		programs = append(programs, strings.Join(n.AnyProgram, "|"))
	}
	if len(programs) > 0 {
		parts = append(parts, l.T("programs: %s", strings.Join(programs, ", ")))
	}
	for _, v := range n.Variables {
		names = append(names, v.Name)
	}
	if len(names) > 0 {
		parts = append(parts, l.T("secrets: %s", strings.Join(names, ", ")))
	}
	return strings.Join(parts, "; ")
}

func systemNames(systems []string) string {
	return strings.NewReplacer("darwin", "macOS", "windows", "Windows", "linux", "Linux").Replace(strings.Join(systems, ", "))
}
