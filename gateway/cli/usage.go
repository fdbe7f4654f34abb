package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/ledger"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

func usageCommand(run runner) *cobra.Command {
	cmd := &cobra.Command{Use: "usage", Short: "Show the calls of models and their cost, by day, person, model and purpose", Args: cobra.NoArgs}
	days := cmd.Flags().Uint16("days", 30, "how many `days` to show, with today")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = run(func(in *invocation, ctx context.Context) error {
		var rows []ledger.DailySpend
		err := in.withDatabase(ctx, func(tx *store.Tx) (err error) {
			rows, err = ledger.SpendSince(tx, tx.Now().In(in.config.Location).AddDate(0, 0, 1-int(*days)).Format(time.DateOnly))
			return err
		})
		switch {
		case err != nil:
			return err
		case *asJSON:
			return in.printUsageJSON(rows)
		case len(rows) == 0:
			in.say("No model was called in that time.")
			return nil
		}
		return in.printUsage(rows)
	})
	return cmd
}

func (in *invocation) printUsage(rows []ledger.DailySpend) error {
	table := tabwriter.NewWriter(in.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "DAY\tPERSON\tMODEL\tPURPOSE\tCALLS\tIN\tCACHED\tOUT\tCOST")
	for _, r := range append(rows, ledger.DailySpend{Day: "Total", Sum: ledger.Total(rows, "", "")}) {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%s\t%s\t%s\t%s\n", r.Day, md.Visible(clip.Line(r.PersonName, 30)), md.Visible(r.Model), r.Purpose,
			r.Calls, lang.Count(r.Input), lang.Count(r.Cached), lang.Count(r.Output), ledger.Cost(lang.English, r.Sum))
	}
	return table.Flush()
}

type usageRow struct {
	Day           string   `json:"day"`
	Person        string   `json:"person"`
	Name          string   `json:"name"`
	Model         string   `json:"model"`
	Purpose       string   `json:"purpose"`
	Calls         int64    `json:"calls"`
	Input         int64    `json:"input_tokens"`
	Cached        int64    `json:"cached_tokens"`
	Output        int64    `json:"output_tokens"`
	Dollars       *float64 `json:"cost_usd"`
	UnpricedCalls int64    `json:"unpriced_calls"`
}

func (in *invocation) printUsageJSON(rows []ledger.DailySpend) error {
	printed := []usageRow{}
	for _, r := range rows {
		row := usageRow{r.Day, r.Person, r.PersonName, r.Model, r.Purpose, r.Calls, r.Input, r.Cached, r.Output, nil, r.UnpricedCalls}
		if r.UnpricedCalls < r.Calls {
			row.Dollars = new(float64(r.Micros) / 1e6)
		}
		printed = append(printed, row)
	}
	encoder := json.NewEncoder(in.out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(printed)
}
