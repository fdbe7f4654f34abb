package cli

import (
	"context"
	"sync"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/secrets"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/harness/accounts"
	"github.com/ohmo-dev/ohmo/internal/harness/accounts/setup"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

func (in *invocation) holderOf(ctx context.Context, who string) (holder string, _ error) {
	err := in.withDatabase(ctx, func(tx *store.Tx) error {
		p, err := in.people(tx).Find(who)
		holder = secrets.HolderOf(p)
		return err
	})
	return holder, err
}

// checkAccounts tries everyone's mail and calendars at once.
func (e *examination) checkAccounts(ctx context.Context) {
	all, err := vault.Open(e.workspace.SecretsDir()).AllAccounts()
	if err != nil {
		e.problem("secrets", "%v", err)
	}
	found, errs := make([]string, len(all)), make([]error, len(all))
	var checks sync.WaitGroup
	for i, a := range all {
		e.secrets.Add(a.Secret())
		checks.Go(func() { found[i], errs[i] = setup.Check(ctx, &a) })
	}
	checks.Wait()
	for i, a := range all {
		if subject := string(a.Kind) + " " + md.Visible(a.Name); errs[i] == nil {
			e.ok(subject, "%s", md.Visible(found[i]))
		} else {
			e.problem(subject, "%s\nTo set it up again, run `%s`.", md.Visible(errs[i].Error()), accounts.User{Program: "ohmo", Holder: a.Holder}.AddCommand(a.Kind))
		}
	}
}
