//go:build unix

package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

var gatewayTimeout = telegramtest.Error{Code: 504, Description: "Gateway Timeout"}

func (w *world) sendReport() {
	w.write(work("report.pdf"), "%PDF")
	w.model.Queue(modeltest.Use("send_file", `{"path": "report.pdf"}`), modeltest.Say("Here it is."))
	w.tg.Say(owner, "send the report")
}

func TestAFileThatWillNotUploadHoldsNothingUpAndCanBeDismissed(t *testing.T) {
	onBoth(t, func(w *world) {
		w.tg.On(telegramtest.Match{Method: "sendDocument"}).Fail(gatewayTimeout)
		g := w.start()
		w.sendReport()
		w.tg.WaitFor(owner, "Here it is.")
		w.tg.WaitFor(owner, "report.pdf is not getting through")
		g.kill()
		api := w.startWithAPI().signedIn(w.link())
		w.reply(owner, "/status", "Idle")
		w.contains("doctor", w.succeeds("doctor"), "PROBLEM: the file report.pdf to telegram:1001", "504")

		id := regexp.MustCompile(`"id":(\d+)`).FindStringSubmatch(api.expect(200, "GET", "deliveries", ""))[1]
		api.expect(200, "POST", "deliveries/"+id+"/dismiss", "")
		api.expect(404, "POST", "deliveries/"+id+"/dismiss", "")
		w.lacks("doctor", w.succeeds("doctor"), "report.pdf")
		w.ask(owner)
	})
}

func TestLaterMessagesPassAnUploadThatHangs(t *testing.T) {
	onBoth(t, func(w *world) {
		upload := w.tg.On(telegramtest.Match{Method: "sendDocument"}).Hold()
		w.start()
		w.sendReport()
		w.tg.WaitFor(owner, "Here it is.")
		upload.Clear()
		w.tg.WaitChat(owner, "the file", func(shown []telegramtest.Message) bool { return len(shown) == 2 })
		w.flush()
		equal(w, "uploads", len(w.tg.Calls("sendDocument")), 1)
	})
}

func TestATextThatKeepsFailingIsPassedAndStillArrives(t *testing.T) {
	onBoth(t, func(w *world) {
		fault := w.tg.On(telegramtest.Match{Text: "Unlucky"}).Fail(telegramtest.BadGateway)
		w.model.Queue(modeltest.Say("Unlucky words."))
		w.start()
		w.tg.Say(owner, "hello")
		fault.Wait()
		w.ask(owner)
		fault.Clear()
		w.tg.WaitChat(owner, "both answers, and no warning", func(shown []telegramtest.Message) bool {
			return len(shown) == 2 && shown[1].Text == "Unlucky words."
		})
	})
}

func TestAPromptNeverPassesItsStuckDetails(t *testing.T) {
	w := onSQLite(t)
	fault := w.tg.On(telegramtest.Match{Method: "sendDocument"}).Fail(gatewayTimeout)
	w.model.Queue(modeltest.Use("write_file", map[string]string{"path": "big.txt", "content": numbered(0, 400)}))
	w.start()
	w.tg.Say(owner, "write it")
	fault.Wait()
	w.reply(owner, "/status", "Waiting for a decision")
	w.lacks("the chat", w.everShown(owner), "Change this file?")
	fault.Clear()
	w.prompt(owner, "Change this file?")
}

func TestStopDropsTheUnsentPartsOfAReply(t *testing.T) {
	onBoth(t, func(w *world) {
		third := w.tg.On(telegramtest.Match{Text: "L200x"}).Fail(telegramtest.BadGateway)
		w.model.Queue(modeltest.Say(numbered(0, 280)))
		w.start()
		w.tg.Say(owner, "list it")
		third.Wait()
		w.reply(owner, "/stop", "I will not send the rest")
		third.Clear()
		w.ask(owner)
		w.lacks("the chat", w.everShown(owner), "L200x", "L279x")
	})
}

