package config

import "testing"

func TestDefaultBudgetsGiveWayToWrittenOnes(t *testing.T) {
	overall, member := Limits{DailyUSD: 20}, Limits{DailyUSD: 2}
	for _, tc := range []struct {
		key, value string
		want       [3]Limits
	}{
		{"language", "en", [3]Limits{overall, {}, member}},
		{"budget.daily_usd", "0", [3]Limits{{}, {}, member}},
		{"budget.monthly_usd", "500", [3]Limits{{MonthlyUSD: 500}, {}, member}},
		{"budget.per_member.daily_usd", "0", [3]Limits{overall, {}, {}}},
		{"budget.per_member.daily_usd", "0.5", [3]Limits{overall, {}, {DailyUSD: 0.5}}},
		{"budget.per_person.daily_tokens", "9", [3]Limits{overall, {DailyTokens: 9}, {DailyTokens: 9}}},
	} {
		w := Workspace{Dir: t.TempDir()}
		if err := w.Set(map[string]string{tc.key: tc.value}); err != nil {
			t.Fatal(err)
		}
		c, err := w.Config()
		if err != nil {
			t.Fatal(err)
		}
		if got := [3]Limits{c.Budget.Overall, c.Budget.Owner, c.Budget.Member}; got != tc.want {
			t.Errorf("with %s = %s: %+v", tc.key, tc.value, got)
		}
	}
}

func TestUnsettingSomeonesLastLimitLeavesThemTheUsualOnes(t *testing.T) {
	w := Workspace{Dir: t.TempDir()}
	for value, entries := range map[string]int{"0": 1, "null": 0} {
		if err := w.Set(map[string]string{"budget.people.matrix:@sam:example.org.daily_usd": value}); err != nil {
			t.Fatal(err)
		}
		if c, err := w.Config(); err != nil || len(c.Budget.People) != entries {
			t.Errorf("with %s: %+v, %v", value, c, err)
		}
	}
}
