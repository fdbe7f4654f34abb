//go:build unix

package e2e

import (
	"archive/zip"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/bookingtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

// modelStep is one reply of a scripted model, which may depend on what it has been shown.
type modelStep func(modeltest.Request) modeltest.Reply

func replying(reply modeltest.Reply) modelStep {
	return func(modeltest.Request) modeltest.Reply { return reply }
}

// scriptSteps has the model take one step for each reply that it has given since the user last wrote. So
// a request that is made again after a crash gets the same answer.
func (w *world) scriptSteps(steps ...modelStep) {
	w.model.Script(func(r modeltest.Request) modeltest.Reply {
		taken := 0
		for _, m := range r.Messages {
			switch m.Role {
			case "user":
				taken = 0
			case "assistant":
				taken++
			}
		}
		return steps[min(taken, len(steps)-1)](r)
	})
}

// browserCall is the arguments of the browser tool. Control stands for Ref, as in `button "Sign in"`.
type browserCall struct {
	Action  string `json:"action"`
	URL     string `json:"url,omitempty"`
	Ref     string `json:"ref,omitempty"`
	Text    string `json:"text,omitempty"`
	Secret  string `json:"secret,omitempty"`
	Control string `json:"-"`
}

// browsing is a reply with calls of the browser, which takes each reference from the latest outline that has the control.
func browsing(calls ...browserCall) modelStep {
	return func(r modeltest.Request) (reply modeltest.Reply) {
		for _, call := range calls {
			if call.Control != "" {
				found := regexp.MustCompile(`\[(e\d+) `+regexp.QuoteMeta(call.Control)).FindAllStringSubmatch(r.Text("tool"), -1)
				if found == nil {
					return modeltest.Say("I see no " + call.Control + " in: " + r.LastText("tool"))
				}
				call.Ref = found[len(found)-1][1]
			}
			reply.Calls = append(reply.Calls, modeltest.Calling("browser", call))
		}
		return reply
	}
}

// bookingSite starts the site, and stores its password as the owner's secret. The settings must
// list 127.0.0.1 in web.allow_private, and the site's address must come from the user or a mail.
func (w *world) bookingSite() *bookingtest.Server {
	w.env = append(w.env, "OPENHARNESS_WEB_BROWSER="+w.findChromium(), "TMPDIR="+w.shortTempDir())
	site := bookingtest.New(w)
	w.secrets = append(w.secrets, bookingtest.Password)
	set := w.command("secret", "set", "ROOMS_PASSWORD", "--host", site.Host)
	set.Stdin = strings.NewReader(bookingtest.Password)
	w.must(set.Run())
	return site
}

// shortTempDir takes what a killed Chromium leaves. That is a socket, whose path may have only about 100 bytes.
func (w *world) shortTempDir() string {
	dir, err := os.MkdirTemp("", "e2e")
	w.must(err)
	w.Cleanup(func() { w.must(os.RemoveAll(dir)) })
	return dir
}

const allowLoopback = `{"web": {"allow_private": ["127.0.0.1"]}}`

// signInSteps open the site and sign in. They ask once: sitePrompt, to be allowed for the task.
func signInSteps(site *bookingtest.Server) []modelStep {
	return []modelStep{
		replying(modeltest.Use("tool_search", `{"query": "browser"}`)),
		browsing(browserCall{Action: "open", URL: site.URL}),
		browsing(browserCall{Action: "type", Control: `textbox "Email"`, Text: bookingtest.Email}),
		browsing(browserCall{Action: "type", Control: `password "Password"`, Secret: "ROOMS_PASSWORD"}, browserCall{Action: "click", Control: `button "Sign in"`}),
	}
}

// bookingSteps book a room once signed in. They ask once: bookingPrompt, to be allowed once.
func bookingSteps(b bookingtest.Booking) []modelStep {
	return []modelStep{
		browsing(
			browserCall{Action: "select", Control: `combobox "Room"`, Text: b.Room}, browserCall{Action: "type", Control: `date "Date"`, Text: b.Date},
			browserCall{Action: "type", Control: `time "Time"`, Text: b.Time}, browserCall{Action: "click", Control: `button "Next"`}),
		browsing(browserCall{Action: "type", Control: `textbox "Title"`, Text: b.Title}, browserCall{Action: "click", Control: `button "Book room"`}),
	}
}

const (
	sitePrompt    = "Act on this site?"
	bookingPrompt = "Pay, order or book on"
)

// repeatResult ends a turn with its last result.
func repeatResult(r modeltest.Request) modeltest.Reply {
	return modeltest.Say("Result: " + r.LastText("tool"))
}

// browsersRunning counts the processes that have a profile in this home. It finds none where there is no /proc.
func (w *world) browsersRunning() (n int) {
	processes, _ := os.ReadDir("/proc")
	for _, p := range processes {
		if line, _ := os.ReadFile("/proc/" + p.Name() + "/cmdline"); strings.Contains(string(line), "--user-data-dir="+w.home) {
			n++
		}
	}
	return n
}

func assistantBrowser(t *testing.T) {
	t.Parallel()
	t.Run("booking", browserBooksOnce)
	t.Run("console", browserIsTakenOver)
	t.Run("job", browserInAJob)
}

func browserBooksOnce(t *testing.T) {
	w := onSQLite(t)
	w.settings(allowLoopback)
	site, wanted := w.bookingSite(), bookingtest.Booking{Room: "Borealis", Date: "2031-03-04", Time: "14:00", Title: "Budget review"}
	w.scriptSteps(slices.Concat(signInSteps(site), bookingSteps(wanted), []modelStep{repeatResult})...)
	g := w.start()
	w.tg.Say(owner, "Book a room at "+site.URL)
	tapAfterCrash := func(prompt telegramtest.Message, label string) {
		w.flush()
		g.kill()
		w.eventually("the browser to end with the gateway", func() bool { return w.browsersRunning() == 0 })
		g = w.start()
		w.tg.Click(owner, prompt, label)
	}

	prompt := w.prompt(owner, sitePrompt)
	w.contains("the site's prompt", prompt.Text, site.Host, "Typing “me@example.com” into “Email”", "that site's secrets")
	tapAfterCrash(prompt, "Allow for this task")
	prompt = w.prompt(owner, bookingPrompt)
	w.contains("the booking's prompt", prompt.Text, "Clicking “Book room”", "Title: Budget review", "Borealis on 2031-03-04 at 14:00, for €20")
	w.tg.WaitMessage(owner, "a picture", func(m telegramtest.Message) bool { return m.File != nil && m.ID < prompt.ID })
	w.reply(owner, "/permit", "click, type and upload on")
	tapAfterCrash(prompt, "Allow once")
	w.tg.WaitFor(owner, "Your reference is R-101")
	equal(w, "the bookings", fmt.Sprint(site.Bookings()), fmt.Sprint([]bookingtest.Booking{wanted}))
	equal(w, "the sign-ins", site.SignIns(), 1)
	equal(w, "the prompts", w.prompts(), 2)
	w.lacks("the requests and the chat", w.allRequests()+w.everShown(owner), bookingtest.Password)

	w.scriptSteps(browsing(browserCall{Action: "open", URL: site.URL}), repeatResult)
	w.reply(member, "Open "+site.URL, `password "Password"`)
	w.tg.Say(owner, "Open "+site.URL, telegramtest.In(group), telegramtest.Mentioning())
	w.tg.WaitFor(group, "closed in groups")
	w.scriptSteps(replying(modeltest.Use("read_file", `{"path": "~/.ohmo/secrets/browser/owner/cookies.json"}`)), repeatResult)
	w.reply(owner, "Read the cookies", "is closed")
	w.scriptSteps(replying(modeltest.Use("web_fetch", `{"url": "`+site.URL+`"}`)), repeatResult)
	w.reply(owner, "Fetch it", `Load the tool "browser"`)

	w.succeeds("backup", w.path("all.zip"))
	backup, err := zip.OpenReader(w.path("all.zip"))
	w.must(err)
	defer backup.Close()
	for _, file := range backup.File {
		w.lacks("the backup", file.Name, "browser")
	}
	profiles := func() int { return len(w.glob(".ohmo/secrets/browser/*/cookies.json")) }
	equal(w, "the profiles", profiles(), 2)
	w.succeeds("people", "erase", fmt.Sprint("telegram:", member), "--yes")
	equal(w, "the profiles after an erasure", profiles(), 1)
	g.stop()
	w.eventually("the browser to end with the gateway", func() bool { return w.browsersRunning() == 0 })
}

func browserIsTakenOver(t *testing.T) {
	w := onSQLite(t)
	w.settings(allowLoopback)
	site, b := w.bookingSite(), w.browse()
	w.scriptSteps(slices.Concat(
		[]modelStep{browsing(browserCall{Action: "open", URL: site.URL}), browsing(browserCall{Action: "hand_over", Text: "Please sign in."}), browsing(browserCall{Action: "read"})},
		bookingSteps(bookingtest.Booking{Room: "Atlas", Date: "2031-03-04", Time: "09:00", Title: "Stand-up"}), []modelStep{repeatResult})...)
	w.start()
	w.tg.Say(owner, "Book a room at "+site.URL)
	question := w.prompt(owner, "Please sign in.")
	w.contains("the question", question.Text, b.origin+"/#/browser/1")

	b.signIn()
	b.open("Browser")
	b.see("Rooms", site.Host)
	b.press("Take over")
	b.await(`document.querySelector(".screen")?.naturalWidth > 0`)
	email := perform(b, chromedp.Evaluate[[]float64](`((box) => [box.left + box.width * 120 / 1024, box.top + box.width * 90 / 1024])(document.querySelector(".screen").getBoundingClientRect())`))
	b.do(chromedp.MouseClickXY(email[0], email[1]))
	b.keys(bookingtest.Email)
	b.press("Tab")
	b.write(`[name="text"]`, bookingtest.Password+kb.Enter)
	b.press("Enter")
	w.eventually("the sign-in", func() bool { return site.SignIns() == 1 })
	b.inspect("browser")
	w.tg.Click(owner, question, "I have done it")

	w.tg.Click(owner, w.prompt(owner, "Allow these 4 steps?"), "Always allow acting on "+site.Host)
	w.prompt(owner, bookingPrompt)
	b.open("Approvals")
	b.see("Title: Stand-up", "Until revoked: I may click, type and upload on")
	b.await(`document.querySelector(".screen")?.naturalWidth > 0`)
	b.inspect("approval-picture")
	b.press("Deny")
	w.tg.WaitFor(owner, "denied by the user")
	equal(w, "the bookings", len(site.Bookings()), 0)
	w.lacks("the requests", w.allRequests(), bookingtest.Password)
}

func browserInAJob(t *testing.T) {
	w := onSQLite(t)
	w.settings(allowLoopback)
	site := w.bookingSite()
	w.model.Queue(modeltest.Use("cron_create", `{"name": "rooms", "schedule": "every 24h", "message": "Sign in at `+site.URL+`", "sites": ["`+site.Host+`"]}`), modeltest.Say("Scheduled."))
	w.scriptSteps(append(signInSteps(site), repeatResult)...)
	w.start()
	w.tg.Say(owner, "Look at the rooms each day")
	prompt := w.prompt(owner, "Schedule this job?")
	w.contains("the job's prompt", prompt.Text, "click, type and upload on "+site.Host)
	w.tg.Click(owner, prompt, "Allow")
	w.tg.WaitFor(owner, "Scheduled.")
	w.tg.Say(owner, "/cron run rooms")
	w.tg.WaitFor(owner, "Find a room")
	equal(w, "the prompts", w.prompts(), 1)
}
