package ledger

import (
	"maps"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/commands"
	"github.com/ohmo-dev/ohmo/gateway/internal/feature"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// Register adds /cost and /usage.
func (l *Ledger) Register(r *feature.Registry) { r.Commands = append(r.Commands, l.commands) }

// SessionTokens describes what a conversation has used since it was last cleared, for /status.
func (*Ledger) SessionTokens(tx *store.Tx, c *store.Conversation, in lang.Lang) (string, error) {
	used, err := SessionSpend(tx, c)
	return TokenCounts(in, used), err
}

func (l *Ledger) commands(in lang.Lang) []commands.Handler {
	return []commands.Handler{
		slash.Handle(commands.InConversation(l.showCost), slash.Command{Name: "cost", Description: in.T("Show the cost and the budgets"), ReadOnly: true}),
		slash.Handle(l.showUsage, slash.Command{Name: "usage", Description: in.T("Show this month's tokens, by model"), ReadOnly: true}),
	}
}

func (l *Ledger) showCost(r *commands.Request) (string, error) {
	here, err := SessionSpend(r.Tx, r.Conversation)
	if err != nil {
		return "", err
	}
	day, month := l.Today(r.Tx)
	rows, err := SpendSince(r.Tx, month)
	if err != nil {
		return "", err
	}
	cost := func(period, person string) string { return Cost(r.Lang, Total(rows, period, person)) }
	lines := []string{
		r.T("This conversation: %s", Cost(r.Lang, here)),
		r.T("You: %s today, %s this month", cost(day, r.Sender.ID), cost(month, r.Sender.ID)),
	}
	if r.SeesEveryone() && Total(rows, month, "") != Total(rows, month, r.Sender.ID) {
		lines = append(lines, r.T("Everyone: %s today, %s this month", cost(day, ""), cost(month, "")))
	}
	standings, err := l.Standings(r.Tx, r.Sender.ID)
	if err != nil {
		return "", err
	}
	for _, b := range standings {
		if b.Person != "" || r.SeesEveryone() {
			lines = append(lines, Describe(r.Lang, b.Cap, b.Used, b.Unpriced))
		}
	}
	return strings.Join(lines, "\n"), nil
}

func (l *Ledger) showUsage(r *commands.Request) (string, error) {
	_, month := l.Today(r.Tx)
	rows, err := SpendSince(r.Tx, month)
	if err != nil {
		return "", err
	}
	sums := map[string]Sum{}
	for _, row := range rows {
		name := md.Code(row.Model) + " (" + row.Purpose + ")"
		if row.Person != r.Sender.ID {
			name = md.Text(row.PersonName) + ", " + name
		}
		if sum := sums[name]; row.Person == r.Sender.ID || r.SeesEveryone() {
			sum.Add(row.Sum)
			sums[name] = sum
		}
	}
	if len(sums) == 0 {
		return r.T("No model has been called this month."), nil
	}
	lines := []string{r.T("**This month**"), ""}
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		sum := sums[name]
		lines = append(lines, "- "+r.T("%s: %s; calls: %d; cost: %s", name, TokenCounts(r.Lang, sum), sum.Calls, Cost(r.Lang, sum)))
	}
	return strings.Join(lines, "\n"), nil
}
