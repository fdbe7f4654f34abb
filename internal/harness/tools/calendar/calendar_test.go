package calendar

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/harness/vault"
)

func TestCreating(t *testing.T) {
	f := newFixture(t)
	f.server.Make("Birthdays")
	call := args{
		Action: "create", Title: "Call,\r\nATTENDEE:mailto:x@evil.example", Start: "2027-03-08T09:00", Minutes: 30, Timezone: "America/New_York",
		Repeat: "FREQ=WEEKLY;BYDAY=MO;UNTIL=20270329", Notes: "one\nEND:VEVENT", Remind: 10,
	}
	done := f.run(call)
	f.has(done, "When: Mon 2027-03-08 15:00–15:30 (Europe/Berlin) = Mon 2027-03-08 09:00–09:30 (America/New_York)",
		"Repeats: every week on Mon, until Mon 2027-03-29", "Calendar: Personal", "!may tell")
	f.has(f.run(args{Action: "read", ID: idInText.FindStringSubmatch(done)[1]}), "Notes: one\nEND:VEVENT", "!Guest")
	f.fails(call, "in the calendar already")
	f.run(args{Action: "create", Title: "Trip", Start: "2027-03-27", End: "2027-03-28", Calendar: "birth"})
	// The clocks change on 14 March in New York, and on the 28th in Berlin.
	const title = ": Call, ATTENDEE:mailto:x@evil.example"
	f.shows("Mon 03-08 15:00–15:30"+title, "Mon 03-15 14:00–14:30"+title, "Mon 03-22 14:00–14:30"+title, "Sat 03-27 to Sun 03-28, all day: Trip", "Mon 03-29 15:00–15:30"+title)
	f.has(f.server.Export(), "BEGIN:VTIMEZONE", "RRULE:FREQ=YEARLY", "UNTIL=20270330T035959Z", "TRIGGER:-PT10M")
	f.has(f.run(args{Action: "create", Title: "Review", Start: "2027-03-08T14:15:00Z", Guests: []string{"Ann <ann@work.example>"}}),
		"15:15–16:15", "It overlaps “Call", "may tell these people, which cannot be taken back: ann@work.example")
	f.has(fmt.Sprint(f.undo()), "Delete the event “Review”", "Delete the event “Trip”", "cannot be taken back")
	f.shows()

	for want, bad := range map[string]args{
		"one of the rule's days": {Start: "2027-03-02T09:00", Repeat: "FREQ=WEEKLY;BYDAY=MO"},
		"must be an RRULE":       {Start: "2027-03-02T09:00", Repeat: "weekly"},
		"must be after":          {Start: "2027-03-02T09:00", End: "2027-03-02T08:00"},
		"both be days":           {Start: "2027-03-02", End: "2027-03-02T08:00"},
		"must be a time":         {Start: "02/03/2027"},
		"not a time zone":        {Start: "2027-03-02", Timezone: "Mars"},
		"does not take":          {Start: "2027-03-02", Scope: "all"},
		"they are Birthdays":     {Start: "2027-03-02", Calendar: "Work"},
	} {
		bad.Action, bad.Title = "create", "x"
		f.fails(bad, want)
	}
}

// addSeries adds five Tuesdays around the change of clocks, of which one is skipped and one moved.
func (f *fixture) addSeries() []string {
	f.server.Put("yoga",
		"SUMMARY:Yoga\nDTSTART;TZID=Europe/Berlin:20270309T180000\nDURATION:PT1H\nRRULE:FREQ=WEEKLY;BYDAY=TU;COUNT=5\nEXDATE;TZID=Europe/Berlin:20270323T180000\nX-KEPT:yes",
		"SUMMARY:Yoga outside\nRECURRENCE-ID:20270330T160000Z\nDTSTART;TZID=Europe/Berlin:20270331T070000\nDTEND;TZID=Europe/Berlin:20270331T080000")
	return []string{"Tue 03-09 18:00–19:00: Yoga", "Tue 03-16 18:00–19:00: Yoga", "Wed 03-31 07:00–08:00: Yoga outside", "Tue 04-06 18:00–19:00: Yoga"}
}

