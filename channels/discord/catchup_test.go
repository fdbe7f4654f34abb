package discord

import (
	"fmt"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels/internal/catchup"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/discordtest"
)

// offline ends the session, does something, and lets the channel log in again.
func (f *fixture) offline(meanwhile func()) {
	restore := f.discord.Disconnect()
	pass(time.Second)
	meanwhile()
	restore()
	f.discord.WaitListening()
}

func TestAGapIsReadFromHistoryBeforeWhatFollowsIt(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		f.say(f.dm, "before")
		f.wantHeard("before")
		var want []string
		f.offline(func() {
			for i := range 2*pageSize + 1 {
				want = append(want, fmt.Sprint("missed ", i))
				f.say(f.dm, want[i])
			}
		})
		f.say(f.dm, "after")
		heard := f.wantHeard(append(want, "after")...)
		same(t, "in a group", heard[0].Group, false)
	})
}

func TestMentionsInChannelsAndThreadsAreCaughtUpAfterAKill(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		team := f.discord.Group()
		f.mention(team, "before the first start")
		kill := f.start()
		f.wantHeard()
		kill()
		f.say(team, "just chatting")
		f.mention(team, "in the channel")
		pass(time.Hour)
		kill = f.start()
		same(t, "in a group", f.wantHeard("in the channel")[0].Group, true)
		kill()
		thread := f.discord.Thread(team, bob, "a topic")
		f.mention(thread, "in a new thread")
		pass(time.Hour)
		f.start()
		same(t, "the place", f.wantHeard("in a new thread")[0].In, at(thread))
	})
}

func TestAKillWhileCatchingUpLosesNothing(t *testing.T) {
	bubble(t, func(_ *testing.T, f *fixture) {
		team, busy := f.discord.Group(), f.discord.Group()
		kill := f.start()
		f.suffer(trouble{unstorable: "two"})
		f.offline(func() {
			f.mention(team, "one")
			f.mention(team, "two")
			pass(10 * time.Minute)
			f.say(busy, "much later")
		})
		f.wantHeard("one")
		kill()
		f.start()
		f.wantHeard("two")
	})
}

func TestAPrivateChatThatTheBotOpenedIsCaughtUp(t *testing.T) {
	bubble(t, func(_ *testing.T, f *fixture) {
		f.start()
		f.mustSend(f.outgoing(f.dm, "May I?"))
		f.wantHeard()
		f.offline(func() { f.say(f.dm, "yes") })
		f.wantHeard("yes")
	})
}

func TestAnOldMessageIsLeftUnanswered(t *testing.T) {
	bubble(t, func(_ *testing.T, f *fixture) {
		kill := f.start()
		f.say(f.dm, "hello")
		f.wantHeard("hello")
		kill()
		f.say(f.dm, "stale")
		pass(catchup.MaxGap + time.Hour)
		f.say(f.dm, "fresh")
		f.start()
		f.wantHeard("fresh")
	})
}

func TestBrokenHistoryHoldsUpNobodyAndIsReadLater(t *testing.T) {
	for _, restart := range []bool{false, true} {
		bubble(t, func(_ *testing.T, f *fixture) {
			kill := f.start()
			f.say(f.dm, "before")
			f.wantHeard("before")
			f.discord.SetFaults(discordtest.Faults{BrokenHistory: f.dm.Chat})
			f.offline(func() { f.say(f.dm, "missed") })
			f.say(f.discord.Private(bob), "elsewhere")
			f.say(f.dm, "live")
			pass(2 * time.Second)
			f.wantHeard("elsewhere", "live")
			pass(20 * time.Minute)
			f.wantHealth("")
			if restart {
				kill()
				f.start()
			}
			f.discord.SetFaults(discordtest.Faults{})
			pass(retryEvery)
			f.wantHeard("missed")
		})
	}
}

func TestAServersOutageIsAGap(t *testing.T) {
	bubble(t, func(_ *testing.T, f *fixture) {
		team := f.discord.Group()
		f.mention(team, "before the first start")
		f.start()
		f.discord.ServerOutage(func() { f.mention(team, "missed") })
		f.wantHeard("missed")
	})
}

func TestCursorsAreBoundedAndTheLatestAreKept(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		var last chattest.Place
		for user := range catchup.MaxCursors + 5 {
			last = f.discord.Private(100 + user)
			f.discord.Say(chattest.Post{User: 100 + user, In: last, Text: "hello"})
		}
		pass(time.Second)
		same(t, "cursors", len(f.noted(cursorNote)), catchup.MaxCursors)
		same(t, "cursors of the last chat", len(f.noted(cursorNote+last.Chat)), 1)
	})
}
