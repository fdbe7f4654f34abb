package settings

import (
	"fmt"
	"strconv"

	"github.com/ohmo-dev/ohmo/harness"
)

const (
	inlineVariable  = "OPENHARNESS_TOOL_OUTPUT_INLINE_CHARS"
	previewVariable = "OPENHARNESS_TOOL_OUTPUT_PREVIEW_CHARS"
	sparedVariable  = "OPENHARNESS_MICROCOMPACT_TOOL_RESULT_CHARS"
	imageVariable   = "OPENHARNESS_IMAGE_TOKEN_ESTIMATE"
)

// Sizes returns the sizes that environment variables set.
func (*Settings) Sizes() harness.Sizes {
	return harness.Sizes{
		InlineOutput: numberIn(inlineVariable), OutputPreview: numberIn(previewVariable),
		SparedResult: numberIn(sparedVariable), ImageTokens: numberIn(imageVariable),
	}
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
