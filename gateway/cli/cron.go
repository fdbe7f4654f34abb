package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/schedule"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/control"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

func cronCommand(run runner) *cobra.Command {
	parent := &cobra.Command{Use: "cron", Short: "List and manage the owner's schedules, which the gateway runs"}
	add := func(use, short string, args cobra.PositionalArgs, do func(b schedule.List, zone *time.Location, args []string) ([]string, error)) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: args, RunE: run(func(in *invocation, ctx context.Context) error {
			var lines []string
			err := in.withDatabase(ctx, func(tx *store.Tx) error {
				directory := people.Directory{Config: in.config}
				owner, err := directory.Owner(tx)
				if err == nil {
					lines, err = do(schedule.List{Tx: tx, Person: owner}, directory.Location(owner), in.args)
				}
				return err
			})
			for _, line := range lines {
				in.say("%s", md.Visible(line))
			}
			return err
		})}
		parent.AddCommand(cmd)
		return cmd
	}
	add("list", "List the schedules and their next runs", cobra.NoArgs, func(b schedule.List, zone *time.Location, _ []string) (lines []string, err error) {
		all, err := b.All()
		for _, s := range all {
			lines = append(lines, b.Describe(s, s.When.String(), zone))
		}
		return lines, err
	})
	add("toggle NAME true|false", "Resume or pause a schedule", cobra.ExactArgs(2), func(b schedule.List, _ *time.Location, args []string) ([]string, error) {
		enabled, err := strconv.ParseBool(strings.NewReplacer("on", "true", "off", "false").Replace(strings.ToLower(args[1])))
		if err != nil {
			return nil, fmt.Errorf("%q is neither true nor false", args[1])
		}
		return nil, b.Toggle(args[0], enabled)
	})
	add("delete NAME", "Delete a schedule", cobra.ExactArgs(1), func(b schedule.List, _ *time.Location, args []string) ([]string, error) {
		return nil, b.Delete(args[0])
	})
	var limit *uint16
	limit = add("history [NAME]", "Show the latest runs of a schedule, or of each", cobra.MaximumNArgs(1), func(b schedule.List, zone *time.Location, args []string) ([]string, error) {
		if len(args) > 0 {
			return b.History(args[0], int(*limit), zone)
		}
		return historyOfAll(b, int(*limit), zone)
	}).Flags().Uint16P("limit", "n", 20, "how many `runs` to show")
	addDaemonCommands(parent, run)
	return parent
}

func historyOfAll(b schedule.List, limit int, zone *time.Location) (lines []string, err error) {
	all, err := b.All()
	for _, s := range all {
		runs, err := b.History(s.Name, limit, zone)
		if err != nil {
			return nil, err
		}
		for _, run := range runs {
			lines = append(lines, s.Name+": "+run)
		}
	}
	return lines, err
}

// addDaemonCommands serves those that managed the Python version's scheduler, which was a program of its own.
func addDaemonCommands(parent *cobra.Command, run runner) {
	add := func(name, short string, ifRunning, ifNot action) {
		parent.AddCommand(run.command(name, short, func(in *invocation, ctx context.Context) error {
			switch status, err := control.Find(ctx, in.workspace); {
			case err != nil:
				return err
			case status.Running:
				return ifRunning(in, ctx)
			}
			return ifNot(in, ctx)
		}))
	}
	says := func(text string) action {
		return func(in *invocation, _ context.Context) error {
			in.say("%s", text)
			return nil
		}
	}
	running, stopped := says("The gateway is running, and runs the schedules."), says("No gateway is running, so no schedule runs.")
	parent.AddCommand(logsCommand(run))
	add("status", "Say whether schedules run", running, stopped)
	add("start", "Start the gateway, unless it runs", running, (*invocation).start)
	add("stop", "Say how to stop schedules", func(*invocation, context.Context) error {
		return errors.New("the gateway runs the schedules; pause one with `ohmo cron toggle NAME false`, or stop them and the chats with `ohmo gateway stop`")
	}, stopped)
}
