package settings

import (
	"fmt"
	"strconv"
)

// Sizes is as in harness.Agent.
type Sizes struct {
	InlineOutput, OutputPreview int
	SparedResult                int
	ImageTokens                 int
}

const (
	inlineVariable  = "OPENHARNESS_TOOL_OUTPUT_INLINE_CHARS"
	previewVariable = "OPENHARNESS_TOOL_OUTPUT_PREVIEW_CHARS"
	sparedVariable  = "OPENHARNESS_MICROCOMPACT_TOOL_RESULT_CHARS"
	imageVariable   = "OPENHARNESS_IMAGE_TOKEN_ESTIMATE"
)

// Sizes returns what the environment sets of them.
func (*Settings) Sizes() Sizes {
	return Sizes{numberIn(inlineVariable), numberIn(previewVariable), numberIn(sparedVariable), numberIn(imageVariable)}
}

func numberIn(variable string) int {
	n, _ := strconv.Atoi(env(variable)) // Load has warned of anything else.
	return max(n, 0)
}

func (s *Settings) warnOfBadNumbers() {
	for _, variable := range []string{
		"OPENHARNESS_CONTEXT_WINDOW_TOKENS", "OPENHARNESS_AUTO_COMPACT_THRESHOLD_TOKENS", inlineVariable, previewVariable, sparedVariable, imageVariable,
	} {
		if env(variable) != "" && numberIn(variable) == 0 {
			s.warn(fmt.Errorf("%s is not a number from 1 up, so it is ignored", variable))
		}
	}
}
