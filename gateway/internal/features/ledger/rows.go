package ledger

import (
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness/model"
)

// charge is one call of a model, with whom and what it was for.
type charge struct {
	model.Spend
	Person             string
	Conversation, Turn int64
	// Day is a date such as "2026-01-31".
	Day string
	// Micros is millionths of a US dollar, or nil if the price is unknown.
	Micros *int64
}

// addCharge records a call.
func addCharge(tx *store.Tx, c charge) error {
	u := c.Usage
	err := tx.Exec(`INSERT INTO spend (person_id, conversation_id, turn_seq, profile, model, purpose, input, cached, cache_written, output, micros, created_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
		c.Person, c.Conversation, c.Turn, c.Profile, c.Model, c.Purpose, u.Input, u.Cached, u.CacheWritten, u.Output, c.Micros, tx.NowMillis())
	if err != nil {
		return err
	}
	sum := Sum{UnpricedCalls: 1, UnpricedTokens: int64(u.Input + u.Output)}
	if c.Micros != nil {
		sum = Sum{Micros: *c.Micros}
	}
	return tx.Exec(`INSERT INTO daily_spend AS d (day, person_id, model, purpose, calls, input, cached, output, micros, unpriced_calls, unpriced_tokens)
		VALUES ($1, $2, $3, $4, 1, $5, $6, $7, $8, $9, $10) ON CONFLICT (day, person_id, model, purpose) DO UPDATE SET
		calls = d.calls + 1, input = d.input + $5, cached = d.cached + $6, output = d.output + $7, micros = d.micros + $8,
		unpriced_calls = d.unpriced_calls + $9, unpriced_tokens = d.unpriced_tokens + $10`,
		c.Day, c.Person, c.Model, c.Purpose, u.Input, u.Cached, u.Output, sum.Micros, sum.UnpricedCalls, sum.UnpricedTokens)
}

// Sum is a number of calls together. Micros leaves out the unpriced ones.
type Sum struct {
	Calls, Input, Cached, Output, Micros int64
	UnpricedCalls, UnpricedTokens        int64
}

// Add adds another sum to this one.
func (s *Sum) Add(o Sum) {
	*s = Sum{
		s.Calls + o.Calls, s.Input + o.Input, s.Cached + o.Cached, s.Output + o.Output, s.Micros + o.Micros,
		s.UnpricedCalls + o.UnpricedCalls, s.UnpricedTokens + o.UnpricedTokens,
	}
}

func (s *Sum) fields() []any {
	return []any{&s.Calls, &s.Input, &s.Cached, &s.Output, &s.Micros, &s.UnpricedCalls, &s.UnpricedTokens}
}

// DailySpend is one person's calls of one model for one purpose on one day.
type DailySpend struct {
	Day, Person, PersonName, Model, Purpose string
	Sum
}

// SpendSince returns everyone's spend from a day on, oldest first.
func SpendSince(tx *store.Tx, day string) ([]DailySpend, error) {
	return store.All(tx, func(d *DailySpend) []any {
		return append([]any{&d.Day, &d.Person, &d.PersonName, &d.Model, &d.Purpose}, d.fields()...)
	}, `SELECT day, p.id, p.name, model, purpose, calls, input, cached, output, micros, unpriced_calls, unpriced_tokens
		FROM daily_spend JOIN people p ON p.id = person_id WHERE day >= $1 ORDER BY day, p.id, model, purpose`, day)
}

// spendIn sums the calls of a day or a month, for one person or, if that is empty, all.
func spendIn(tx *store.Tx, period, person string) (Sum, error) {
	first, last := period, period
	if len(period) < len(time.DateOnly) {
		first, last = period+"-01", period+"-31"
	}
	query := `SELECT CAST(coalesce(sum(calls), 0) AS BIGINT)` + andSum(`input`) + andSum(`cached`) + andSum(`output`) + andSum(`micros`) +
		andSum(`unpriced_calls`) + andSum(`unpriced_tokens`) + ` FROM daily_spend WHERE day BETWEEN $1 AND $2`
	if person == "" {
		return store.One(tx, (*Sum).fields, query, first, last)
	}
	return store.One(tx, (*Sum).fields, query+` AND person_id = $3`, first, last, person)
}

// andSum is a further column of a query.
func andSum(of string) string { return `, CAST(coalesce(sum(` + of + `), 0) AS BIGINT)` }

// SessionSpend sums the calls of a conversation's current session.
func SessionSpend(tx *store.Tx, c *store.Conversation) (Sum, error) {
	return SpendOfTurns(tx, c.ID, c.SessionSeq, c.NextSeq)
}

// SpendOfTurns sums the calls of the turns that began from one entry to another.
func SpendOfTurns(tx *store.Tx, conversation, from, to int64) (Sum, error) {
	return store.One(tx, (*Sum).fields, `SELECT count(*)`+andSum(`input`)+andSum(`cached`)+andSum(`output`)+andSum(`micros`)+
		`, count(*) - count(micros)`+andSum(`CASE WHEN micros IS NULL THEN input + output END`)+
		` FROM spend WHERE conversation_id = $1 AND turn_seq BETWEEN $2 AND $3`, conversation, from, to)
}

// raise lifts a budget to c's amount, unless it is already higher.
func raise(tx *store.Tx, c store.Cap) error {
	return tx.Exec(`INSERT INTO top_ups AS t (period, person, unit, amount) VALUES ($1, $2, $3, $4)
		ON CONFLICT (period, person, unit) DO UPDATE SET amount = $4 WHERE t.amount < $4`, c.Period, c.Person, c.Unit, c.Amount)
}

// raisedCaps returns the budgets that have been lifted for a day or its month.
func raisedCaps(tx *store.Tx, day, month string) ([]store.Cap, error) {
	return store.All(tx, func(c *store.Cap) []any { return []any{&c.Period, &c.Person, &c.Unit, &c.Amount} },
		`SELECT period, person, unit, amount FROM top_ups WHERE period IN ($1, $2)`, day, month)
}
