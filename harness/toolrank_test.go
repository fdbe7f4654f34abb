package harness

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/tool"
)

func TestASearchAddsTheToolsThatFitBest(t *testing.T) {
	var tools []tool.Tool
	add := func(name, description string) {
		tools = append(tools, tool.New(name, description, func(context.Context, tool.Env, struct{}) (tool.Action, error) { return tool.Action{}, nil }))
	}
	add("browser", "Use a web browser.")
	for name := range strings.FieldsSeq("click close console drag evaluate fill hover press resize") {
		add("mcp__pw__browser_"+name, "Act on a page in the browser.")
	}
	add("mcp__pw__browser_navigate", "Go to a URL.")
	add("mcp__pw__browser_take_screenshot", "Make a picture of the page.")
	for i := range 50 {
		add(fmt.Sprintf("mcp__git__get_%02d", i), "Get something of a repository.")
	}
	add("mcp__git__list_issues", "List what has been reported.")
	add("mcp__git__createIssue", "Report a fault.")
	for query, want := range map[string]struct {
		first, has string
		count      int
	}{
		"pw browser":                {"browser", "mcp__pw__browser_navigate", 12},
		"pw":                        {"mcp__pw__browser_click", "mcp__pw__browser_navigate", 11},
		"mcp__pw__*":                {"mcp__pw__browser_click", "mcp__pw__browser_navigate", 11},
		"pw page navigation":        {"mcp__pw__browser_navigate", "", 6},
		"open a url in the pw":      {"mcp__pw__browser_navigate", "", 6},
		"get pictures":              {"mcp__pw__browser_take_screenshot", "", 6},
		"git issue":                 {"mcp__git__list_issues", "mcp__git__createIssue", 6},
		"git":                       {"mcp__git__get_00", "", 6},
		"browser":                   {"browser", "", 1},
		"mcp__pw__browser_navigate": {"mcp__pw__browser_navigate", "", 1},
	} {
		found, _ := chooseTools(rankTools(tools, query))
		if names := toolNames(found); len(names) != want.count || names[0] != want.first || want.has != "" && !slices.Contains(names, want.has) {
			t.Errorf("%q added %q", query, names)
		}
	}
}
