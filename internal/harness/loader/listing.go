package loader

import (
	"fmt"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// agentListBytes bounds the prompt, however much is installed.
const agentListBytes = 1_200

type listed struct{ name, description string }

// line has up to so many bytes of the description.
func (item listed) line(bytes int) string {
	description := clip.Head(item.description, bytes)
	if description != item.description {
		description += "…"
	}
	return "- " + item.name + ": " + description
}

func listAgents(all []work.Definition) string {
	var items []listed
	for _, d := range all {
		items = append(items, listed{d.Name, d.Description})
	}
	return "Subagent types:\n" + listWithin(items, agentListBytes)
}

// describeWithin shortens the descriptions evenly, down to least bytes each.
func describeWithin(items []listed, budget, least int) (text string, fits bool) {
	for each := 400; each >= least; each = each * 7 / 8 {
		var out strings.Builder
		for _, item := range items {
			if out.WriteString("\n" + item.line(each)); out.Len() > budget+1 {
				break
			}
		}
		if text = strings.TrimPrefix(out.String(), "\n"); len(text) <= budget {
			return text, true
		}
	}
	return "", false
}

// listWithin shortens the descriptions, then drops them, and then the last names.
func listWithin(items []listed, budget int) string {
	if text, fits := describeWithin(items, budget, 24); fits {
		return text
	}
	var names []string
	for i, item := range items {
		if budget -= len(item.name) + len(", "); budget < 100 {
			names = append(names, fmt.Sprintf("and %d more", len(items)-i))
			break
		}
		names = append(names, item.name)
	}
	return strings.Join(names, ", ")
}
