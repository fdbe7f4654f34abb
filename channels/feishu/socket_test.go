package feishu

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

func TestAMessageIsAcknowledgedOnlyOnceStored(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		f.refuse(errors.New("the disk is full"))
		f.say(f.dm, "unstorable")
		f.say(f.dm, "later")
		pass(time.Minute)
		f.wantHeard()
		f.wantHealth("the disk is full")
		equal(t, "events without an ack", f.feishu.Unacknowledged(), 2)

		f.refuse(nil)
		pass(time.Minute)
		f.wantHeard("unstorable", "later")
		f.wantHealth("")
		equal(t, "events without an ack", f.feishu.Unacknowledged(), 0)
	})
}

func TestUnknownEventsAreAcknowledgedAndSkipped(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		f.feishu.SendUnknownEvent()
		f.say(f.dm, "next")
		f.wantHeard("next")
		equal(t, "events without an ack", f.feishu.Unacknowledged(), 0)
	})
}

func TestAnEventInSeveralFramesIsJoined(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		f.feishu.SplitEvents(100)
		long := strings.Repeat("你好", 200)
		f.say(f.dm, long)
		f.wantHeard(long)
		equal(t, "events without an ack", f.feishu.Unacknowledged(), 0)
	})
}

func TestADeafConnectionIsReplacedAndAQuietOneKept(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		pass(time.Hour)
		equal(t, "connections while quiet", len(f.feishu.Calls("endpoint")), 1)

		f.feishu.Deafen()
		f.say(f.dm, "anyone there?")
		f.wantHeard()
		pass(66 * time.Second)
		f.wantHeard("anyone there?")
		f.wantHealth("")
		equal(t, "connections", len(f.feishu.Calls("endpoint")), 2)
	})
}

func TestDelaysGrowWhileConnectingFails(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		restore := f.feishu.Disconnect()
		pass(5 * time.Minute)
		f.wantHealth("system busy")
		if tries := len(f.feishu.Calls("endpoint")); tries < 10 || tries > 20 {
			t.Errorf("%d tries in five minutes", tries)
		}
		restore()
		pass(40 * time.Second)
		f.wantHealth("")
	})
}

func (f *fixture) prompt() chattest.Message {
	m := f.outgoing(f.dm, "Run this?")
	m.Buttons = [][]channels.Button{{{Label: "Allow", Data: "a:1"}}, {{Label: "Deny", Data: "d:1"}}}
	f.mustSend(m)
	return f.wantShown(f.dm, "Run this?")[0]
}

func TestClicksArriveInEitherTypeOfFrame(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		prompt := f.prompt()
		equal(t, "the first toast", f.feishu.Click(alice, prompt, "Allow")(), "Got <a:1>")
		equal(t, "the second toast", f.feishu.Click(bob, prompt, "Deny")(), "Got <d:1>")
		equal(t, "the second click", f.clicks[1], channels.Click{From: channels.Sender{ID: "ou_8"}, Data: "d:1"})
	})
}

func TestAClickIsAnsweredInTimeWhateverIsSlow(t *testing.T) {
	for name, want := range map[string]string{"history": "Got <a:1>", "message": "Got <a:1>", "receiver": clickFailed} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T, f *fixture) {
				f.slowClicks = name == "receiver"
				stop := f.start()
				f.say(f.dm, "before")
				f.wantHeard("before")
				stop()
				if name == "history" {
					defer f.feishu.Stall("history")()
				}
				f.refuse(errors.New("the disk is full"))
				f.start()
				if name == "message" {
					f.say(f.dm, "unstorable")
				}
				prompt, began := f.prompt(), time.Now()
				equal(t, "the toast", f.feishu.Click(alice, prompt, "Allow")(), want)
				if took := time.Since(began); took >= 3*time.Second { // on the bubble's clock
					t.Errorf("the answer took %v", took)
				}
			})
		})
	}
}
