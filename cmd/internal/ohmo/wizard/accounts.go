package wizard

import (
	"context"

	"charm.land/huh/v2"

	"github.com/ohmo-dev/ohmo/cmd/internal/cli/accountcmd"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/form"
	"github.com/ohmo-dev/ohmo/internal/harness/accounts/setup"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
)

func (w *wizard) askAccounts(ctx context.Context) error {
	for title := "Connect your mail or a calendar?"; ; title = "Connect another account?" {
		var kind vault.Kind
		err := form.Ask(ctx, huh.NewSelect[vault.Kind]().Title(title).Description("Later, `ohmo mail add` and `ohmo calendar add` do this.").Value(&kind).Options(
			huh.NewOption("Not now", vault.Kind("")), huh.NewOption("Mail", vault.Mail), huh.NewOption("A calendar", vault.Calendar),
		))
		if err != nil || kind == "" {
			return err
		}
		entered, err := accountcmd.Ask(ctx, w.Out, setup.Form{Kind: kind})
		if err != nil {
			return err
		}
		if entered != nil {
			w.accounts = append(w.accounts, entered)
		}
	}
}

func (w *wizard) saveAccounts() error {
	for _, entered := range w.accounts {
		if err := entered.Save(vault.Open(w.Workspace.SecretsDir()), vault.Owner); err != nil {
			return err
		}
	}
	return nil
}
