//go:build unix

package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/caldavtest"
	"github.com/ohmo-dev/ohmo/internal/testing/mailtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/bookingtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func TestAssistant(t *testing.T) {
	t.Parallel()
	t.Run("browser", assistantBrowser)
	t.Run("mail", assistantMail)
	t.Run("calendar", assistantCalendar)
	t.Run("a meeting", func(t *testing.T) { onBoth(t, arrangeAMeeting) })
}

// inResults returns the first group of a pattern in the results so far.
func inResults(r modeltest.Request, pattern string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(r.Text("tool")); match != nil {
		return match[1]
	}
	return "nothing like " + pattern
}

// arrangeAMeeting goes from a mail to a booking, an event and a reply, with a kill at each tap. The model
// takes the site, the time and the booking's reference from what its tools return.
func arrangeAMeeting(w *world) {
	w.configure(`"timezone": "Europe/Lisbon"`).settings(allowLoopback)
	site, box, calendar := w.bookingSite(), w.withMail(), w.withCalendar()
	box.Deliver("From: Ann Lee <ann@work.example>\nSubject: Budget\nMessage-ID: <budget@work.example>\n\nCan we meet on 2090-01-03? Book a room at " + site.URL + " please.")
	calendar.Put("busy", "SUMMARY:Workshop\nDTSTART:20900102T080000Z\nDURATION:PT6H\nRRULE:FREQ=DAILY;COUNT=3")
	const freeFrom = `2090-01-03: (\d\d:\d\d)`
	steps := slices.Concat([]modelStep{
		replying(modeltest.Use("tool_search", `{"query": "mail calendar"}`)),
		replying(modeltest.Use("mail", `{"action": "search", "unread": true}`)),
		func(r modeltest.Request) modeltest.Reply {
			return modeltest.Use("mail", map[string]string{"action": "read", "id": inResults(r, mailID.String())})
		},
		replying(modeltest.Use("calendar", `{"action": "free", "from": "2090-01-03", "to": "2090-01-03"}`)),
	}, signInSteps(site))
	for i := range bookingSteps(bookingtest.Booking{}) {
		steps = append(steps, func(r modeltest.Request) modeltest.Reply {
			return bookingSteps(bookingtest.Booking{Room: "Borealis", Date: "2090-01-03", Time: inResults(r, freeFrom), Title: "Budget"})[i](r)
		})
	}
	w.scriptSteps(append(steps,
		func(r modeltest.Request) modeltest.Reply {
			return modeltest.Use("calendar", map[string]string{"action": "create", "title": "Budget", "start": "2090-01-03T" + inResults(r, freeFrom), "location": "Borealis"})
		},
		func(r modeltest.Request) modeltest.Reply {
			return modeltest.Use("mail", map[string]string{"action": "reply", "id": inResults(r, mailID.String()), "body": "See you at " + inResults(r, freeFrom) + ", booking " + inResults(r, `(R-\d+)`)})
		},
		replying(modeltest.Say("It is all arranged.")))...)

	g := w.start()
	w.tg.Say(owner, "Deal with Ann's mail")
	for _, tap := range [][2]string{{sitePrompt, "Allow for this task"}, {bookingPrompt, "Allow once"}, {"Add this event?", "Allow once"}, {"Send this mail?", "Allow once"}} {
		prompt := w.prompt(owner, tap[0])
		w.flush()
		g.kill()
		g = w.start()
		w.tg.Click(owner, prompt, tap[1])
	}
	w.tg.WaitFor(owner, "It is all arranged.")
	equal(w, "taps", w.prompts(), 4)
	equal(w, "the bookings", fmt.Sprint(site.Bookings()), fmt.Sprint([]bookingtest.Booking{{Room: "Borealis", Date: "2090-01-03", Time: "14:00", Title: "Budget"}}))
	equal(w, "the events, with the workshop", calendar.Count(), 2)
	w.contains("the calendar", calendar.Export(), "20900103T140000")
	equal(w, "the mails", len(box.Submitted()), 1)
	w.contains("the mail", fmt.Sprint(box.Submitted()), "ann@work.example", "See you at 14:00, booking R-101", "<budget@work.example>")
	w.lacks("the requests and the chat", w.allRequests()+w.everShown(owner), bookingtest.Password, mailtest.Password, caldavtest.Password)
}
