package work

import (
	"strings"
	"testing"
	"time"
)

func in(t *testing.T, zone, wall string) time.Time {
	t.Helper()
	location, err := time.LoadLocation(zone)
	if err != nil {
		t.Fatal(err)
	}
	at, err := time.ParseInLocation("2006-01-02 15:04", wall, location)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func TestOccurrences(t *testing.T) {
	for _, tc := range []struct{ zone, now, schedule, wantUTC string }{
		{"Asia/Kolkata", "2031-03-01 22:00", "07:15", "03-02 01:45"},
		{"Asia/Kolkata", "2031-03-01 22:00", "2031-03-04t07:15", "03-04 01:45"},
		{"UTC", "2031-03-01 22:00", "In 1 hour 30min", "03-01 23:30"},
		{"UTC", "2031-03-01 22:00", "every 1d12h", "03-03 10:00, 03-04 22:00, 03-06 10:00"},
		{"UTC", "2031-03-01 22:00", "0 9 * * 6-7", "03-02 09:00, 03-08 09:00, 03-09 09:00"},
		// The clocks go back on 2 November, and forward on 9 March.
		{"America/Denver", "2031-11-01 00:00", "30 1 * * *", "11-01 07:30, 11-02 07:30, 11-03 08:30"},
		{"America/Denver", "2031-11-01 00:00", "0 9 * * *", "11-01 15:00, 11-02 16:00, 11-03 16:00"},
		{"America/Denver", "2031-11-02 00:10", "@hourly", "11-02 07:00, 11-02 08:00, 11-02 09:00"},
		{"America/Denver", "2031-03-08 00:00", "30 2 * * *", "03-08 09:30, 03-09 09:30, 03-10 08:30"},
	} {
		at := in(t, tc.zone, tc.now)
		when, err := ParseWhen(tc.schedule, at)
		var got []string
		for at = when.Next(at); !at.IsZero() && len(got) < 3; at = when.Next(at) {
			got = append(got, at.UTC().Format("01-02 15:04"))
		}
		if err != nil || strings.Join(got, ", ") != tc.wantUTC {
			t.Errorf("%q in %s: got %q, %v", tc.schedule, tc.zone, got, err)
		}
	}
}

func TestWhatIsNoScheduleIsRefusedWithAnExample(t *testing.T) {
	now := in(t, "UTC", "2031-03-01 22:00")
	for _, text := range []string{"", "soon", "61 * * * *", "* * * * * *", "TZ=x", "0 0 30 2 *", "2031-03-01 21:59", "every 0s", "in 3 months", "in 9999999999999d"} {
		if _, err := ParseWhen(text, now); err == nil || !strings.Contains(err.Error(), "every 2h") {
			t.Errorf("%q: got %v", text, err)
		}
	}
	for want, args := range map[string]cronCreateArgs{
		"once a minute": {Name: "a", Schedule: "every 30s", Message: "m"},
		"Asia/Kolkata":  {Name: "a", Schedule: "07:15", Reminder: "r", Timezone: "Mars"},
		"only one":      {Name: "a", Schedule: "07:15", Reminder: "r", Command: "c"},
	} {
		if _, err := args.job(now); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v", args, err)
		}
	}
}

func FuzzParseWhen(f *testing.F) {
	for _, seed := range []string{"*/5 1-7 * * 7", "every 2h", "in 1.5 days", "07:15", "@daily"} {
		f.Add(seed)
	}
	now := time.Date(2031, 3, 1, 22, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		if when, err := ParseWhen(text, now); err == nil && !when.Next(now).After(now) {
			t.Errorf("%q was accepted, and is not ahead", text)
		}
	})
}
