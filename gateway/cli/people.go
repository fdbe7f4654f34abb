package cli

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/platforms"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

func peopleCommand(run runner) *cobra.Command {
	parent := &cobra.Command{
		Use: "people", Short: "List, admit and remove people, and set what members may do",
		Long: "WHO is an account such as " + platforms.ExampleAccount() + ", or an id from the list. A folder can also be shared with\n" +
			"a group, under the name that /whoami shows there. Changes apply at once, also to a running gateway.",
	}
	for _, sub := range people.Subcommands(lang.English) {
		parent.AddCommand(&cobra.Command{
			Use: sub.Usage, Short: sub.Description, Args: cobra.ExactArgs(sub.Arguments()),
			RunE: run(func(in *invocation, ctx context.Context) error { return in.manage(ctx, sub) }),
		})
	}
	addDataCommands(parent, run)
	return parent
}

func (in *invocation) people(tx *store.Tx) people.Manager {
	return people.Manager{Directory: people.Directory{Config: in.config}, Workspace: in.workspace, Tx: tx, Lang: lang.English}
}

func (in *invocation) manage(ctx context.Context, sub people.Subcommand) (err error) {
	args := slices.Concat(in.args, []string{"", ""})
	who, what := args[0], args[1]
	if dir, absolute := people.Folder(what); strings.HasSuffix(sub.Usage, "FOLDER") && !absolute {
		if what, err = filepath.Abs(dir); err != nil {
			return err
		}
	}
	return in.sayFromDatabase(ctx, func(tx *store.Tx) (string, error) { return sub.Run(in.people(tx), who, what) })
}
