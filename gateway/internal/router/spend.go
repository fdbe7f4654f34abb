package router

import (
	"maps"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/ledger"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/md"
)

// seesEveryone reports whether others' spend may be shown in this chat.
func (v *visit) seesEveryone() bool { return v.sender.Owner && !v.message.Group }

func (v *visit) showCost(string) error {
	return v.inConversation(func(c *store.Conversation) error {
		here, err := v.tx.SessionSpend(c)
		if err != nil {
			return err
		}
		day, month := v.Turns.Ledger.Today(v.tx)
		rows, err := v.tx.SpendSince(month)
		if err != nil {
			return err
		}
		cost := func(period, person string) string { return ledger.Cost(v.Lang, ledger.Total(rows, period, person)) }
		lines := []string{
			v.T("This conversation: %s", ledger.Cost(v.Lang, here)),
			v.T("You: %s today, %s this month", cost(day, v.sender.ID), cost(month, v.sender.ID)),
		}
		if v.seesEveryone() && ledger.Total(rows, month, "") != ledger.Total(rows, month, v.sender.ID) {
			lines = append(lines, v.T("Everyone: %s today, %s this month", cost(day, ""), cost(month, "")))
		}
		standings, err := v.Turns.Ledger.Standings(v.tx, v.sender.ID)
		if err != nil {
			return err
		}
		for _, s := range standings {
			if s.Person != "" || v.seesEveryone() {
				lines = append(lines, ledger.Describe(v.Lang, s.Cap, s.Used, s.Unpriced))
			}
		}
		return v.reply(strings.Join(lines, "\n"))
	})
}

func (v *visit) showUsage(string) error {
	_, month := v.Turns.Ledger.Today(v.tx)
	rows, err := v.tx.SpendSince(month)
	if err != nil {
		return err
	}
	sums := map[string]store.Sum{}
	for _, row := range rows {
		name := md.Code(row.Model) + " (" + row.Purpose + ")"
		if row.Person != v.sender.ID {
			name = md.Text(row.PersonName) + ", " + name
		}
		if sum := sums[name]; row.Person == v.sender.ID || v.seesEveryone() {
			sum.Add(row.Sum)
			sums[name] = sum
		}
	}
	if len(sums) == 0 {
		return v.reply(v.T("No model has been called this month."))
	}
	lines := []string{v.T("**This month**"), ""}
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		sum := sums[name]
		lines = append(lines, "- "+v.T("%s: %s; calls: %d; cost: %s", name, ledger.TokenCounts(v.Lang, sum), sum.Calls, ledger.Cost(v.Lang, sum)))
	}
	return v.reply(strings.Join(lines, "\n"))
}
