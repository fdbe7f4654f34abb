package config

import (
	"cmp"
	"errors"
	"math"
	"strconv"

	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/platforms"
)

// Limits is the most that may be spent on models. Zero means no limit.
type Limits struct {
	DailyUSD, MonthlyUSD       float64
	DailyTokens, MonthlyTokens int
}

// Budget is the limits on everyone together, on the owner and on each member.
type Budget struct {
	Overall, Owner, Member Limits
	// People replaces Owner or Member for the holders of some accounts.
	People map[string]Limits
}

const (
	defaultDailyUSD       = 20
	defaultMemberDailyUSD = 2
	defaultQuotaMB        = 1024
)

// limitsJSON has pointers, since a 0 that is written turns a default off.
type limitsJSON struct {
	DailyUSD      *dollars `json:"daily_usd"`
	MonthlyUSD    *dollars `json:"monthly_usd"`
	DailyTokens   *count   `json:"daily_tokens"`
	MonthlyTokens *count   `json:"monthly_tokens"`
}

// or returns the limits as written or, if none is, unset.
func (w limitsJSON) or(unset Limits) Limits {
	if w == (limitsJSON{}) {
		return unset
	}
	return Limits{float64(orZero(w.DailyUSD)), float64(orZero(w.MonthlyUSD)), int(orZero(w.DailyTokens)), int(orZero(w.MonthlyTokens))}
}

func orZero[T any](written *T) T { return *cmp.Or(written, new(T)) }

// dollars and count are limits, for which 0 means none.
type (
	dollars float64
	count   int
)

func (d *dollars) UnmarshalText(text []byte) error {
	n, err := strconv.ParseFloat(string(text), 64)
	if *d = dollars(n); err == nil && n >= 0 && n <= math.MaxInt32 {
		return nil
	}
	return errors.New("must be a number, or 0 for no limit")
}

func (c *count) UnmarshalText(text []byte) error {
	var n dollars
	if n.UnmarshalText(text) != nil || n != dollars(count(n)) {
		return errors.New("must be a whole number, or 0 for no limit")
	}
	*c = count(n)
	return nil
}

type budgetJSON struct {
	// For everyone together; 0 means no limit. Tokens are input and output. Default: $20 a day, unless one of these is set.
	DailyUSD      *dollars `json:"daily_usd"`
	MonthlyUSD    *dollars `json:"monthly_usd"`
	DailyTokens   *count   `json:"daily_tokens"`
	MonthlyTokens *count   `json:"monthly_tokens"`
	// For each person, the owner too.
	PerPerson limitsJSON `json:"per_person"`
	// Replaces `per_person` for everyone but the owner. With neither set, a member has $2 a day.
	PerMember limitsJSON `json:"per_member"`
	// Replaces both for the holder of an account, as {account}.
	People map[string]limitsJSON `json:"people"`
}

func (w budgetJSON) read(file *jsonfile.File, known platforms.Set) (Budget, error) {
	b := Budget{
		Overall: limitsJSON{w.DailyUSD, w.MonthlyUSD, w.DailyTokens, w.MonthlyTokens}.or(Limits{DailyUSD: defaultDailyUSD}),
		Owner:   w.PerPerson.or(Limits{}),
		Member:  w.PerMember.or(w.PerPerson.or(Limits{DailyUSD: defaultMemberDailyUSD})),
		People:  map[string]Limits{},
	}
	for written, limits := range w.People {
		account, err := known.ParseAccount(written)
		if err != nil {
			return b, file.Errorf(jsonfile.Key{"budget", "people", written}, "the name %v", err)
		}
		// Unsetting someone's last limit must not lift the others.
		if limits != (limitsJSON{}) {
			b.People[account] = limits.or(Limits{})
		}
	}
	return b, nil
}
