package anthropic

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/ohmo-dev/ohmo/internal/harness/llm/wire"
)

// modelName is what a model's name tells of it.
type modelName struct {
	// id is the name without "[1m]", which asks for the long context.
	id   string
	long bool
	// generation is 46 for Claude 4.6, and 0 for a model that is not Claude.
	generation int
}

func parseModel(name string) modelName {
	m := modelName{id: name}
	lower := strings.ToLower(name)
	if rest, ok := strings.CutSuffix(lower, "[1m]"); ok {
		lower, m.id, m.long = rest, name[:len(name)-len("[1m]")], true
	}
	_, rest, isClaude := strings.Cut(lower, "claude-")
	if !isClaude {
		return m
	}
	rest, _, _ = strings.Cut(rest, "-v") // Bedrock's own version follows.
	var version []int
	for _, digits := range strings.FieldsFunc(rest, func(r rune) bool { return !unicode.IsDigit(r) }) {
		if n, err := strconv.Atoi(digits); err == nil && n < 10 { // A larger one is a date.
			version = append(version, n)
		}
	}
	m.generation = math.MaxInt // Only previews have no number.
	if len(version) > 0 {
		m.generation = 10*version[0] + append(version, 0)[1]
	}
	return m
}

// wantsLongContextBeta is false from Claude 4.6 on, which has the long context anyway.
func (m modelName) wantsLongContextBeta() bool {
	return m.long && m.generation > 0 && m.generation < 46
}

type thinking struct {
	Type    string `json:"type"`
	Budget  int    `json:"budget_tokens,omitempty"`
	Display string `json:"display,omitempty"`
}

const leastBudget = 1024

var budgets = map[string]int{"low": leastBudget, "medium": 4096, "high": 8192, "xhigh": 32768}

// thinking is adaptive from Claude 4.6 on. Older models and other vendors' take a
// budget, and that only if mayBudget.
func (m modelName) thinking(req wire.Request, limit int, mayBudget bool) thinking {
	thinksAnyway := m.generation >= 50
	if req.Quirks.Has(noThinking) || m.generation > 0 && m.generation < 37 || req.Effort == "" && !thinksAnyway {
		return thinking{}
	}
	if m.adaptive(req.Quirks) {
		if m.generation >= 47 && !req.Quirks.Has(noDisplay) {
			return thinking{Type: "adaptive", Display: "summarized"} // Otherwise their reasoning comes empty.
		}
		return thinking{Type: "adaptive"}
	}
	// Thinking counts against the limit, so half of that is left for the answer.
	if budget := min(budgets[req.Effort], limit/2); budget >= leastBudget && mayBudget {
		return thinking{Type: "enabled", Budget: budget}
	}
	return thinking{}
}

func (m modelName) adaptive(quirks wire.Quirks) bool {
	return m.generation >= 46 != quirks.Has(otherThinking)
}

// effort is the level for output_config, for the models that have one.
func (m modelName) effort(req wire.Request) string {
	highest := ""
	switch {
	case req.Quirks.Has(noOutputConfig):
		return ""
	case m.generation == 45 && strings.Contains(m.id, "opus"):
		highest = "high"
	case !m.adaptive(req.Quirks):
		return ""
	case m.generation == 46:
		highest = "max"
	}
	if req.Effort == "xhigh" {
		return cmp.Or(highest, req.Effort)
	}
	return req.Effort
}
