package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/autopilot"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/control"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// queueAction returns the lines to print.
type queueAction func(q *autopilot.OpenQueue, args []string) ([]string, error)

func autopilotCommand(run runner) *cobra.Command {
	parent := &cobra.Command{Use: "autopilot", Short: "Queue cards for the repository in this folder, which the gateway turns into pull requests"}
	add := func(use, short string, args cobra.PositionalArgs, needsGateway bool, do queueAction) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: args, RunE: run(func(in *invocation, ctx context.Context) error { return in.withQueue(ctx, needsGateway, do) })}
		parent.AddCommand(cmd)
		return cmd
	}
	line := func(text string, err error) ([]string, error) { return []string{text}, err }
	var (
		body, output, model   string
		shown, scanned, turns uint16
	)
	limits := func() autopilot.Limits { return autopilot.Limits{Model: model, MaxTurns: int(turns)} }
	add("status", "Count the cards, and show those under way", cobra.NoArgs, false, func(q *autopilot.OpenQueue, _ []string) ([]string, error) { return q.Status() })
	add("list [STATE]", "List the cards", cobra.MaximumNArgs(1), false, func(q *autopilot.OpenQueue, args []string) ([]string, error) {
		return q.List(strings.Join(args, ""))
	})
	add("add idea|ohmo|issue|pr|claude TITLE", "Queue a card", cobra.ExactArgs(2), false, func(q *autopilot.OpenQueue, args []string) ([]string, error) {
		card, err := q.Add(args[0], args[1], body)
		if err != nil {
			return nil, err
		}
		return []string{q.T("Queued %s: %s", card.Name, card.Title)}, nil
	}).Flags().StringVar(&body, "body", "", "the card's `details`")
	add("context", "Show the status, the policy and the end of the journal", cobra.NoArgs, false, func(q *autopilot.OpenQueue, _ []string) ([]string, error) { return q.Context() })
	add("journal", "Show what has happened", cobra.NoArgs, false, func(q *autopilot.OpenQueue, _ []string) ([]string, error) {
		return q.Journal(int(shown))
	}).Flags().Uint16VarP(&shown, "limit", "n", 12, "how many `lines` to show")
	scan := add("scan issues|prs|all", "Make cards of open issues and pull requests", cobra.ExactArgs(1), true, func(q *autopilot.OpenQueue, args []string) ([]string, error) {
		return line(q.Scan(args[0], int(scanned), nil))
	})
	next := add("run-next", "Start the card with the highest score", cobra.NoArgs, true, func(q *autopilot.OpenQueue, _ []string) ([]string, error) {
		return line(q.RunNext(limits()))
	})
	tick := add("tick", "Scan, and then start the next card", cobra.NoArgs, true, func(q *autopilot.OpenQueue, _ []string) ([]string, error) {
		return line(q.Scan("all", int(scanned), new(limits())))
	})
	for _, cmd := range []*cobra.Command{scan, tick} {
		cmd.Flags().Uint16VarP(&scanned, "limit", "n", autopilot.ScanLimit, "the `number` of issues, and of pull requests, to look at")
	}
	for _, cmd := range []*cobra.Command{next, tick} {
		cmd.Flags().StringVar(&model, "model", "", "the agent's `model`, instead of the policy's")
		cmd.Flags().Uint16Var(&turns, "max-turns", 0, "the most model `calls` in an attempt, instead of the policy's")
		cmd.Flags().Func("permission-mode", "", func(string) error {
			return errors.New("a card has the gateway's mode; change that with `ohmo config set permission_mode MODE`")
		})
		cmd.Flags().Lookup("permission-mode").Hidden = true
	}
	add("install-cron", "Tick every two hours", cobra.NoArgs, true, func(q *autopilot.OpenQueue, _ []string) ([]string, error) { return line(q.InstallCron()) })
	add("export-dashboard", "Write a page of the cards", cobra.NoArgs, false, func(q *autopilot.OpenQueue, _ []string) ([]string, error) {
		return line(exportDashboard(q, cmp.Or(output, filepath.Join(q.Dir(), "docs", "autopilot"))))
	}).Flags().StringVar(&output, "output", "", "the `folder` for index.html (default docs/autopilot in the repository)")
	return parent
}

func exportDashboard(q *autopilot.OpenQueue, dir string) (path string, err error) {
	page, err := q.Dashboard()
	if err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, "index.html")
	return path, atomicfile.Save(path, []byte(page), 0o666)
}

// withQueue only stores what is to be done. The gateway does it, and asks in the owner's chat.
func (in *invocation) withQueue(ctx context.Context, needsGateway bool, do queueAction) error {
	dir, err := filepath.Abs(in.workingDir)
	if err != nil {
		return err
	}
	var lines []string
	err = in.withDatabase(ctx, func(tx *store.Tx) error {
		queue, err := in.features().Autopilot.OpenAsOwner(tx, dir)
		if err == nil {
			lines, err = do(queue, in.args)
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, line := range lines {
		in.say("%s", md.Visible(line))
	}
	if needsGateway {
		if status, _ := control.Find(ctx, in.workspace); !status.Running {
			in.say("No gateway is running here. The work waits for `ohmo gateway start`.")
		}
	}
	return nil
}
