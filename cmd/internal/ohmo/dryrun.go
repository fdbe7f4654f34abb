package ohmo

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/cmd/internal/cli/cmdline"
	"github.com/ohmo-dev/ohmo/internal/harness/dryrun"
)

// addDryRun gives the root command, whose RunE must be set, --dry-run and --output-format.
func (a *app) addDryRun(root *cobra.Command) {
	dry, format, run := root.Flags().Bool("dry-run", false, "say what would happen, and do none of it"), "", root.RunE
	root.Flags().Func("output-format", "the `format` of --dry-run: text, json or stream-json", func(value string) error {
		if format = value; !slices.Contains(dryrun.Formats, value) {
			return errors.New("choose text, json or stream-json")
		}
		return nil
	})
	root.RunE = func(cmd *cobra.Command, args []string) error {
		switch flags := cmd.Flags(); {
		case !*dry && format != "":
			return errors.New("--output-format goes with --dry-run")
		case !*dry:
			return run(cmd, args)
		case flags.Changed("resume") || flags.Changed("continue"):
			return errors.New("--dry-run does not go with --continue or --resume")
		}
		prompt, _ := cmd.Flags().GetString("print") // The flag exists.
		if prompt == "-" {
			text, err := cmdline.Input(cmd.InOrStdin())
			if prompt = strings.TrimSpace(text); err != nil {
				return err
			}
		}
		return a.gateway.DryRun(cmd.Context(), cmd.OutOrStdout(), prompt, cmp.Or(format, "text"))
	}
}
