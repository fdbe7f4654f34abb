package discord

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/pace"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/discordtest"
)

func TestASendOfUnknownOutcomeLeavesOneCopy(t *testing.T) {
	// The nonce finds the first, and only history the second.
	for _, later := range []time.Duration{time.Second, time.Hour} {
		bubble(t, func(t *testing.T, f *fixture) {
			team := f.discord.Group()
			m := f.outgoing(team, "**Doubtful** words")
			m.Key, m.ReplyTo, m.Buttons = "key", f.say(team, "hello"), [][]channels.Button{{{Label: "Allow", Data: "k3"}}}
			began := time.Now()
			f.discord.LoseAnswer("Doubtful")
			_, err := f.Send(t.Context(), m)
			same(t, "permanent", advice(t, err).Permanent, false)
			pass(later)
			f.configure(func(*Config) {})
			m.MaybeSentSince = began
			id := f.mustSend(m)
			if all := f.discord.Messages(team); len(all) != 1 || all[0].ID != id {
				t.Errorf("after %v, Send gave %s for %+v", later, id, all)
			}
		})
	}
}

func TestALookalikeIsNotTakenForAnEarlierTry(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		send := func(key, data string, since time.Time) {
			m := f.outgoing(f.dm, "May I?")
			m.Key, m.MaybeSentSince, m.Buttons = key, since, [][]channels.Button{{{Label: "Allow", Data: data}}}
			f.mustSend(m)
			pass(time.Hour)
		}
		queued := time.Now()
		send("first", "a", time.Time{})
		send("its twin", "a", queued)
		f.configure(func(*Config) {})
		send("other buttons", "b", queued)
		send("later", "a", time.Now().Add(-30*time.Minute))
		same(t, "messages", len(f.discord.Messages(f.dm)), 4)
	})
}

func TestABurstStaysWithinTheLimits(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		began := time.Now()
		for i := range 30 {
			f.mustSend(f.outgoing(f.dm, fmt.Sprint("part ", i)))
		}
		same(t, "answers of 429", f.discord.Stats().Limited, 0)
		if took := time.Since(began); took > 30*time.Second {
			t.Errorf("30 sends took %v", took)
		}
	})
}

func TestPreviewsAreSkippedAndLeaveRoomForTheAnswer(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		m := f.outgoing(f.dm, "so far")
		m.Preview = true
		id, began, skipped := f.mustSend(m), time.Now(), 0
		for range 100 {
			if err := f.Edit(t.Context(), id, m); errors.Is(err, pace.ErrBusy) {
				skipped++
			} else {
				must(t, err)
			}
			pass(100 * time.Millisecond)
		}
		must(t, f.Edit(t.Context(), id, f.outgoing(f.dm, "the answer")))
		same(t, "the time taken", time.Since(began), 10*time.Second)
		same(t, "answers of 429", f.discord.Stats().Limited, 0)
		if shown := 100 - skipped; shown < 6 || shown > 12 {
			t.Errorf("%d previews in 10 s", shown)
		}
	})
}

func TestA429PausesItsChatAlone(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		m := f.outgoing(f.dm, "hello")
		id := f.mustSend(m)
		f.discord.Throttle(30 * time.Second)
		_, err := f.Send(t.Context(), m)
		same(t, "the pause", advice(t, err).RetryAfter, 30*time.Second)
		same(t, "permanent", advice(t, err).Permanent, false)
		pass(10 * time.Second)
		same(t, "what is left of it", advice(t, f.Edit(t.Context(), id, m)).RetryAfter, 20*time.Second)
		f.mustSend(f.outgoing(f.discord.Private(bob), "hello"))
		pass(20 * time.Second)
		f.mustSend(m)
		same(t, "violations", f.discord.Violations(), nil)
	})
}

func TestOnlyAChatThatIsClosedForGoodFailsForGood(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.discord.Block(alice)
		m := f.outgoing(f.dm, "hello")
		for words, to := range map[string]channels.Address{
			"Cannot send messages to this user": at(f.dm), "Unknown Channel": {Chat: "12"}, "Invalid Recipient": {User: "12"}, "not a Discord id": {Chat: "../12"},
		} {
			m.To = to
			if _, err := f.Send(t.Context(), m); !advice(t, err).Permanent || !strings.Contains(err.Error(), words) {
				t.Errorf("to %+v: %v", to, err)
			}
		}
		f.configure(func(c *Config) { c.Token = "an.old.secret" })
		if _, err := f.Send(t.Context(), f.outgoing(f.dm, "hello")); advice(t, err).Permanent || !errors.Is(err, channels.ErrCredentials) {
			t.Errorf("with an old token: %v", err)
		}
	})
}

func TestTheBotOpensAPrivateChat(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		m := f.outgoing(f.dm, "hello")
		m.To, m.Silent = channels.Address{User: f.discord.UserID(bob)}, true
		f.mustSend(m)
		same(t, "the details", f.discord.Details(f.discord.Messages(f.discord.Private(bob))[0]), discordtest.Details{Silent: true, NoEmbeds: true})
	})
}

func TestAnAnswerQuotesItsQuestionWhereItCan(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		team := f.discord.Group()
		question := f.say(team, "why?")
		for i, c := range []struct {
			replyTo, want string
			noHistory     bool
		}{{question, question, false}, {"12", "", false}, {question, "", true}} {
			f.discord.SetFaults(discordtest.Faults{NoHistory: c.noHistory})
			m := f.outgoing(team, "Because.")
			m.ReplyTo = c.replyTo
			f.mustSend(m)
			sent := f.discord.Messages(team)[i]
			same(t, "the quoted message", f.discord.Details(sent).ReplyTo, c.want)
			same(t, "notifies", sent.Notifies, false)
		}
	})
}

func TestEditingAndDeleting(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		thread := f.discord.Thread(f.discord.Group(), bob, "a topic")
		m := f.outgoing(thread, "May I?")
		for i := range 8 {
			m.Buttons = append(m.Buttons, []channels.Button{{Label: strings.Repeat("好", 100), Data: fmt.Sprint(i)}})
		}
		id, settled := f.mustSend(m), f.outgoing(thread, "Allowed")
		same(t, "buttons", len(f.discord.Messages(thread)[0].Buttons), 8)
		must(t, f.Edit(t.Context(), id, settled))
		if got := f.discord.Messages(thread)[0]; got.Text != "Allowed" || len(got.Buttons) != 0 || got.In != thread {
			t.Errorf("got %+v", got)
		}
		f.discord.Archive(thread)
		same(t, "editing in an archived thread", f.Edit(t.Context(), id, settled), channels.ErrGone)
		must(t, f.Delete(t.Context(), at(thread), id))
		must(t, f.Delete(t.Context(), at(thread), id))
		same(t, "editing what is deleted", f.Edit(t.Context(), id, settled), channels.ErrGone)
		must(t, f.Typing(t.Context(), at(thread)))
		same(t, "typing signs", f.discord.Stats().Typing, 1)
	})
}