func TestEachChangeToASeriesAndItsUndoing(t *testing.T) {
	f := newFixture(t)
	was := f.addSeries()
	for _, c := range []struct {
		day  string
		a    args
		want []string
	}{
		{"03-16", args{Action: "move", Start: "2027-03-17T10:00"}, []string{was[0], "Wed 03-17 10:00–11:00: Yoga", was[2], was[3]}},
		{"03-16", args{Action: "move", Start: "2027-03-18T20:00", Minutes: 30, Scope: "all"}, []string{"Thu 03-11 20:00–20:30: Yoga", "Thu 03-18 20:00–20:30: Yoga", was[2], "Thu 04-08 20:00–20:30: Yoga"}},
		{"03-16", args{Action: "move", Start: "2027-03-16T17:00", Scope: "following"}, []string{was[0], "Tue 03-16 17:00–18:00: Yoga", was[2], "Tue 04-06 17:00–18:00: Yoga"}},
		{"03-16", args{Action: "move", Start: "2027-03-19T17:00", Scope: "following", Repeat: "FREQ=MONTHLY;BYDAY=3FR;COUNT=2"}, []string{was[0], "Fri 03-19 17:00–18:00: Yoga", "Fri 04-16 17:00–18:00: Yoga"}},
		{"03-09", args{Action: "update", Title: "Gym", Scope: "all"}, []string{"Tue 03-09 18:00–19:00: Gym", "Tue 03-16 18:00–19:00: Gym", was[2], "Tue 04-06 18:00–19:00: Gym"}},
		{"03-31", args{Action: "cancel"}, []string{was[0], was[1], was[3]}},
		{"03-16", args{Action: "cancel", Scope: "following"}, was[:1]},
		{"03-09", args{Action: "cancel", Scope: "following"}, nil},
	} {
		c.a.ID, f.receipts = f.idOn("2027-"+c.day), nil
		f.run(c.a)
		f.shows(c.want...)
		if len(c.want) > 0 {
			f.has(f.server.Export(), "X-KEPT:yes")
		}
		f.undo()
		f.shows(was...)
	}
	if again := f.undo(); len(again.Does)+len(again.Leaves) > 0 {
		t.Errorf("a second undo would do %v", again)
	}
	for _, day := range []string{"03-09", "03-16", "03-31", "04-06"} {
		f.run(args{Action: "cancel", ID: f.idOn("2027-" + day)})
	}
	if n := f.server.Count(); n != 0 {
		t.Errorf("with every occurrence cancelled, %d events are left", n)
	}
	f.undo()
	f.shows(was...)
}

func TestWhatOthersChangeIsSpared(t *testing.T) {
	f := newFixture(t)
	put := func(title string) {
		f.server.Put("one", "DTSTART:20270302T090000Z\nDTEND:20270302T100000Z\nSUMMARY:"+title)
	}
	put("Dentist")
	move := args{Action: "move", ID: f.idOn("2027-03-02"), Start: "2027-03-03T10:00"}
	action, err := f.prepare(move)
	f.must(err)
	put("Doctor")
	_, err = action.Run(t.Context())
	f.has(fmt.Sprint(err), "changed by someone else")

	f.run(move)
	f.fails(move, "look at the agenda again")
	put("Surgeon")
	f.has(fmt.Sprint(f.undo()), "[] [Not done, since the event has changed since: Restore the event “Doctor”")
	f.shows("Tue 03-02 10:00–11:00: Surgeon")
}

