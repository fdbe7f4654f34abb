package manual

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/cmd/internal/ohmo"
)

type declared struct {
	Name, Description string
	Required          []string `json:"required_args"`
	Optional          []string `json:"optional_args"`
	Deferred          bool
	Schema            struct {
		Properties map[string]struct{ Description string }
	} `json:"input_schema"`
}

func tools(p *page) {
	all := dryRun(p)
	p.say("# Tools")
	p.say("These are the owner's in chat; a [dry run](../oh.md#dry-run) in JSON has all that the model is told. " +
		"Fields in bold are required. [Tools](../tools.md) says how they behave, and [Permissions](../permissions.md) which calls ask.")
	for _, deferred := range []bool{false, true} {
		p.say("## %s", map[bool]string{false: "Always declared", true: "Added by tool_search"}[deferred])
		p.table("Tool", "What it does", "Fields")
		for _, t := range all {
			if t.Deferred == deferred {
				// What follows the first sentence is advice for the model.
				purpose, _, _ := strings.Cut(prose(t.Description)+" ", ". ")
				p.row(code(t.Name), purpose, t.fields())
			}
		}
	}
}

// factual matches the hints that give a range, a default or choices, and not advice for the model.
var factual = regexp.MustCompile(`\d|default|\w, \w+ or |^\w+ or \w+$`)

func (t declared) fields() string {
	var fields []string
	for _, name := range slices.Concat(t.Required, t.Optional) {
		field := code(name)
		if slices.Contains(t.Required, name) {
			field = "**" + field + "**"
		}
		if hint := t.Schema.Properties[name].Description; factual.MatchString(hint) {
			field += " (" + prose(hint) + ")"
		}
		fields = append(fields, field)
	}
	return strings.Join(fields, ", ")
}

// dryRun returns the tools of a home folder in which every optional one is set up. It contacts and starts nothing.
func dryRun(p *page) []declared {
	home := p.TempDir()
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); name != "" {
			p.Setenv(name, "")
		}
	}
	p.Setenv("HOME", home)
	p.Setenv("USERPROFILE", home)
	p.Setenv("OPENHARNESS_CONFIG_DIR", home)
	p.must(os.WriteFile(filepath.Join(home, "settings.json"), []byte(`{
		"vision": {"model": "any", "api_key": "unused"}, "image_generation": {"api_key": "unused"}, "mcp_servers": {"any": {"command": "absent"}}}`), 0o600))
	var out bytes.Buffer
	root := ohmo.Root()
	root.SetOut(&out)
	root.SetArgs([]string{"--dry-run", "--output-format", "json"})
	p.must(root.ExecuteContext(p.Context()))
	var report struct{ Tools []declared }
	p.must(json.Unmarshal(out.Bytes(), &report))
	return report.Tools
}
