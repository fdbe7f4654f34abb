package workspace

import (
	"github.com/ohmo-dev/ohmo/internal/jsonfile"
)

// Limits is the most that may be spent on models. Zero means no limit.
type Limits struct {
	DailyUSD      float64 `json:"daily_usd"`
	MonthlyUSD    float64 `json:"monthly_usd"`
	DailyTokens   int     `json:"daily_tokens"`
	MonthlyTokens int     `json:"monthly_tokens"`
}

// Budget is the limits on everyone together, and on each person.
type Budget struct {
	Overall, PerPerson Limits
	// People replaces PerPerson for the holders of some accounts.
	People map[string]Limits
}

type budgetJSON struct {
	// For everyone together. Tokens are input and output.
	DailyUSD      float64 `json:"daily_usd"`
	MonthlyUSD    float64 `json:"monthly_usd"`
	DailyTokens   int     `json:"daily_tokens"`
	MonthlyTokens int     `json:"monthly_tokens"`
	// For each person, the owner too.
	PerPerson Limits `json:"per_person"`
	// Replaces `per_person` for the holder of an account, as `telegram:1001`.
	People map[string]Limits `json:"people"`
}

func (w budgetJSON) read(file *jsonfile.File) (Budget, error) {
	b := Budget{Overall: Limits{w.DailyUSD, w.MonthlyUSD, w.DailyTokens, w.MonthlyTokens}, PerPerson: w.PerPerson, People: map[string]Limits{}}
	for written, limits := range w.People {
		var a account
		if err := a.UnmarshalText([]byte(written)); err != nil {
			return b, file.Errorf(jsonfile.Key{"budget", "people", written}, "the name %v", err)
		}
		b.People[string(a)] = limits
	}
	return b, nil
}
