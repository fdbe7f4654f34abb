package console

import (
	"errors"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/ledger"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const maxDays = 366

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
}

type spendRow struct {
	Day     string `json:"day"`
	Person  string `json:"person"`
	Name    string `json:"name"`
	Model   string `json:"model"`
	Purpose string `json:"purpose"`
	usage
}

// budget is one that binds the owner, and the part of it that is used.
type budget struct {
	Text string  `json:"text"`
	Used float64 `json:"used"`
}

func (v *apiCall) spend() (spending, error) {
	days, err := v.number("days", 30, maxDays)
	if err != nil {
		return spending{}, err
	}
	today := v.tx.Now().In(v.Config.Location)
	s := spending{today.AddDate(0, 0, 1-max(1, int(days))).Format(time.DateOnly), today.Format(time.DateOnly), []spendRow{}, []budget{}}
	rows, err := ledger.SpendSince(v.tx, s.From)
	for _, r := range rows {
		s.Rows = append(s.Rows, spendRow{r.Day, r.Person, r.PersonName, r.Model, r.Purpose, usageOf(r.Sum)})
	}
	standings, standingsErr := v.Ledger.Standings(v.tx, v.owner.ID)
	for _, b := range standings {
		s.Budgets = append(s.Budgets, budget{ledger.Describe(lang.English, b.Cap, b.Used, b.Unpriced), float64(b.Used) / float64(b.Amount)})
	}
	return s, errors.Join(err, standingsErr)
}
