package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/schedule"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/md"
)

func cronCommand(run runner) *cobra.Command {
	parent := &cobra.Command{Use: "cron", Short: "List and manage the owner's schedules, which the gateway runs"}
	add := func(use, short string, args cobra.PositionalArgs, do func(b schedule.Book, zone *time.Location, args []string) ([]string, error)) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
			return run(cmd, func(in *invocation, ctx context.Context) error {
				var lines []string
				err := in.withDatabase(ctx, func(tx *store.Tx) error {
					directory := people.Directory{Config: in.config}
					owner, err := directory.Owner(tx)
					if err == nil {
						lines, err = do(schedule.Book{Tx: tx, Person: owner}, directory.Location(owner), args)
					}
					return err
				})
				for _, line := range lines {
					in.say("%s", md.Visible(line))
				}
				return err
			})
		}}
		parent.AddCommand(cmd)
		return cmd
	}
	add("list", "List the schedules and their next runs", cobra.NoArgs, func(b schedule.Book, zone *time.Location, _ []string) (lines []string, err error) {
		all, err := b.List()
		for _, s := range all {
			lines = append(lines, b.Describe(s, zone))
		}
		return lines, err
	})
	add("toggle NAME true|false", "Resume or pause a schedule", cobra.ExactArgs(2), func(b schedule.Book, _ *time.Location, args []string) ([]string, error) {
		enabled, err := strconv.ParseBool(strings.NewReplacer("on", "true", "off", "false").Replace(strings.ToLower(args[1])))
		if err != nil {
			return nil, fmt.Errorf("%q is neither true nor false", args[1])
		}
		return nil, b.Toggle(args[0], enabled)
	})
	add("delete NAME", "Delete a schedule", cobra.ExactArgs(1), func(b schedule.Book, _ *time.Location, args []string) ([]string, error) {
		return nil, b.Delete(args[0])
	})
	var limit *uint16
	limit = add("history NAME", "Show a schedule's latest runs", cobra.ExactArgs(1), func(b schedule.Book, zone *time.Location, args []string) ([]string, error) {
		return b.History(args[0], int(*limit), zone)
	}).Flags().Uint16P("limit", "n", 20, "how many `runs` to show")
	return parent
}
