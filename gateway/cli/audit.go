package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

func auditCommand(run runner) *cobra.Command {
	cmd := &cobra.Command{Use: "audit", Short: "Show what was asked, decided and done, oldest first", Args: cobra.NoArgs}
	since := cmd.Flags().String("since", "", "only from this `time` on: a date such as 2026-01-31, or a span such as 12h or 7d")
	who := cmd.Flags().String("person", "", "only what concerns, or was decided by, this `account`")
	limit := cmd.Flags().Uint32("limit", 100, "the last `N` rows, or 0 for all")
	asJSON := cmd.Flags().Bool("json", false, "print a JSON object for each line, with nothing shortened")
	cmd.RunE = run(func(in *invocation, ctx context.Context) error {
		rows, err := in.readAudit(ctx, *since, *who, int64(cmp.Or(*limit, math.MaxUint32)))
		switch {
		case err != nil:
			return err
		case *asJSON:
			return in.printAuditJSON(rows)
		case len(rows) == 0:
			in.say("Nothing is on record.")
			return nil
		}
		return in.printAudit(rows)
	})
	return cmd
}

func (in *invocation) readAudit(ctx context.Context, since, who string, limit int64) (rows []store.Audit, err error) {
	err = in.withDatabase(ctx, func(tx *store.Tx) error {
		from, err := parseSince(since, tx.Now().In(in.config.Location))
		var person store.Person
		if err == nil && who != "" {
			person, err = in.people(tx).Find(who)
		}
		if err == nil {
			rows, err = tx.AuditLog(from, person.ID, limit)
		}
		return err
	})
	return rows, err
}

func parseSince(text string, now time.Time) (time.Time, error) {
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		return now.AddDate(0, 0, -int(days)), nil
	}
	if span, err := time.ParseDuration(text); err == nil {
		return now.Add(-span.Abs()), nil
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339} {
		if at, err := time.ParseInLocation(layout, cmp.Or(text, "1970-01-01"), now.Location()); err == nil {
			return at, nil
		}
	}
	return now, fmt.Errorf("--since takes a date such as 2026-01-31, or a span such as 12h or 7d, and not %q", text)
}

func turnOf(a store.Audit) string {
	if a.Turn == 0 {
		return ""
	}
	return fmt.Sprint(a.Conversation, ".", a.Turn)
}

func (in *invocation) printAudit(rows []store.Audit) error {
	table := tabwriter.NewWriter(in.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TIME\tPERSON\tTURN\tEVENT\tTOOL\tDETAIL")
	cell := func(text string, width int) string { return cmp.Or(md.Visible(clip.Line(text, width)), "-") }
	for _, a := range rows {
		event := strings.TrimSuffix(string(a.Event)+": "+a.Result, ": ")
		if a.Decider != "" {
			event += ", by " + cmp.Or(a.DeciderName, a.Decider)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", time.UnixMilli(a.At).In(in.config.Location).Format(time.DateTime),
			cell(cmp.Or(a.PersonName, a.Person), 30), cell(turnOf(a), 30), cell(event, 60), cell(a.Tool, 40), cell(a.Detail, 100))
	}
	return table.Flush()
}

type auditRow struct {
	ID          int64       `json:"id"`
	Time        time.Time   `json:"time"`
	Event       store.Event `json:"event"`
	Result      string      `json:"result"`
	Person      string      `json:"person"`
	PersonName  string      `json:"person_name"`
	Decider     string      `json:"decider"`
	DeciderName string      `json:"decider_name"`
	Turn        string      `json:"turn"`
	Call        string      `json:"call"`
	Tool        string      `json:"tool"`
	Detail      string      `json:"detail"`
}

func (in *invocation) printAuditJSON(rows []store.Audit) error {
	encoder := json.NewEncoder(in.out)
	encoder.SetEscapeHTML(false)
	for _, a := range rows {
		row := auditRow{a.ID, time.UnixMilli(a.At).UTC(), a.Event, a.Result, a.Person, a.PersonName, a.Decider, a.DeciderName, turnOf(a), a.Call, a.Tool, a.Detail}
		if err := encoder.Encode(row); err != nil {
			return err
		}
	}
	return nil
}
