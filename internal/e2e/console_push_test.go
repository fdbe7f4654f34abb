//go:build unix

package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/serviceworker"
	"github.com/chromedp/chromedp"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/pushtest"
)

// getNotified replaces only the browser's own link to its maker's push service.
func (c chatTab) getNotified() {
	w, service := c.w, pushtest.New(c.w)
	c.run(`PushManager.prototype.subscribe = async ({applicationServerKey}) => {
		window.sender = btoa(String.fromCharCode(...applicationServerKey)).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
		return {toJSON: () => (%s)};
	}`, service.Subscription())
	c.press("Turn on notifications")
	c.see("Turn off notifications")
	service.Restrict(perform(c.browser, chromedp.Evaluate[string](`window.sender`)))
	installing, err := chromedp.Call(c.tab, page.GetInstallabilityErrors, cdp.Empty{})
	w.must(err)
	for _, obstacle := range installing.InstallabilityErrors {
		w.Errorf("the console cannot be installed: %s", obstacle.ErrorID)
	}

	c.send("I am looking", modeltest.Say("So no phone rings."))
	c.settle("So no phone rings.")
	hold := w.model.Hold(0)
	c.send("I am leaving", modeltest.Say("The **report** is done.").Held(hold))
	hold.Wait()
	c.goTo("health")
	hold.Release()
	messages := w.pushed(service, 1)
	equal(w, "the notification", messages[0], `{"title":"ohmo","body":"The report is done.","tag":"answer"}`)

	_, err = chromedp.Call(c.tab, serviceworker.Enable, cdp.Empty{})
	w.must(err)
	// Listing notifications can drop one that is not on the screen yet, so the push is repeated. Its tag makes that one notification.
	w.eventually("the worker's notification", func() bool {
		_, err = chromedp.Call(c.tab, serviceworker.DeliverPushMessage, serviceworker.DeliverPushMessageParams{Origin: c.origin, RegistrationID: "0", Data: messages[0]})
		w.must(err)
		c.run(`window.listed = undefined; navigator.serviceWorker.ready.then((r) => r.getNotifications()).then((all) => (window.listed = all))`)
		c.await(`window.listed`)
		return perform(c.browser, chromedp.Evaluate[bool](`window.listed[0]?.body === "The report is done."`))
	})
	c.goTo("chat")
}

func (w *world) pushed(service *pushtest.Server, n int) (messages []string) {
	w.Helper()
	w.eventually("a notification", func() bool {
		messages, _ = service.Received()
		return len(messages) >= n
	})
	return messages
}

func (c caller) subscribe() *pushtest.Server {
	var answer struct{ Key string }
	c.w.must(json.Unmarshal([]byte(c.expect(200, "POST", "chat/push/key", "")), &answer))
	service := pushtest.New(c.w)
	service.Restrict(answer.Key)
	c.expect(200, "PUT", "chat/push", service.Subscription())
	return service
}

func TestOnlySignedInBrowsersAreNotifiedOfAPrompt(t *testing.T) {
	onBoth(t, func(w *world) {
		w.settings(allowLoopback)
		api := w.startWithAPI()
		stays, leaves, ends := api.signedIn(w.link()), api.signedIn(w.link()), api.signedIn(w.link())
		staying, left, ended := stays.subscribe(), leaves.subscribe(), ends.subscribe()
		stays.expect(422, "PUT", "chat/push", strings.Replace(staying.Subscription(), "http://", "ftp://", 1))
		leaves.expect(200, "DELETE", "session", "")
		ended.Answer(410)
		w.model.Queue(bash("touch a"))
		stays.expect(200, "POST", "chat/messages", `{"text": "Make a file."}`)
		w.contains("the notification", w.pushed(staying, 1)[0], "ohmo is asking you", "Run this command", "touch a")
		stays.expect(200, "DELETE", "chat/push", "")
		w.eventually("the end of the last subscription", func() bool { return !strings.Contains(stays.expect(200, "GET", "chat/current", ""), `"pushes"`) })
		_, requests := left.Received()
		equal(w, "requests for a browser that has signed out", requests, 0)
	})
}

func TestAPushServiceAtAPrivateAddressIsNotReached(t *testing.T) {
	w := onSQLite(t)
	g := w.start()
	g.waitOutput("is running")
	c := caller{w: w, address: w.address()}.signedIn(w.link())
	service := c.subscribe()
	c.expect(200, "POST", "chat/messages", `{"text": "/status"}`)
	g.waitOutput("127.0.0.1 is not a public address")
	_, requests := service.Received()
	equal(w, "the requests", requests, 0)
}

func TestAnOwnerWhoseAppIsSwitchedOffIsAskedInTheConsole(t *testing.T) {
	w := onSQLite(t)
	w.env = append(w.env, "TELEGRAM_BOT_TOKEN=")
	c := w.startWithAPI().signedIn(w.link())
	c.expect(200, "POST", "questions", `{"from": "a script", "text": "Which region?"}`)
	w.eventually("the question", func() bool { return strings.Contains(c.shown(), "Which region?") })
}
