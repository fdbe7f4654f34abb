//go:build unix

package loader

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
)

func suggested(o *Toolset, message string) string {
	e := harness.Entry{Kind: harness.UserEntry, Text: message}
	o.SuggestSkills(&e)
	return e.Preface
}

func TestWithManySkillsThePromptStaysAndAMessageIsToldOfThoseThatFit(t *testing.T) {
	h := newFixture(t, manySkills(50))
	h.has(h.in("repo").Prompt, "- briefing: ", "a-skill-numbered-49, ")
	for name, text := range manySkills(200) {
		h.write(name, text)
	}
	before := h.in("repo").Prompt
	h.lacks(before, "numbered")
	h.write(".ohmo/skills/garden/ferns/SKILL.md", "---\ndescription: Watering and repotting\nmetadata:\n  hermes:\n    tags: [Greenhouse]\n---\nBody")
	h.write(".ohmo/skills/garden/DESCRIPTION.md", "No skill")
	h.write(".ohmo/skills/hose.md", "---\ndescription: Water the ferns\nprerequisites: {commands: [no-such-program]}\n---\nBody")
	h.write(".ohmo/skills/can.md", "---\ndescription: Water the ferns\ndisable-model-invocation: true\n---\nBody")
	o := h.in("repo")
	if o.Prompt != before || problems(o) != "" {
		t.Errorf("another skill changed the prompt to %s, or there are problems: %s", o.Prompt, problems(o))
	}
	h.has(suggested(o, "please water my fern"), "- ferns: Watering and repotting\n")
	h.lacks(suggested(o, "please water my fern"), "hose", "- can")
	h.lacks(suggested(o, "thanks")+suggested(o, "what is the capital of Peru?")+suggested(o, "brief me, a morning briefing"), "skills")
	h.has(h.load(`{"name": "greenhouse water"}`), "fits:\n- ferns: ", "- hose: Water the ferns (not on this machine: no-such-program)")
}

func TestDeclaredSystemsProgramsAndVariablesAreHonoured(t *testing.T) {
	claw := func(metadata string) string {
		return "---\nmetadata:\n  {\n    \"openclaw\":\n      { " + metadata + ", },\n  }\n---\nRun {baseDir}/go, not ${baseDir}: !`ls {baseDir}`"
	}
	h := newFixture(t, map[string]string{
		".ohmo/skills/a b/SKILL.md":    claw(`"requires": { "anyBins": ["no-such-program", "sh"], "env": ["RAIN_CITY"] }, "primaryEnv": "RAIN_KEY"`),
		".ohmo/skills/absent/SKILL.md": claw(`"requires": { "bins": ["sh", "rain-gauge"] }`), ".ohmo/skills/always.md": claw(`"always": true, "requires": { "bins": ["rain-gauge"] }`),
		".ohmo/skills/foreign.md": claw(`"always": true, "os": ["win32"]`), ".ohmo/skills/former.md": "---\nmetadata: '{\"clawdbot\": {\"os\": [\"win32\"]}}'\n---\nBody",
		".ohmo/skills/other.md": "---\nplatforms: [Windows]\n---\nBody", ".ohmo/skills/agents.md": "---\nplatforms: [cursor]\n---\nBody", "bin/README": "",
		".ohmo/skills/hermes/SKILL.md": "---\nplatforms: [macos, linux]\nrequired_environment_variables:\n  - name: TIDE_ID\n    help: From the harbour\n  - TIDE_PORT\n---\n${HERMES_SKILL_DIR} in ${HERMES_SESSION_ID}",
	})
	h.Configure(h.settings, []string{"PATH=/bin:" + h.path("bin")})
	o, dir := h.in("repo"), h.path(".ohmo/skills/")
	h.has(o.Prompt, "- a-b: ", "- always: ", "- agents: ", "- hermes: ")
	h.lacks(o.Prompt, "absent", "foreign", "former", "- other")
	h.has(h.typed(o, "a-b", ""), "Run "+dir+"/a b/go, not ${baseDir}", "RUN ls '"+dir+"/a b'", "variables RAIN_CITY, RAIN_KEY", `The tool "secret"`)
	h.has(h.load(`{"name": "hermes"}`), "TIDE_ID (From the harbour), TIDE_PORT", dir+"/hermes in 7")
	h.has(h.load(`{"name": "absent"}`)+h.load(`{"name": "other"}`)+h.typed(o, "foreign", ""), "not on this machine: rain-gauge", "only for Windows", "no such command")
	h.must(os.WriteFile(h.path("bin/rain-gauge"), nil, 0o700))
	h.has(h.in("repo").Prompt, "- absent: ")
}

func TestAPlainSkillInstallsAsAPluginWould(t *testing.T) {
	h := newFixture(t, map[string]string{"rain/SKILL.md": "Look up", "repo/file": ""})
	h.has(h.order("install", "../rain"), "rain: Look up", "Installed rain.")
	h.has(h.in("repo").Prompt, "- rain: Look up")
	h.has(h.order("install", "."), "error: ", "no plugin.json", "no SKILL.md")
}

// BenchmarkFindingSkills measures how often the fitting skill is found, among those in the folder $SKILLS.
func BenchmarkFindingSkills(b *testing.B) {
	if os.Getenv("SKILLS") == "" {
		b.Skip("SKILLS names no folder")
	}
	h := newFixture(b, map[string]string{".ohmo/file": ""})
	h.must(os.Symlink(os.Getenv("SKILLS"), h.path(".ohmo/skills")))
	text, err := os.ReadFile("testdata/skill_requests.txt")
	h.must(err)
	o, counts := h.in("repo"), map[string]float64{}
	for b.Loop() {
		counts = map[string]float64{"skills": float64(len(o.Skills()))}
		for _, line := range strings.Split(strings.TrimSpace(string(text)), "\n")[1:] {
			fitting, request, _ := strings.Cut(line, "\t")
			told, ranked := suggested(o, request), skills.Rank(o.catalogue.searched, request)
			place := slices.IndexFunc(ranked, func(m skills.Match) bool { return slices.Contains(strings.Fields(fitting), m.Name) })
			for metric, holds := range map[string]bool{
				"requests": fitting != "-", "first": place == 0, "searched": place >= 0 && place < maxFound, "others": fitting == "-", "others-told": fitting == "-" && told != "",
				"suggested": place >= 0 && strings.Contains(told, fmt.Sprintf("- %s: ", ranked[place].Name)),
			} {
				if holds {
					counts[metric]++
				}
			}
		}
	}
	for metric, count := range counts {
		b.ReportMetric(count, metric)
	}
}
