package console

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/ledger"
)

const maxDays, maxSpenders = 366, 50

// usage leaves the calls of unknown price out of its cost.
type usage struct {
	Calls         int64   `json:"calls"`
	Input         int64   `json:"input_tokens"`
	Cached        int64   `json:"cached_tokens"`
	Output        int64   `json:"output_tokens"`
	Dollars       float64 `json:"cost_usd"`
	UnpricedCalls int64   `json:"unpriced_calls"`
}

func usageOf(s ledger.Sum) usage {
	return usage{s.Calls, s.Input, s.Cached, s.Output, float64(s.Micros) / 1e6, s.UnpricedCalls}
}

type spending struct {
	From    string     `json:"from"`
	To      string     `json:"to"`
	Rows    []spendRow `json:"rows"`
	Budgets []budget   `json:"budgets"`
	// People has the totals of those who spent most.
	People []spendRow `json:"people"`
	// Members has the budgets of the others who have spent this month.
	Members []budget `json:"members"`
}

type spendRow struct {
	Day     string `json:"day"`
	Person  string `json:"person"`
	Name    string `json:"name"`
	Model   string `json:"model"`
	Purpose string `json:"purpose"`
	usage
}

// budget is one limit, the part of it that is used, and what is left in words.
type budget struct {
	Text string  `json:"text"`
	Used float64 `json:"used"`
	Left string  `json:"left"`
	Name string  `json:"name,omitempty"`
	// Waiting means that their turn is held, until the owner raises it or it renews.
	Waiting bool `json:"waiting,omitempty"`
}

func (v *apiCall) spend() (spending, error) {
	days, err := v.number("days", 30, maxDays)
	top, topErr := v.number("top", 0, maxSpenders)
	if err := cmp.Or(err, topErr); err != nil {
		return spending{}, err
	}
	today := v.tx.Now().In(v.Config.Location)
	s := spending{From: today.AddDate(0, 0, 1-max(1, int(days))).Format(time.DateOnly), To: today.Format(time.DateOnly)}
	rows, err := ledger.SpendSince(v.tx, s.From)
	if err != nil {
		return s, err
	}
	spenders := spendersOf(rows)
	if s.People = rowsOf(spenders[:min(len(spenders), maxSpenders)]); top > 0 {
		named := spenders[:min(len(spenders), int(top))]
		rows = merge(rows, func(r *ledger.DailySpend) {
			if r.Purpose = ""; !slices.ContainsFunc(named, func(p ledger.DailySpend) bool { return p.Person == r.Person }) {
				r.Person, r.PersonName = "others", v.T("Others")
			}
		})
	}
	s.Rows = rowsOf(rows)
	if s.Budgets, err = v.budgetsOf(v.owner.ID, nil); err != nil {
		return s, err
	}
	s.Members, err = v.membersBudgets(today.Format("2006-01") + "-01")
	return s, err
}

// merge adds up the rows that are alike once blur has taken out what does not matter.
func merge(rows []ledger.DailySpend, blur func(*ledger.DailySpend)) (merged []ledger.DailySpend) {
	places := map[[4]string]int{}
	for _, r := range rows {
		blur(&r)
		key := [4]string{r.Day, r.Person, r.Model, r.Purpose}
		if i, seen := places[key]; seen {
			merged[i].Add(r.Sum)
		} else {
			places[key], merged = len(merged), append(merged, r)
		}
	}
	return merged
}

// spendersOf returns a row for each person, the dearest first.
func spendersOf(rows []ledger.DailySpend) []ledger.DailySpend {
	totals := merge(rows, func(r *ledger.DailySpend) { r.Day, r.Model, r.Purpose = "", "", "" })
	slices.SortStableFunc(totals, func(a, b ledger.DailySpend) int {
		return cmp.Or(cmp.Compare(b.Micros, a.Micros), cmp.Compare(b.Input, a.Input))
	})
	return totals
}

func rowsOf(rows []ledger.DailySpend) []spendRow {
	shown := []spendRow{}
	for _, r := range rows {
		shown = append(shown, spendRow{r.Day, r.Person, r.PersonName, r.Model, r.Purpose, usageOf(r.Sum)})
	}
	return shown
}

// budgetsOf returns all that bind a person or, if keep is set, those that it picks.
func (v *apiCall) budgetsOf(person string, keep func(ledger.Standing) bool) ([]budget, error) {
	budgets := []budget{}
	standings, err := v.Ledger.Standings(v.tx, person)
	for _, b := range standings {
		if keep == nil || keep(b) {
			left := v.T("%s left", ledger.Amount(v.Lang, b.Unit, max(0, b.Amount-b.Used)))
			budgets = append(budgets, budget{Text: ledger.Describe(v.Lang, b.Cap, b.Used, b.Unpriced), Used: float64(b.Used) / float64(b.Amount), Left: left})
		}
	}
	return budgets, err
}

// membersBudgets starts with those of the people who wait at a budget.
func (v *apiCall) membersBudgets(since string) ([]budget, error) {
	rows, err := ledger.SpendSince(v.tx, since)
	open, openErr := v.tx.ApprovalsFor(v.owner)
	names, namesErr := v.names()
	var ids []string
	for _, a := range open {
		if a.Hold != nil && a.Hold.Reached != nil && !slices.Contains(ids, a.Requester) {
			ids = append(ids, a.Requester)
		}
	}
	waiting := len(ids)
	for _, p := range spendersOf(rows) {
		if len(ids) < maxSpenders && names[p.Person] != "" && !slices.Contains(ids, p.Person) {
			ids = append(ids, p.Person)
		}
	}
	members := []budget{}
	for i, id := range ids {
		if id == v.owner.ID {
			continue
		}
		theirs, err := v.budgetsOf(id, func(b ledger.Standing) bool { return b.Person != "" })
		if err != nil {
			return nil, err
		}
		for _, b := range theirs {
			b.Name, b.Waiting = names[id], i < waiting
			members = append(members, b)
		}
	}
	return members, errors.Join(err, openErr, namesErr)
}
