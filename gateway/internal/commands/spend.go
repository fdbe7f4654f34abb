package commands

import (
	"maps"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/ledger"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// seesEveryone reports whether others' spend may be shown in this chat.
func (o *Request) seesEveryone() bool { return o.sender.Owner && !o.message.Group }

func (o *Request) showCost(string) error {
	return o.InConversation(func(c *store.Conversation) error {
		here, err := ledger.SessionSpend(o.tx, c)
		if err != nil {
			return err
		}
		day, month := o.Ledger.Today(o.tx)
		rows, err := ledger.SpendSince(o.tx, month)
		if err != nil {
			return err
		}
		cost := func(period, person string) string { return ledger.Cost(o.Lang, ledger.Total(rows, period, person)) }
		lines := []string{
			o.T("This conversation: %s", ledger.Cost(o.Lang, here)),
			o.T("You: %s today, %s this month", cost(day, o.sender.ID), cost(month, o.sender.ID)),
		}
		if o.seesEveryone() && ledger.Total(rows, month, "") != ledger.Total(rows, month, o.sender.ID) {
			lines = append(lines, o.T("Everyone: %s today, %s this month", cost(day, ""), cost(month, "")))
		}
		standings, err := o.Ledger.Standings(o.tx, o.sender.ID)
		if err != nil {
			return err
		}
		for _, s := range standings {
			if s.Person != "" || o.seesEveryone() {
				lines = append(lines, ledger.Describe(o.Lang, s.Cap, s.Used, s.Unpriced))
			}
		}
		return o.Reply(strings.Join(lines, "\n"))
	})
}

func (o *Request) showUsage(string) error {
	_, month := o.Ledger.Today(o.tx)
	rows, err := ledger.SpendSince(o.tx, month)
	if err != nil {
		return err
	}
	sums := map[string]ledger.Sum{}
	for _, row := range rows {
		name := md.Code(row.Model) + " (" + row.Purpose + ")"
		if row.Person != o.sender.ID {
			name = md.Text(row.PersonName) + ", " + name
		}
		if sum := sums[name]; row.Person == o.sender.ID || o.seesEveryone() {
			sum.Add(row.Sum)
			sums[name] = sum
		}
	}
	if len(sums) == 0 {
		return o.Reply(o.T("No model has been called this month."))
	}
	lines := []string{o.T("**This month**"), ""}
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		sum := sums[name]
		lines = append(lines, "- "+o.T("%s: %s; calls: %d; cost: %s", name, ledger.TokenCounts(o.Lang, sum), sum.Calls, ledger.Cost(o.Lang, sum)))
	}
	return o.Reply(strings.Join(lines, "\n"))
}