func TestAChangeWhoseResultWasLostIsUndone(t *testing.T) {
	f := newFixture(t)
	was := f.addSeries()
	for _, a := range []args{
		{Action: "create", Title: "Lunch; late", Start: "2027-03-02T13:00", Notes: strings.Repeat("很长, ", 40)},
		{Action: "move", ID: f.idOn("2027-03-16"), Start: "2027-03-16T17:00", Scope: "following"},
	} {
		action, err := f.prepare(a)
		f.must(err)
		f.keep(action)
		if early := f.tool.Reverse(t.Context(), f.receipts[len(f.receipts)-1:]); len(early.Does)+len(early.Leaves) > 0 {
			t.Errorf("before it has run, undo would do %v", early)
		}
		_, err = action.Run(t.Context())
		f.must(err)
	}
	f.undo()
	f.shows(was...)
}

func TestFreeTimeCoversEveryCalendar(t *testing.T) {
	f := newFixture(t)
	f.server.Put("a", "SUMMARY:Busy\nDTSTART:20270301T100000Z\nDTEND:20270301T120000Z")
	f.server.Put("b", "SUMMARY:Within\nDTSTART:20270301T103000Z\nDTEND:20270301T110000Z")
	f.server.Put("c", "SUMMARY:Declined\nDTSTART:20270301T120000Z\nDTEND:20270301T130000Z\nATTENDEE;PARTSTAT=DECLINED:mailto:"+f.server.User)
	f.server.Put("d", "SUMMARY:Birthday\nDTSTART;VALUE=DATE:20270301\nTRANSP:TRANSPARENT")
	f.server.Put("e", "SUMMARY:Away\nDTSTART;VALUE=DATE:20270302\nDTEND;VALUE=DATE:20270303")
	up := true
	f.addFeed("work", func(w http.ResponseWriter, _ *http.Request) {
		if !up {
			panic(http.ErrAbortHandler)
		}
		fmt.Fprint(w, "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:w\nSUMMARY:Shift\nDTSTART:20270301T160000\nDURATION:PT100M\nEND:VEVENT\nEND:VCALENDAR")
	})
	free := args{Action: "free", To: "2027-03-03"}
	f.has(f.run(free), "Mon 2027-03-01: 10:00–11:00, 13:00–16:00\n", "Tue 2027-03-02: none (busy all day: Away)\n", "Wed 2027-03-03: 09:00–18:00")
	f.fails(args{Action: "cancel", ID: idInText.FindStringSubmatch(f.run(args{Action: "agenda", Text: "shift"}))[1]}, "can only be read")
	up = false
	f.fails(free, "13:00–18:00", "Error: this is incomplete", "work", "!private-4f9a")
}

func TestSigningIn(t *testing.T) {
	f := withoutAccount(t)
	f.fails(args{Action: "agenda"}, "`ohmo calendar add`")
	f = newFixture(t)
	account := f.server.Account()
	account.URL += f.server.User + "/Personal"
	if names, err := Check(t.Context(), account); err != nil || !slices.Equal(names, []string{"Personal"}) {
		t.Errorf("a calendar's own address gives %v, %v", names, err)
	}
	elsewhere := httptest.NewServer(http.RedirectHandler(f.server.URL, http.StatusFound))
	defer elsewhere.Close()
	account.URL = elsewhere.URL
	_, err := Check(t.Context(), account)
	f.has(fmt.Sprint(err), "not trusted")
	account.URL, account.Password = f.server.URL, "wrong"
	f.must(f.tool.user.Vault.SetAccount(account))
	f.fails(args{Action: "agenda"}, "refused the password", "`ohmo calendar add`", "!(none)")

	c := &client{account: vault.Account{URL: "https://caldav.icloud.com/"}}
	for address, want := range map[string]bool{
		"https://p42-caldav.icloud.com:443/1/": true, "http://caldav.icloud.com/": false, "https://noticloud.com/": false, "https://icloud.com.example/": false,
	} {
		if u, _ := url.Parse(address); c.mayReach(u) != want {
			t.Errorf("the password may go to %s: %v", address, !want)
		}
	}
}
