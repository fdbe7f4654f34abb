package cli

import (
	"os"
	"slices"

	"github.com/spf13/cobra"
)

// addModelFlags gives the commands that start a gateway flags that stand for
// variables. So a gateway in the background inherits them, and no key is left in
// its command line.
func addModelFlags(gateway *cobra.Command) {
	for _, cmd := range gateway.Commands() {
		if !slices.Contains([]string{"run", "start", "restart", "install"}, cmd.Name()) {
			continue
		}
		for _, f := range []struct{ name, variable, usage string }{
			{"profile", "OPENHARNESS_PROFILE", "the model's profile, by `name`"},
			{"api-format", "OPENHARNESS_API_FORMAT", "the wire `format`: openai, responses, anthropic or copilot"},
			{"base-url", "OPENHARNESS_BASE_URL", "the model's `address`"},
			{"api-key", "OPENHARNESS_API_KEY", "its `key`; OPENHARNESS_API_KEY keeps that out of the process list"},
			{"model", "OPENHARNESS_MODEL", "the model's `name`"},
			{"effort", "OPENHARNESS_EFFORT", "the `level` of reasoning: low, medium, high or xhigh"},
		} {
			cmd.Flags().Func(f.name, f.usage, func(value string) error { return os.Setenv(f.variable, value) })
		}
	}
}
