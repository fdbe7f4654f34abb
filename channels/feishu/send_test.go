package feishu

import (
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

func TestAnAnswerGoesWhereItsQuestionWas(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		team := f.feishu.Group()
		thread := f.feishu.Thread(team, bob, "a topic")
		answer := func(in chattest.Place, question string) {
			pass(time.Second)
			m := f.outgoing(in, "yes")
			m.ReplyTo = question
			f.mustSend(m)
		}
		answer(f.dm, f.say(f.dm, "in private"))
		equal(t, "quotes in private", len(f.feishu.Calls("reply")), 0)
		question := f.mention(team, "in the group")
		answer(team, question)
		equal(t, "quotes in the group", len(f.feishu.Calls("reply")), 1)
		answer(thread, f.mention(thread, "in the thread"))
		f.feishu.Recall(question)
		answer(team, question)
		f.feishu.Recall(thread.Thread)
		answer(thread, "")
		for i, m := range f.wantShown(team, "yes", "yes", "yes", "yes") {
			equal(t, "an answer's place", m.In, []chattest.Place{team, thread, team, team}[i])
		}
	})
}

func TestNoSecondCopyAfterAnUnknownOutcome(t *testing.T) {
	for _, delay := range []time.Duration{time.Second, 2 * time.Hour} { // within the uuid's life, and past it
		bubble(t, func(t *testing.T, f *fixture) {
			team := f.feishu.Group()
			for _, in := range []chattest.Place{f.dm, f.feishu.Thread(team, bob, "a topic")} {
				m := f.outgoing(in, "doubtful")
				m.Key = "key " + in.Chat
				f.feishu.LoseAnswer("doubtful")
				_, err := f.Send(t.Context(), m)
				equal(t, "permanent", advice(t, err).Permanent, false)

				m.MaybeSentSince = time.Now()
				pass(delay)
				f.configure(func(*Config) {})
				equal(t, "the id", f.mustSend(m), f.wantShown(in, "doubtful")[0].ID)

				m.Key += ", and another with the same words"
				f.mustSend(m)
				f.wantShown(in, "doubtful", "doubtful")
			}
		})
	}
}

func TestSendsKeepToTheRateLimits(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		toChat, toUser := f.outgoing(f.dm, "again"), f.outgoing(f.dm, "again")
		toUser.To = channels.Address{User: f.feishu.UserID(alice)}
		for range 10 {
			f.mustSend(toUser)
			f.mustSend(toChat)
		}
		equal(t, "messages", len(f.feishu.Messages(f.dm)), 20)
	})
}

func TestAPauseIsKeptWhereItApplies(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		here, elsewhere := f.outgoing(f.dm, "here"), f.outgoing(f.feishu.Group(), "elsewhere")
		f.feishu.Refuse("send", codeChatThrottled)
		_, err := f.Send(t.Context(), here)
		equal(t, "the chat's pause", advice(t, err).RetryAfter, time.Second)
		f.mustSend(elsewhere)
		pass(time.Second)

		f.feishu.Throttle(7 * time.Second)
		_, err = f.Send(t.Context(), here)
		equal(t, "the app's pause", advice(t, err).RetryAfter, 7*time.Second)
		pass(2 * time.Second)
		_, err = f.SendFile(t.Context(), elsewhere, channels.File{Name: "a.txt", Data: []byte("a")})
		equal(t, "the rest of it", advice(t, err).RetryAfter, 5*time.Second)
		pass(5*time.Second + time.Millisecond)
		f.mustSend(here)
	})
}

func TestOnlyWhatNobodyCanMendIsPermanent(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		for code, want := range map[int]bool{230002: true, 230013: true, 230053: true, 502: false, codeStillSending: false, codeMissingScope: false} {
			f.feishu.Refuse("send", code)
			_, err := f.Send(t.Context(), f.outgoing(f.dm, "hello"))
			equal(t, "permanent after "+err.Error(), advice(t, err).Permanent, want)
		}
	})
}

func TestSevenTablesArriveAndARefusedCardIsNotTakenAsSent(t *testing.T) {
	tables := strings.Repeat("| Day | Cost |\n|---|---|\n| Mon | 12 |\n\n", 7)
	for refusals := range 4 {
		bubble(t, func(t *testing.T, f *fixture) {
			f.feishu.Refuse("send", []int{codeBadCard, codeBadCard, codeTooLong}[:refusals]...)
			_, err := f.Send(t.Context(), f.outgoing(f.dm, tables))
			if refusals == 3 {
				equal(t, "permanent", advice(t, err).Permanent, true)
				f.wantShown(f.dm)
				return
			}
			must(t, err)
			equal(t, "tries", len(f.feishu.Calls("send")), refusals+1)
			equal(t, "tables", strings.Count(f.feishu.Messages(f.dm)[0].Text, "Mon | 12"), 7)
		})
	}
}

func TestAPromptIsSettledInPlace(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		prompt := f.prompt()
		equal(t, "the buttons", strings.Join(prompt.Buttons, "|"), "Allow|Deny")
		must(t, f.Edit(t.Context(), prompt.ID, f.outgoing(f.dm, "Allowed by User 7")))
		equal(t, "buttons left", len(f.wantShown(f.dm, "Allowed by User 7")[0].Buttons), 0)

		must(t, f.Delete(t.Context(), at(f.dm), prompt.ID))
		must(t, f.Delete(t.Context(), at(f.dm), prompt.ID))
		f.wantShown(f.dm)
		wantError(t, f.Edit(t.Context(), prompt.ID, f.outgoing(f.dm, "too late")), channels.ErrGone)
	})
}

func TestEachRefusalOfATokenRenewsItOnce(t *testing.T) {
	for _, code := range []int{99991663, 99991664, 99991671} {
		bubble(t, func(t *testing.T, f *fixture) {
			f.feishu.Refuse("send", code, 0, code, code)
			f.mustSend(f.outgoing(f.dm, "one"))
			_, err := f.Send(t.Context(), f.outgoing(f.dm, "two"))
			equal(t, "a second refusal is permanent", advice(t, err).Permanent, false)
			equal(t, "tokens", len(f.feishu.Calls("token")), 3)
			f.wantShown(f.dm, "one")
		})
	}
}
