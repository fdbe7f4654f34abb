package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/clients"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

func tokenCommand(run runner) *cobra.Command {
	parent := &cobra.Command{Use: "token", Short: "Manage the tokens with which OpenAI clients talk to the agent"}
	add := func(use, short string, args int, do func(*invocation, *store.Tx) (string, error)) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(args), RunE: run(func(in *invocation, ctx context.Context) error {
			return in.sayFromDatabase(ctx, func(tx *store.Tx) (string, error) { return do(in, tx) })
		})}
		parent.AddCommand(cmd)
		return cmd
	}
	var who *string
	who = add("add NAME", "Make a token for one program, and print it once", 1, func(in *invocation, tx *store.Tx) (string, error) {
		p, err := in.people(tx).Find(*who)
		if err != nil {
			return "", err
		}
		return clients.AddToken(tx, p, in.args[0])
	}).Flags().String("person", "", "the `account` of the person whom it speaks for (default the owner)")
	add("list", "List the tokens", 0, func(_ *invocation, tx *store.Tx) (string, error) {
		tokens, err := clients.Tokens(tx)
		if len(tokens) == 0 {
			return "There are no tokens. `ohmo token add NAME` makes one.", err
		}
		var lines []string
		for _, t := range tokens {
			lines = append(lines, fmt.Sprintf("%s: for %s, made on %s", t.Name, md.Visible(t.PersonName), t.Created().Format(time.DateOnly)))
		}
		return strings.Join(lines, "\n"), err
	})
	add("revoke NAME", "End a token", 1, func(in *invocation, tx *store.Tx) (string, error) {
		return "Revoked.", clients.RevokeToken(tx, in.args[0])
	})
	return parent
}
