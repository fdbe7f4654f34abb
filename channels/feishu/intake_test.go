package feishu

import (
	"fmt"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels/internal/catchup"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

// gap runs during while Feishu cannot be heard, and waits for the reconnection.
func (f *fixture) gap(during func()) {
	pass(time.Second)
	restore := f.feishu.Disconnect()
	during()
	restore()
	pass(time.Minute)
}

func (f *fixture) sayLater(in chattest.Place, text string) {
	pass(10 * time.Millisecond)
	f.say(in, text)
}

func TestAGapInAGroupAndItsThreadsIsReadInOrder(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		team := f.feishu.Group()
		old := f.feishu.Thread(team, bob, "an old topic")
		pass(time.Second)
		f.mention(old, "before")
		f.wantHeard("before")
		f.gap(func() {
			f.mention(team, "one")
			f.sayLater(old, "two")
			f.sayLater(team, "not for the bot")
			f.mustSend(f.outgoing(team, "the bot's own"))
			f.feishu.Recall(f.mention(team, "taken back"))
			pass(time.Millisecond)
			f.mention(chattest.Place{Chat: team.Chat, Thread: f.mention(team, "three")}, "four")
		})
		heard := f.wantHeard("one", "two", "three", "four")
		equal(t, "the first", fmt.Sprint(heard[0].In, heard[0].Group, heard[0].From.Name), fmt.Sprint(at(team), true, "User 7"))
		equal(t, "the second", fmt.Sprint(heard[1].In, heard[1].Unaddressed), fmt.Sprint(at(old), true))
	})
}

func TestAfterARestartHistoryComesBeforeNewMessages(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		stop := f.start()
		f.say(f.dm, "before")
		f.wantHeard("before")
		stop()
		var want []string
		f.gap(func() {
			for i := range 2*pageSize + 1 {
				want = append(want, fmt.Sprint("missed ", i))
				f.say(f.dm, want[i])
			}
		})
		f.say(f.dm, "live")
		f.configure(func(*Config) {})
		f.start()
		equal(t, "taken for a group", f.wantHeard(append(want, "live")...)[0].Group, false)
	})
}

func TestUnreadHistoryHoldsUpNoMessageAndIsReadLater(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		f.say(f.dm, "before")
		f.wantHeard("before")
		release := f.feishu.Stall("history")
		f.gap(func() { f.say(f.dm, "missed") })
		f.say(f.dm, "live")
		pass(20 * time.Second)
		f.wantHeard("live")
		release()
		pass(time.Minute)
		f.wantHeard("missed")
	})
}

func TestHistoryThatIsForbiddenIsNotAskedForAgain(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.feishu.Revoke("im:message.group_msg")
		f.start()
		team := f.feishu.Group()
		f.mention(team, "before")
		f.gap(func() {})
		f.mention(team, "after")
		f.wantHeard("before", "after")
		equal(t, "reads", len(f.feishu.Calls("history")), 1)
	})
}

func TestCatchingUpIsBounded(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		stop := f.start()
		for range catchup.MaxCursors + 5 {
			f.sayLater(f.feishu.Group(), "chatter")
		}
		f.sayLater(f.dm, "before")
		f.wantHeard("before")
		equal(t, "cursors", len(f.noted(cursorPrefix)), catchup.MaxCursors)
		stop()
		f.gap(func() {
			f.say(f.dm, "stale")
			pass(catchup.MaxGap)
			f.say(f.dm, "recent")
		})
		f.start()
		f.wantHeard("recent")
	})
}

func TestAThreadIsReadBackFromAMessage(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		thread := f.feishu.Thread(f.feishu.Group(), bob, "the topic")
		f.say(thread, "too early")
		f.mention(thread, "hello")
		f.mustSend(f.outgoing(thread, "1 < 2 **holds**"))
		f.feishu.Recall(f.say(thread, "taken back"))
		asked := f.say(thread, "summarise this")
		f.say(thread, "too late")

		quotes, err := f.Thread(t.Context(), at(thread), asked, 2)
		must(t, err)
		var got string
		for _, q := range quotes {
			got += fmt.Sprintf("%s (%t): %s\n", q.Author.Name, q.FromBot, q.Text)
		}
		equal(t, "the thread", got, "User 8 (false): the topic\nUser 7 (false): @ohmo hello\nohmo (true): 1 < 2 holds\n")
	})
}
