package telegram

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

var polls = telegramtest.Match{Method: "getUpdates"}

func TestMessagesSentWhileStoppedArriveInOrderOverRealSockets(t *testing.T) {
	f := newFixture(t, telegramtest.New(t))
	f.tg.Say(alice, "one")
	f.tg.Say(bob, "two")
	stop := f.listen()
	f.wantHeard("one", "two")
	stop()
	f.tg.Say(alice, "three")
	f.listen()
	f.wantHeard("one", "three", "two")
}

func TestAChatThatCannotBeStoredKeepsItsOrderAndIsNotConfirmed(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.refuse(errors.New("the disk is full"))
		f.tg.Say(alice, "unstorable")
		f.tg.Say(bob, "beside it")
		f.tg.Say(alice, "behind it")
		f.listen()
		time.Sleep(time.Minute)
		if n := f.tg.Unconfirmed(); n != 3 {
			t.Errorf("%d updates are unconfirmed", n)
		}
		f.refuse(nil)
		f.wantHeard("unstorable", "behind it", "beside it")
	})
}

func TestHealthIsKnownWithoutWaitingOutAPoll(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.listen()
		_ = f.wantHealth("")
		calls := f.tg.Calls("getUpdates")
		if len(calls) != 2 || calls[0].Params["offset"] != "" || calls[1].Params["timeout"] != "25" {
			t.Errorf("polls: %+v, want one with no offset and then a long one", calls)
		}
	})
}

func TestAnUpdateIsConfirmedOnlyOnceStored(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.refuse(errors.New("the disk is full"))
		for _, text := range []string{"first", "unstorable", "last"} {
			f.tg.Say(alice, text)
		}
		f.listen()
		time.Sleep(time.Minute)
		_ = f.wantHealth("the disk is full")
		if n := f.tg.Unconfirmed(); n < 2 {
			t.Errorf("%d updates are unconfirmed, want at least the two not stored", n)
		}
		f.refuse(nil)
		f.wantHeard("first", "unstorable", "last")
		_ = f.wantHealth("")
	})
}

func TestAnUndecodableUpdateIsLoggedAndSkipped(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.tg.PushUndecodable()
		f.tg.Say(alice, "next")
		f.tg.PushUndecodable()
		f.listen()
		f.wantHeard("next")
		if log := f.logged.String(); strings.Count(log, "cannot be decoded") != 2 || strings.Contains(log, "words of") {
			t.Errorf("log: %s", log)
		}
	})
}

func TestTheKeyIsTheSameOnlyForTheSameMessage(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.listen()
		f.tg.Repeat(f.tg.Say(alice, "hello", telegramtest.WithID(7001)))
		f.tg.Say(alice, "hello")
		f.tg.Say(bob, "hello", telegramtest.WithID(7001))
		var got []string
		for _, m := range f.heard() {
			got = append(got, m.Key)
		}
		if want := []string{"424242:7:7001", "424242:7:7001", "424242:7:7002", "424242:8:7001"}; !slices.Equal(got, want) {
			t.Errorf("keys %q, want %q", got, want)
		}
	})
}

func TestUpdateIDsMayStartAgainLower(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.listen()
		f.tg.Say(alice, "one")
		f.tg.Say(alice, "two")
		time.Sleep(time.Minute)
		outage := f.tg.On(polls).Fail(telegramtest.BadGateway)
		outage.Wait()
		f.tg.RestartUpdateIDs()
		f.tg.Say(alice, "three")
		outage.Clear()
		f.wantHeard("one", "two", "three")
	})
}

func TestPollingRecoversFromAHangAndAMinuteOfConflict(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.listen()
		_ = f.wantHealth("")
		f.tg.On(telegramtest.Match{Method: "getUpdates", Times: 1}).Hang().Wait()
		conflict := f.tg.On(polls).Fail(telegramtest.Conflict)
		f.tg.Say(alice, "still there?")
		time.Sleep(30 * time.Second)
		_ = f.wantHealth("did not answer in time")
		time.Sleep(time.Minute)
		_ = f.wantHealth("another program is polling")
		conflict.Clear()
		f.wantHeard("still there?")
		_ = f.wantHealth("")

		var gaps []float64
		for calls := f.tg.Calls("getUpdates")[2:]; calls[0].Err != nil; calls = calls[1:] {
			gaps = append(gaps, calls[1].At.Sub(calls[0].At).Seconds())
		}
		if want := []float64{1, 2, 4, 8, 15, 15, 15}; !slices.Equal(gaps, want) {
			t.Errorf("seconds between polls: %v, want %v", gaps, want)
		}
	})
}

func TestTwoPollersDoNotFightAtFullSpeed(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.listen()
		newFixture(t, f.tg).listen()
		time.Sleep(5 * time.Minute)
		if n := len(f.tg.Calls("getUpdates")); n > 100 {
			t.Errorf("%d polls in five minutes", n)
		}
	})
}

func TestARejectedTokenIsReportedUntilItWorks(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		rejection := f.tg.On(telegramtest.Match{}).Fail(telegramtest.Unauthorized)
		f.listen()
		if err := f.wantHealth("@BotFather"); !errors.Is(err, channels.ErrCredentials) {
			t.Errorf("health is %v, want ErrCredentials", err)
		}
		rejection.Clear()
		time.Sleep(firstBackoff)
		_ = f.wantHealth("")
	})
}

func TestAWebhookIsReportedAndLeftInPlace(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.tg.SetWebhook(true)
		f.listen()
		time.Sleep(time.Minute)
		_ = f.wantHealth("bot<token>/deleteWebhook")
		if calls := f.tg.Calls("deleteWebhook"); len(calls) > 0 {
			t.Errorf("calls: %v", calls)
		}
	})
}

func TestPollingObeysRetryAfter(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.tg.On(telegramtest.Match{Method: "getUpdates", Times: 1}).Fail(telegramtest.TooManyRequests(40))
		start := time.Now()
		f.listen()
		if waited := f.tg.WaitCall(telegramtest.Match{Method: "getUpdates", Skip: 1}).At.Sub(start); waited != 40*time.Second {
			t.Errorf("polled again after %v", waited)
		}
	})
}

func (f *fixture) prompt() telegramtest.Message {
	m := f.outgoing(team, "Run it?")
	m.Buttons = [][]channels.Button{{{Label: "Allow", Data: "a1"}}}
	f.mustSend(m)
	return f.tg.WaitButton(team, "Allow")
}

func TestAClickIsAnsweredOnceStored(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.refuse(errors.New("the disk is full"))
		f.listen()
		click := f.tg.Click(bob, f.prompt(), "Allow")
		_ = f.wantHealth("the disk is full")
		f.refuse(nil)
		if toast := click.Toast(); toast != "Got a1" {
			t.Errorf("toast %q", toast)
		}
		want := []channels.Click{{From: channels.Sender{ID: "8", Username: "user8", Name: "User 8"}, Data: "a1"}}
		if !slices.Equal(f.clicks, want) {
			t.Errorf("clicks %v, want %v", f.clicks, want)
		}
	})
}

func TestSlowAnswersToClicksDoNotStallPolling(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.tg.On(telegramtest.Match{Method: "answerCallbackQuery"}).Hang()
		f.listen()
		prompt := f.prompt()
		for range maxToasts + 1 {
			f.tg.Click(alice, prompt, "Allow")
		}
		f.tg.Say(alice, "next")
		synctest.Wait()
		if n := f.tg.Unconfirmed(); n > 0 {
			t.Errorf("%d updates are waiting", n)
		}
		f.wantHeard("next")
	})
}
