package discord

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/supervise"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/discordtest"
)

func TestACommandArrivesOverRealSockets(t *testing.T) {
	f := newFixture(t, discordtest.New(t))
	must(t, f.SetMenu(t.Context(), []channels.Command{{Name: "stop"}}))
	kill := f.listen()
	f.discord.WaitListening()
	f.discord.Told(f.say(f.dm, "/stop"))
	kill()
	if len(f.messages) != 1 || f.messages[0].Text != "/stop" {
		t.Errorf("heard %+v", f.messages)
	}
	same(t, "intents", f.discord.Stats().Intents, 1|1<<9|1<<10|1<<12|1<<13|1<<15)
}

func TestAMessageThatCannotBeStoredIsOfferedAgainAndNotOvertaken(t *testing.T) {
	bubble(t, func(_ *testing.T, f *fixture) {
		f.start()
		f.suffer(trouble{unstorable: "first"})
		f.say(f.dm, "first")
		f.say(f.dm, "next")
		pass(5 * time.Minute)
		f.wantHeard()
		f.wantHealth("the disk is full")
		f.suffer(trouble{})
		pass(supervise.MaxRetryDelay)
		f.wantHeard("first", "next")
		f.wantHealth("")
		f.wantSessions(1, 0)
	})
}

// These are a chat's first messages, so only a resume can bring them back.
func TestAResumeStartsAtTheFirstEventThatWasNotStored(t *testing.T) {
	for name, interrupt := range map[string]func(f *fixture, kill func()){
		"a dropped connection": func(f *fixture, _ func()) { f.discord.Drop() },
		"a kill":               func(f *fixture, kill func()) { kill(); f.listen() },
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(_ *testing.T, f *fixture) {
				kill := f.start()
				f.suffer(trouble{unstorable: "first"})
				f.say(f.dm, "first")
				f.say(f.dm, "next")
				pass(time.Minute)
				interrupt(f, kill)
				pass(time.Second)
				f.suffer(trouble{})
				pass(supervise.MaxRetryDelay)
				f.wantHeard("first", "next")
				f.wantSessions(1, 1)
			})
		})
	}
}

func TestARequestToReconnectIsNoFailure(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		for range 2 * maxResumes {
			f.discord.AskToReconnect()
			f.say(f.dm, "hello")
			f.wantHeard("hello")
			pass(time.Minute)
		}
		f.wantSessions(1, 2*maxResumes)
		same(t, "complaints", f.complaints(), "")
	})
}

func TestADeafSocketIsReplacedAndAQuietOneIsKept(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		pass(time.Hour)
		f.wantSessions(1, 0)
		f.discord.Deafen()
		f.say(f.dm, "anyone there?")
		f.wantHeard()
		pass(83 * time.Second)
		f.wantHeard("anyone there?")
		f.wantSessions(1, 1)
		if said := f.complaints(); !strings.Contains(said, "stopped answering heartbeats") {
			t.Errorf("health was %q", said)
		}
		f.wantHealth("")
	})
}

func TestFailingResumesSlowDownAndGiveWayToALogin(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		f.say(f.dm, "before")
		pass(time.Minute)
		f.discord.SetFaults(discordtest.Faults{CloseResumes: 1005})
		f.discord.Drop()
		f.say(f.dm, "meanwhile")
		pass(time.Minute)
		f.wantHeard("before", "meanwhile")
		f.wantSessions(2, maxResumes)
		s := f.discord.Stats()
		tries := slices.Concat(s.Resumes, s.Logins[1:])
		for i := 2; i < len(tries); i++ {
			if before, now := tries[i-1].Sub(tries[i-2]), tries[i].Sub(tries[i-1]); now <= before {
				t.Errorf("a delay of %v followed one of %v", now, before)
			}
		}
		if said := f.complaints(); !strings.Contains(said, "code 1005") {
			t.Errorf("health was %q", said)
		}
		f.wantHealth("")
	})
}

func TestLoginsStayFarBelowTheDailyLimitAcrossRestarts(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.discord.SetFaults(discordtest.Faults{CloseLogins: 4000})
		const hours = 6
		for range hours * 60 * 20 {
			kill := f.listen()
			pass(3 * time.Second)
			kill()
		}
		logins := f.discord.Stats().Logins
		if perDay := len(logins) * 24 / hours; perDay < 400 || perDay > 600 {
			t.Errorf("%d logins a day", perDay)
		}
		for i := 1; i < len(logins); i++ {
			if gap := logins[i].Sub(logins[i-1]); gap < loginGap {
				t.Fatalf("two logins came %v apart", gap)
			}
		}
		if said := f.complaints(); !strings.Contains(said, "after many logins") {
			t.Error("the wait was never explained")
		}
		f.discord.SetFaults(discordtest.Faults{})
		f.listen()
		pass(6 * time.Minute)
		f.wantHealth("")
	})
}

func TestNoLoginIsMadeThatCannotBeCountedOrIsAmongTheDaysLast(t *testing.T) {
	bubble(t, func(_ *testing.T, f *fixture) {
		f.suffer(trouble{noNotes: true})
		f.start()
		f.wantHealth("the disk is full")
		f.discord.SetFaults(discordtest.Faults{LoginsUsed: 995})
		f.suffer(trouble{})
		pass(time.Hour)
		f.wantHealth("1,000 logins a day")
		f.wantSessions(0, 0)
		f.discord.SetFaults(discordtest.Faults{})
		pass(23 * time.Hour)
		f.wantHealth("")
	})
}

func TestARefusedLoginNamesItsCause(t *testing.T) {
	for words, spoil := range map[string]func(*fixture){
		"Message Content intent is off": func(f *fixture) { f.discord.SetFaults(discordtest.Faults{NoContentIntent: true}) },
		"intents are not valid":         func(f *fixture) { f.configure(func(c *Config) { c.Intents = 1 << 30 }) },
		"close code 4004":               func(f *fixture) { f.discord.SetFaults(discordtest.Faults{CloseLogins: 4004}) },
		"Reset Token":                   func(f *fixture) { f.configure(func(c *Config) { c.Token = "an.old.secret" }) },
	} {
		bubble(t, func(_ *testing.T, f *fixture) {
			spoil(f)
			f.listen()
			pass(time.Hour)
			f.wantHealth(words)
		})
	}
}

func TestUnknownAndMalformedEventsAreSkipped(t *testing.T) {
	bubble(t, func(_ *testing.T, f *fixture) {
		f.start()
		f.discord.SendUnknownEvent()
		for _, name := range []string{"MESSAGE_CREATE", "INTERACTION_CREATE", "GUILD_CREATE", "THREAD_CREATE"} {
			for _, data := range []string{`null`, `[]`, `{}`, `{"id":7}`} {
				f.discord.SendEvent(name, data)
			}
		}
		f.say(f.dm, "hello")
		f.wantHeard("hello")
		f.wantSessions(1, 0)
	})
}
