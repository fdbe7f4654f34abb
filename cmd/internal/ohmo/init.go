package ohmo

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/cmd/internal/cli/cmdline"
	"github.com/ohmo-dev/ohmo/cmd/internal/ohmo/wizard"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/platforms"
)

func (a *app) initCommand() *cobra.Command {
	var interactive, plain bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Create the workspace, then set up a model and a chat",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			w, _, err := a.locate()
			if err != nil {
				return err
			}
			created, err := w.Init()
			out := cmd.OutOrStdout()
			for _, path := range created {
				fmt.Fprintln(out, "Created", path)
			}
			if err != nil {
				return err
			}
			fmt.Fprintf(out, "The workspace is %s.\n", w.Dir)
			if interactive && !plain && cmdline.HasTerminal() {
				return a.runWizard(cmd, w)
			}
			fmt.Fprintln(out, "Next, run `ohmo config` in a terminal, or set "+platforms.ExampleVariable()+" and OPENAI_API_KEY. Then run `ohmo gateway start`.")
			return nil
		},
	}
	cmd.Flags().BoolVar(&interactive, "interactive", true, "run the wizard, if there is a terminal")
	cmd.Flags().BoolVar(&plain, "no-interactive", false, "only create the files")
	cmd.MarkFlagsMutuallyExclusive("interactive", "no-interactive")
	return cmd
}

func (a *app) runWizard(cmd *cobra.Command, w config.Workspace) error {
	if !cmdline.HasTerminal() {
		return errors.New("the wizard needs a terminal; in a script, use `ohmo config set KEY VALUE`")
	}
	return wizard.Run(cmd.Context(), wizard.Options{
		Workspace: w, Out: cmd.OutOrStdout(), Running: a.gateway.Running, Restart: a.gateway.Restart,
	})
}
