package slack

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels/internal/catchup"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

// stopped runs meanwhile between two runs of the channel, with no events kept for it.
func (f *fixture) stopped(stop, meanwhile func()) {
	stop()
	restore := f.slack.Disconnect()
	meanwhile()
	restore()
	f.configure(func(*Config) {})
}

func TestTheFirstStartAnswersNothingOldAndNorDoesTheSecond(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.stopped(func() {}, func() { f.say(f.dm, "old") })
		pass(time.Millisecond)
		f.stopped(f.start(), func() { f.say(f.dm, "new") })
		f.start()
		f.wantHeard("new")
	})
}

func TestAGapIsReadInOrderAcrossPages(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		f.say(f.dm, "before")
		f.wantHeard("before")
		restore := f.slack.Disconnect()
		var want []string
		for i := range 120 {
			want = append(want, fmt.Sprint("missed ", i))
			f.say(f.dm, want[i])
		}
		restore()
		pass(time.Minute)
		f.wantHeard(want...)
	})
}

func TestARestartFindsNewChatsAndThreadsOldAndNew(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		stop := f.start()
		group := f.slack.Group()
		known := chattest.Place{Chat: group.Chat, Thread: f.mention(group, "start")}
		for range 60 { // which puts that thread's root beyond the first page
			f.say(group, "chatter")
		}
		unknown := f.slack.Thread(group, bob, "an alert")
		pass(time.Hour)
		f.wantHeard("start")
		f.stopped(stop, func() {
			f.say(known, "follow-up")
			f.say(group, "more chatter")
			f.mention(unknown, "summarise")
			f.say(chattest.Place{Chat: group.Chat, Thread: f.mention(group, "another")}, "its follow-up")
			f.slack.Say(chattest.Post{User: bob, In: f.slack.Private(bob), Text: "first words"})
			pass(3 * time.Hour)
		})
		f.start()
		heard := f.wantHeard("follow-up", "summarise", "another", "its follow-up", "first words")
		if !heard[0].Unaddressed || heard[0].In != at(known) || heard[1].In != at(unknown) || heard[2].In.Thread != heard[2].ID {
			t.Errorf("got %+v", heard)
		}
	})
}

func TestALiveMessageIsAcknowledgedAtOnceAndWaitsForEarlierOnes(t *testing.T) {
	for _, restart := range []bool{false, true} {
		bubble(t, func(t *testing.T, f *fixture) {
			f.stopped(f.start(), func() { f.say(f.dm, "missed") })
			release := f.slack.Stall("conversations.history")
			stop := f.start()
			f.emit(f.dm, "live", "") // history will not have it
			began := time.Now()
			f.slack.WaitTaken()
			f.slack.Slash(alice, f.dm.Chat, "stop")
			if took := time.Since(began); took > 0 {
				t.Errorf("the acks took %v", took)
			}
			f.wantHeard("/stop")
			if restart {
				f.stopped(stop, func() {})
				f.start()
			}
			release()
			f.wantHeard("missed", "live")
			if left := f.noted(heldPrefix); len(left) > 0 {
				t.Errorf("still held: %v", left)
			}
		})
	}
}

func TestWhileHistoryFailsLiveMessagesGoAheadAndTheGapIsKept(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.stopped(f.start(), func() { f.say(f.dm, "missed") })
		f.slack.Refuse("conversations.history", slices.Repeat([]string{"ratelimited", "internal_error"}, 500)...)
		stop := f.start()
		f.say(f.dm, "live")
		pass(maxHold + 2*time.Second)
		f.wantHeard("live")
		f.say(f.dm, "prompt")
		f.wantHeard("prompt")
		pass(time.Hour)
		f.stopped(stop, func() { f.slack.Refuse("conversations.history") })
		f.start()
		f.wantHeard("missed")
	})
}

func TestWithoutTheHistoryScopeLiveMessagesDoNotWait(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.slack.Revoke("im:history", "im:read")
		f.say(f.dm, "hello")
		f.listen()
		f.wantHeard("hello")
	})
}

func TestAChatWithALiveMessageIsReadBeforeTheRest(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		for user := range 100 {
			f.slack.Private(user)
		}
		last := f.slack.Group()
		f.start()
		f.mention(last, "hello")
		f.wantHeard("hello")
		pass(time.Minute - time.Second)
		if n := len(f.slack.Calls("conversations.history")); n > 50 {
			t.Errorf("history was read %d times in a minute", n)
		}
	})
}

func TestARemarkBeforeAMentionIsNotOfferedAgainAsAFollowUp(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		stop := f.start()
		thread := f.slack.Thread(f.slack.Group(), bob, "root")
		f.say(thread, "just delete it")
		f.mention(thread, "summarise")
		f.wantHeard("just delete it", "summarise")
		f.offers = nil
		f.stopped(stop, func() {
			f.say(thread, "shorter")
			f.mention(thread, "are you there?")
		})
		f.start()
		f.wantHeard("shorter", "are you there?")
		if slices.Contains(f.offers, "just delete it") {
			t.Errorf("offered %q", f.offers)
		}
	})
}

func TestAChatWithMoreThreadsThanCallsAllowedIsReadToItsEnd(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		stop := f.start()
		group := f.slack.Group()
		var threads []chattest.Place
		for range 5 {
			threads = append(threads, chattest.Place{Chat: group.Chat, Thread: f.mention(group, "start")})
		}
		f.heard()
		f.stopped(stop, func() {
			for _, thread := range threads {
				f.say(thread, "more")
			}
		})
		f.slack.Refuse("conversations.replies", slices.Repeat([]string{"", "", "ratelimited"}, 100)...)
		f.start()
		pass(time.Minute)
		f.wantHeard(slices.Repeat([]string{"more"}, 5)...)
	})
}

func TestWhatIsTooOldIsNotAnswered(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.stopped(f.start(), func() {
			f.say(f.dm, "stale")
			pass(catchup.MaxGap + time.Minute)
			f.say(f.dm, "fresh")
		})
		f.start()
		f.wantHeard("fresh")
	})
}

func TestActiveTimelinesAreBoundedInNumberAndAge(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		stop := f.start()
		group := f.slack.Group()
		var last string
		for range catchup.MaxCursors + 20 {
			last = f.mention(group, "hello")
		}
		pass(2 * sweepEvery) // the first sweep meets them all again
		if kept := f.noted(timelinePrefix); len(kept) != catchup.MaxCursors || kept[timeline{group.Chat, stamp(last)}.key()] == "" {
			t.Errorf("%d timelines are kept", len(kept))
		}
		f.stopped(stop, func() { pass(catchup.MaxGap) })
		f.start()
		if kept := f.noted(timelinePrefix); len(kept) != 0 {
			t.Errorf("%d old timelines are kept", len(kept))
		}
	})
}