func TestAnAnswerRefusedForItsContentIsReportedAndTheRestArrives(t *testing.T) {
	for _, tc := range []struct {
		app  string
		code int
	}{{"feishu", 230028}, {"discord", 200000}, {"discord", 240000}} {
		t.Run(fmt.Sprint(tc.app, tc.code), func(t *testing.T) {
			t.Parallel()
			c := newWorld(t, "").onChannels(tc.app)[0]
			c.Platform.(interface{ Moderate(string, int) }).Moderate("taboo", tc.code)
			c.model.Queue(modeltest.Say("It is taboo."), modeltest.Say("More taboo.\n\n"+strings.Repeat("Plain words.\n\n", map[string]int{"discord": 200, "feishu": 3000}[tc.app])+"The end."))
			c.up()
			c.say(owner, c.dm, "tell me")
			c.contains("the notice", c.see(c.dm, "My message could not be sent").Text, fmt.Sprint(tc.code))
			c.say(owner, c.dm, "tell me more")
			c.see(c.dm, "A part of my message could not be sent")
			c.contains("the chat", c.shown(c.dm), "The end.")
		})
	}
}

func TestAMessageThatGatewaysKeepDyingOnIsSetAside(t *testing.T) {
	w := onSQLite(t)
	w.tg.On(telegramtest.Match{Text: "Deadly"}).Hang()
	w.model.Queue(modeltest.Say("Deadly words."))
	w.tg.Say(owner, "hello")
	for tries := range 5 {
		g := w.start()
		w.eventually("another try", func() bool { return len(w.tg.Calls("sendMessage")) > tries })
		g.kill()
	}
	w.start()
	w.tg.WaitFor(owner, "the gateway kept crashing while it was sending this")
	w.ask(owner)
}

func TestAPromptWhoseDetailsAreRefusedIsNeverShown(t *testing.T) {
	w := onSQLite(t)
	w.tg.On(telegramtest.Match{Method: "sendDocument"}).Fail(telegramtest.Error{Code: 400, Description: "Bad Request: wrong file"})
	w.model.Queue(modeltest.Use("write_file", map[string]string{"path": "big.txt", "content": numbered(0, 400)}))
	w.start()
	w.reply(owner, "write it", "I could not send a message with buttons")
	w.reply(owner, "/approve", "Say which request")
	w.reply(owner, "/stop", "Stopped.")
	w.lacks("the chat", w.everShown(owner), "Change this file?")
	equal(w, "the file exists", w.exists(work("big.txt")), false)
}

func TestStopSparesAnEarlierTurnsFileAndARefusedFileCanBeSentAgain(t *testing.T) {
	w := onSQLite(t)
	slow := w.tg.On(telegramtest.Match{Method: "sendDocument"}).Fail(gatewayTimeout)
	api := w.startWithAPI().signedIn(w.link())
	w.sendReport()
	w.tg.WaitFor(owner, "Here it is.")
	w.model.Queue(modeltest.Say("Slowly", ".").Held(w.model.Hold(1)))
	w.reply(owner, "something else", "Slowly")
	w.lacks("the notice", w.reply(owner, "/stop", "Stopped."), "will not send")

	w.tg.On(telegramtest.Match{Method: "sendDocument", Times: 1}).Fail(telegramtest.Error{Code: 400, Description: "Bad Request: wrong file"})
	slow.Clear()
	w.tg.WaitFor(owner, "I could not send the file report.pdf")
	uploads := len(w.tg.Calls("sendDocument"))
	api.expect(200, "POST", "deliveries/"+regexp.MustCompile(`"id":(\d+)`).FindStringSubmatch(api.expect(200, "GET", "deliveries", ""))[1]+"/retry", "")
	w.eventually("the file to arrive", func() bool {
		return len(w.tg.Calls("sendDocument")) > uploads && !strings.Contains(api.expect(200, "GET", "deliveries", ""), "report.pdf")
	})
}
