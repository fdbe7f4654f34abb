// Package ledger prices the calls of models, and holds them against the budgets.
package ledger

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/gateway/internal/upkeep/metrics"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// assumedMicros is what a token of unknown price counts towards a budget in money,
// so that such a budget still ends.
const assumedMicros = 5

// Ledger keeps the accounts of one replica.
type Ledger struct {
	db       *store.DB
	config   *config.Config
	agents   *agents.Factory
	metrics  *metrics.Metrics
	reserved reservations
}

// New returns a Ledger, which takes its prices from the factory's current settings.
func New(db *store.DB, cfg *config.Config, factory *agents.Factory, m *metrics.Metrics) *Ledger {
	return &Ledger{db, cfg, factory, m, reservations{taken: map[string]amounts{}, released: map[string]amounts{}, changed: make(chan struct{})}}
}

// Today returns the day and the month, as the store names them.
func (l *Ledger) Today(tx *store.Tx) (day, month string) {
	day = tx.Now().In(l.config.Location).Format(time.DateOnly)
	return day, day[:len("2006-01")]
}

// Charge records a call against a conversation's actor, at the prices of the moment.
func (l *Ledger) Charge(tx *store.Tx, c *store.Conversation, spend model.Spend) error {
	charge := charge{Spend: spend, Person: c.Actor, Conversation: c.ID, Turn: c.TurnSeq}
	charge.Day, _ = l.Today(tx)
	dollars, known := l.price(spend)
	if known {
		charge.Micros = new(micros(dollars))
	}
	tx.AfterCommit(func() { l.metrics.Cost.Add(max(0, dollars)) })
	return addCharge(tx, charge)
}

func (l *Ledger) price(spend model.Spend) (dollars float64, known bool) {
	setup, err := l.agents.Setup()
	if err != nil || spend.Usage == (model.Usage{}) && spend.Fee == 0 {
		return 0, spend.Free
	}
	return setup.Settings.Cost(spend)
}

func micros(dollars float64) int64 { return int64(math.Round(dollars * 1e6)) }

// Standing is a budget with how much of it has been used.
type Standing struct {
	// Cap includes any top-up, and Set is the amount in the configuration.
	store.Cap
	Set, Used int64
	Unpriced  bool
}

// Standings returns the budgets that bind a person.
func (l *Ledger) Standings(tx *store.Tx, person string) ([]Standing, error) {
	own, err := l.limitsOf(tx, person)
	if err != nil || own == (config.Limits{}) && l.config.Budget.Overall == own {
		return nil, err
	}
	day, month := l.Today(tx)
	raised, err := raisedCaps(tx, day, month)
	if err != nil {
		return nil, err
	}
	var standings []Standing
	for _, c := range append(caps(l.config.Budget.Overall, "", day, month), caps(own, person, day, month)...) {
		if c.Amount <= 0 {
			continue
		}
		sum, err := spendIn(tx, c.Period, c.Person)
		if err != nil {
			return nil, err
		}
		s := Standing{Cap: c, Set: c.Amount, Used: sum.Input + sum.Output}
		if c.Unit == store.Micros {
			s.Used, s.Unpriced = sum.Micros+sum.UnpricedTokens*assumedMicros, sum.UnpricedTokens > 0
		}
		for _, r := range raised {
			if r.Period == c.Period && r.Person == c.Person && r.Unit == c.Unit {
				s.Amount = max(s.Amount, r.Amount)
			}
		}
		standings = append(standings, s)
	}
	return standings, nil
}

func caps(l config.Limits, person, day, month string) []store.Cap {
	return []store.Cap{
		{Period: month, Person: person, Unit: store.Micros, Amount: micros(l.MonthlyUSD)},
		{Period: month, Person: person, Unit: store.Tokens, Amount: int64(l.MonthlyTokens)},
		{Period: day, Person: person, Unit: store.Micros, Amount: micros(l.DailyUSD)},
		{Period: day, Person: person, Unit: store.Tokens, Amount: int64(l.DailyTokens)},
	}
}

func (l *Ledger) limitsOf(tx *store.Tx, person string) (config.Limits, error) {
	budget := l.config.Budget
	if len(budget.People) > 0 {
		accounts, err := tx.Accounts(person)
		if err != nil {
			return config.Limits{}, err
		}
		for _, a := range accounts {
			if limits, ok := budget.People[a.ID]; ok {
				return limits, nil
			}
		}
	}
	p, err := tx.Person(person)
	if p.Owner {
		return budget.Owner, err
	}
	return budget.Member, err
}

// Check returns the first budget that a person has used up, or nil.
func (l *Ledger) Check(tx *store.Tx, person string) (*store.Hold, error) {
	standings, err := l.Standings(tx, person)
	return l.holdOf(standings), err
}

// Holds reports whether a person's next turn would meet a budget that is used up.
func (l *Ledger) Holds(tx *store.Tx, p store.Person, persona string) (bool, error) {
	standings, err := l.Standings(tx, p.ID)
	if endpoint, unusable := l.agents.Endpoint(p, persona); unusable == nil {
		info := endpoint.Info()
		standings = l.binding(standings, model.Spend{Profile: info.Profile, Model: info.Name, Free: info.Free, Usage: model.Usage{Input: 1, Output: 1}})
	}
	return l.holdOf(standings) != nil, err
}

// binding leaves out the budgets in money if a call costs nothing.
func (l *Ledger) binding(standings []Standing, call model.Spend) []Standing {
	dollars, known := l.price(call)
	return slices.DeleteFunc(standings, func(s Standing) bool { return known && dollars == 0 && s.Unit == store.Micros })
}

// holdOf offers a day's budget, or a quarter of a month's, on top of what has been spent.
func (l *Ledger) holdOf(standings []Standing) *store.Hold {
	for _, s := range standings {
		if more := s.Set; s.Used >= s.Amount {
			if !isDay(s.Period) {
				more = max(1, more/4)
			}
			return &store.Hold{Reached: &s.Cap, Used: s.Used, Raised: s.Used + more, Unpriced: s.Unpriced, Until: l.endOf(s.Period)}
		}
	}
	return nil
}

// endOf returns when a day or a month is over.
func (l *Ledger) endOf(period string) time.Time {
	start, _ := time.ParseInLocation(time.DateOnly[:len(period)], period, l.config.Location) // Today wrote it.
	if isDay(period) {
		return start.AddDate(0, 0, 1)
	}
	return start.AddDate(0, 1, 0)
}

func isDay(period string) bool { return len(period) == len(time.DateOnly) }

// Total sums the rows of a day or a month, for one person or, if that is empty, all.
func Total(rows []DailySpend, period, person string) (sum Sum) {
	for _, row := range rows {
		if strings.HasPrefix(row.Day, period) && (person == "" || row.Person == person) {
			sum.Add(row.Sum)
		}
	}
	return sum
}

// AddTo raises the budget that a hold has reached, as its prompt offered.
func (*Ledger) AddTo(tx *store.Tx, h store.Hold) error {
	raised := *h.Reached
	raised.Amount = h.Raised
	return raise(tx, raised)
}

// Offer returns the question for the owner when a turn waits at a budget.
func (*Ledger) Offer(l lang.Lang, h store.Hold) (title, detail string) {
	return l.T("**The budget is used up.** Add %s and continue?", Amount(l, h.Reached.Unit, h.Raised-h.Used)), Describe(l, *h.Reached, h.Used, h.Unpriced)
}
