package browser

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/bookingtest"
)

func TestConsentOutlastsACrashUnlessThePageHasChanged(t *testing.T) {
	f, site := newFixture(t), bookingtest.New(t)
	f.alone(usual)
	f.Agent.Secret = func(_ context.Context, name string) (permit.Secret, error) {
		return permit.Secret{Value: map[string]string{"OLD": "Wr0ng-one", "NEW": bookingtest.Password}[name], Hosts: []string{site.Host}}, nil
	}
	f.do(arguments{Action: "open", URL: site.URL})
	f.do(f.on("type", `textbox "Email"`, bookingtest.Email))
	for _, attempt := range [][2]string{{"OLD", "Wrong email or password."}, {"NEW", "Find a room"}} {
		f.do(arguments{Action: "type", Ref: f.ref("password"), Secret: attempt[0]})
		f.contains(f.do(f.on("click", `button "Sign in"`)), attempt[1])
	}
	f.do(f.on("type", `date "Date"`, "2031-03-04"))
	f.do(f.on("type", `time "Time"`, "14:00"))
	f.do(f.on("click", `button "Next"`))
	book := f.on("click", `button "Book room"`)
	asked := f.prepared(book)

	// A second process takes the profile from the first.
	f.alone(usual)
	if again := f.prepared(book); again.Hash != asked.Hash || again.Proposal != asked.Proposal {
		t.Errorf("consent to %q does not hold for %q", asked.Proposal, again.Proposal)
	}
	f.crash()
	site.SetPrice(900)
	if again := f.prepared(book); again.Hash == asked.Hash {
		t.Errorf("consent to %q holds for %q", asked.Proposal, again.Proposal)
	}
	f.contains(f.do(book), "R-101")
	f.crash()
	f.fails(book, "could not be brought back")
	if len(site.Bookings()) != 1 || site.SignIns() != 2 {
		t.Errorf("there are %d bookings and %d sign-ins, want 1 and 2", len(site.Bookings()), site.SignIns())
	}
}

func TestBringingAPageBackRepeatsNoWrite(t *testing.T) {
	f := newFixture(t)
	f.alone(usual)
	f.show(`<input aria-label=Draft oninput="fetch('/draft', {method: 'POST'})"> <button onclick="fetch('/cart', {method: 'POST'})">Add</button>
		<button onclick="sessionStorage.step = 'two'; location.search = 'next'">Onward</button> <script>document.write("Step " + sessionStorage.step)</script>
		<form method=post action=/step><button>Next</button></form>`)
	f.do(f.on("click", `button "Onward"`))
	f.do(f.on("type", `textbox "Draft"`, "Dear all"))
	f.do(f.on("click", `button "Add"`))
	f.crash()
	f.contains(f.do(arguments{Action: "read"}), "loaded again", `"Draft" = "Dear all"`, "Step two")
	f.wantWrites(2)
	f.do(f.on("click", `button "Next"`))
	f.crash()
	f.fails(f.on("click", `button "Again"`), "cannot be brought back")
	f.wantWrites(3)
}

func TestAHungPageCostsOneCallAndAnIdleBrowserEnds(t *testing.T) {
	f := newFixture(t)
	pool := f.alone(usual)
	f.routes.HandleFunc("/silent", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	f.show(`<button onclick="localStorage.kept = 'yes'">Keep</button> <button onclick="for (;;);">Spin</button>`)
	f.do(f.on("click", `button "Keep"`))
	for _, a := range []arguments{f.on("click", `button "Spin"`), {Action: "open", URL: f.url + "/silent"}} {
		action := f.prepared(a)
		pool.limit = 2 * time.Second
		_, err := action.Run(t.Context())
		f.contains(fmt.Sprint(err), "did not answer within 2s")
		pool.limit = stepLimit
		f.contains(f.show(`<script>document.write("Kept: " + localStorage.kept)</script>`), "Kept: yes")
	}
	var running *chromium
	f.must(f.use(t.Context(), func(_ context.Context, w *window) error {
		running, pool.idle, w.until = w.browser, 0, time.Time{}
		return nil
	}))
	<-running.Conn.Closed()
}
