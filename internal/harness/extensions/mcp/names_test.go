package mcp

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestNamesAreValidAndUnique(t *testing.T) {
	name := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "_", "__", ".", ":", "天", strings.Repeat("b", 30)}), 1, 4), func(parts []string) string {
		return strings.Join(parts, "")
	})
	names, valid := rapid.SliceOfNDistinct(name, 1, 8, rapid.ID), regexp.MustCompile(`^mcp__[\w-]{1,59}$`)
	rapid.Check(t, func(t *rapid.T) {
		seen, tools := map[string]bool{}, names.Draw(t, "tools")
		for _, label := range serverLabels(names.Draw(t, "servers")) {
			for _, qualified := range qualify(label, tools) {
				if seen[qualified] || !valid.MatchString(qualified) {
					t.Fatalf("%q is invalid or taken", qualified)
				}
				seen[qualified] = true
			}
		}
	})
	if got := qualify(serverLabels([]string{"kit:my-db"})["kit:my-db"], []string{"a.b", "a_b"})["a_b"]; got != "mcp__kit_my-db__a_b" {
		t.Errorf("a valid name became %q", got)
	}
}

func TestAPromptsArgumentsAreTakenInOrder(t *testing.T) {
	p := Prompt{Command: "weather", arguments: []argument{{"city", true}, {"note", false}}}
	for typed, want := range map[string]string{
		"Oslo":                   `{"city":"Oslo"}`,
		"“New York” in the rain": `{"city":"New York","note":"in the rain"}`,
		`Oslo "at night"`:        `{"city":"Oslo","note":"at night"}`,
	} {
		if call, err := p.Call(typed); err != nil || !strings.Contains(call.Args, want) {
			t.Errorf("%s gives %s, %v", typed, call.Args, err)
		}
	}
	if _, err := p.Call(" "); err == nil || !strings.Contains(err.Error(), "/weather CITY [NOTE]") {
		t.Errorf("no city gives %v", err)
	}
}
