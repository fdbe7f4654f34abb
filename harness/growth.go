package harness

import (
	"strings"

	"github.com/ohmo-dev/ohmo/harness/tool"
)

// checkGrowth asks [Agent.CheckGrowth] about the bytes that an action's diff adds to its file.
func (a *Agent) checkGrowth(action tool.Action) error {
	if a.CheckGrowth == nil || action.Path == "" {
		return nil
	}
	var growth int64
	_, hunks, _ := strings.Cut(action.Diff, "\n@@")
	for line := range strings.Lines(hunks) {
		switch line[0] {
		case '+':
			growth += int64(len(line) - 1)
		case '-':
			growth -= int64(len(line) - 1)
		}
	}
	return a.CheckGrowth(action.Path, growth)
}
