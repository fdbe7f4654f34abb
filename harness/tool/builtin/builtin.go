// Package builtin holds the tools that come with the harness.
package builtin

import (
	"fmt"

	"github.com/ohmo-dev/ohmo/harness/tool"
)

// Core returns the tools that are always declared. Their order is fixed, since
// it is part of the prompt that providers cache.
func Core() []tool.Tool {
	return []tool.Tool{
		tool.New("bash", bashDoc, prepareBash),
		tool.New("read_file", readDoc, prepareRead),
		tool.New("write_file", writeDoc, prepareWrite),
		tool.New("edit_file", editDoc, prepareEdit),
		pathAlias{tool.New("glob", globDoc, prepareGlob)},
		tool.New("grep", grepDoc, prepareGrep),
		tool.New("ask_user_question", askDoc, prepareAsk),
	}
}

// summaryLength bounds the model's own text in a progress line.
const summaryLength = 60

func valueOr[T any](optional *T, fallback T) T {
	if optional == nil {
		return fallback
	}
	return *optional
}

func checkRange(field string, value, highest int) error {
	if value < 1 || value > highest {
		return fmt.Errorf("invalid arguments: %q must be from 1 to %d, not %d", field, highest, value)
	}
	return nil
}

func emptyField(field string) error {
	return fmt.Errorf("invalid arguments: %q must not be empty", field)
}
