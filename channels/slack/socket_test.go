package slack

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/slacktest"
)

func TestAMessageArrivesOverRealSockets(t *testing.T) {
	f := newFixture(t, slacktest.New(t))
	stop := f.listen()
	f.slack.WaitListening()
	f.slack.Slash(alice, f.dm.Chat, "stop")
	stop()
	if len(f.messages) != 1 || f.messages[0].Text != "/stop" {
		t.Errorf("heard %+v", f.messages)
	}
}

func TestAMessageThatCannotBeStoredIsOfferedAgainAndNotOvertaken(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		f.refuse(errors.New("the disk is full"))
		f.say(f.dm, "unstorable")
		f.say(f.dm, "next")
		pass(2 * time.Minute)
		f.wantHeard()
		f.wantHealth("the disk is full")
		f.refuse(nil)
		pass(time.Minute)
		f.wantHeard("unstorable", "next")
		f.wantHealth("")
	})
}

func TestAnEventIsNotAcknowledgedUnlessItIsStored(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		f.refuse(errors.New("the disk is full"))
		f.emit(f.dm, "unstorable", "") // only a redelivery can bring it back
		pass(time.Minute)
		f.refuse(nil)
		pass(time.Minute)
		f.wantHeard("unstorable")
	})
}

func TestADeafSocketIsReplacedAndAQuietOneIsKept(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		pass(time.Hour)
		if n := len(f.slack.Calls("apps.connections.open")); n != 1 {
			t.Fatalf("a quiet hour took %d connections", n)
		}
		f.slack.Deafen()
		f.say(f.dm, "anyone there?")
		f.wantHeard()
		pass(pingEvery + socketTimeout)
		f.wantHeard("anyone there?")
		if said := errorText(f.health); !strings.Contains(said, "open but does not answer") {
			t.Errorf("health was %q", said)
		}
		f.wantHealth("")
	})
}

func TestDelaysGrowWhileEveryConnectionFails(t *testing.T) {
	for name, spoil := range map[string]func(*fixture) (mend func()){
		"closed with 1005": func(f *fixture) func() {
			f.slack.Slam(true)
			return func() { f.slack.Slam(false) }
		},
		"refused": func(f *fixture) func() { return f.slack.Disconnect() },
	} {
		bubble(t, func(t *testing.T, f *fixture) {
			mend := spoil(f)
			f.listen()
			pass(time.Minute)
			tries := f.slack.Calls("apps.connections.open")
			if len(tries) < 5 || len(tries) > 10 {
				t.Fatalf("%s: %d tries in a minute", name, len(tries))
			}
			for i := 2; i < len(tries); i++ {
				if before, now := tries[i-1].At.Sub(tries[i-2].At), tries[i].At.Sub(tries[i-1].At); now <= before {
					t.Errorf("%s: a delay of %v followed one of %v", name, now, before)
				}
			}
			mend()
			pass(time.Minute)
			f.wantHealth("")
		})
	}
}

func TestARefreshIsNoFailureButATurnedOffSocketIs(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		f.slack.Dismiss("refresh_requested")
		f.say(f.dm, "hello")
		pass(time.Second)
		f.wantHeard("hello")
		if n, said := len(f.slack.Calls("apps.connections.open")), errorText(f.health); n != 2 || said != "" {
			t.Errorf("%d connections, with the health %q", n, said)
		}
		f.slack.Dismiss("link_disabled")
		f.wantHealth("Socket Mode turned off")
	})
}
