package loader

import (
	"fmt"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// These bound the prompt, however much is installed.
const (
	skillListBytes = 5_000
	agentListBytes = 1_200
)

type listed struct{ name, description string }

func forModel(all []skills.Skill) (items []listed) {
	for _, s := range all {
		if s.ForModel {
			items = append(items, listed{s.Name, s.Description})
		}
	}
	return items
}

func listSkills(all []skills.Skill) string {
	return "Load a skill first if it fits the task:\n" + listWithin(forModel(all), skillListBytes)
}

func listAgents(all []work.Definition) string {
	var items []listed
	for _, d := range all {
		items = append(items, listed{d.Name, d.Description})
	}
	return "The agent tool has these subagent types:\n" + listWithin(items, agentListBytes)
}

// listWithin shortens the descriptions evenly, then drops them, and then the last names.
func listWithin(items []listed, budget int) string {
	for each := 400; each >= 24; each = each * 7 / 8 {
		var lines []string
		for _, item := range items {
			description := clip.Head(item.description, each)
			if description != item.description {
				description += "…"
			}
			lines = append(lines, "- "+item.name+": "+description)
		}
		if text := strings.Join(lines, "\n"); len(text) <= budget {
			return text
		}
	}
	var names []string
	for i, item := range items {
		if budget -= len(item.name) + len(", "); budget < 100 {
			names = append(names, fmt.Sprintf("and %d more, which a call with an unknown name lists", len(items)-i))
			break
		}
		names = append(names, item.name)
	}
	return strings.Join(names, ", ")
}
