package oh

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/cmd/internal/oh/editor"
	"github.com/ohmo-dev/ohmo/cmd/internal/oh/session"
)

func (a *app) acpCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "acp", Short: "Serve an editor over the Agent Client Protocol", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		ctx, cancel := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer cancel()
		editor.Serve(ctx, func(dir, servers string) (*session.Runtime, error) {
			own := *a
			// The protocol's choices are for consent, so the model asks in its answer.
			own.dir, own.servers, own.config.Denied = dir, []string{servers}, []string{"ask_user_question"}
			return own.newRuntime(false)
		}, cmd.InOrStdin(), cmd.OutOrStdout())
		return nil
	}}
	a.addModelFlags(cmd)
	return cmd
}
