package ledger

import (
	"fmt"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// Cost describes what some calls cost. It never passes an unknown price off as zero.
func Cost(l lang.Lang, s Sum) string {
	switch s.UnpricedCalls {
	case 0:
		return dollars(s.Micros)
	case s.Calls:
		return l.T("unknown")
	}
	return l.T("%s + unknown", dollars(s.Micros))
}

func dollars(micros int64) string {
	if micros > 0 && micros < 100_000 && micros%10_000 != 0 {
		return fmt.Sprintf("$%.4f", float64(micros)/1e6)
	}
	return fmt.Sprintf("$%.2f", float64(micros)/1e6)
}

// TokenCounts describes the tokens of some calls, for a person to read.
func TokenCounts(l lang.Lang, s Sum) string {
	return l.T("%s tokens in (%s cached), %s out", lang.Count(s.Input), lang.Count(s.Cached), lang.Count(s.Output))
}

// Amount formats a quantity in a budget's unit, as dollars or tokens.
func Amount(l lang.Lang, unit store.Unit, n int64) string {
	if unit == store.Micros {
		return dollars(n)
	}
	return l.T("%s tokens", lang.Count(n))
}

// Describe returns a sentence about a budget and what has been used of it.
func Describe(l lang.Lang, c store.Cap, used int64, unpriced bool) string {
	var name string
	switch {
	case c.Person == "" && isDay(c.Period):
		name = l.T("Today's overall budget")
	case c.Person == "":
		name = l.T("This month's overall budget")
	case isDay(c.Period):
		name = l.T("Today's personal budget")
	default:
		name = l.T("This month's personal budget")
	}
	text := l.T("%s: %s used of %s.", name, Amount(l, c.Unit, used), Amount(l, c.Unit, c.Amount))
	if unpriced {
		text += " " + l.T("Tokens of unknown price count as %s a million; set `prices` in settings.json.", dollars(assumedMicros*1e6))
	}
	return text
}
