package telegram

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

// timeSends sends to each chat in turn, and returns the second at which each went out.
func (f *fixture) timeSends(chats ...int64) (seconds []float64) {
	start := time.Now()
	f.tg.Open(chats...)
	for _, chat := range chats {
		f.mustSend(f.outgoing(chat, "hello"))
		seconds = append(seconds, time.Since(start).Round(time.Millisecond).Seconds())
	}
	return seconds
}

func TestAPrivateChatGetsABurstAndThenOneASecond(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		if got, want := f.timeSends(alice, alice, alice, bob, alice, alice), []float64{0, 0, 0, 0, 1, 2}; !slices.Equal(got, want) {
			t.Errorf("sent at %v, want %v", got, want)
		}
	})
}

func TestAGroupGetsTwentyInAMinute(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		if at := f.timeSends(slices.Repeat([]int64{team}, 21)...); at[4] != 0 || at[19] > 60 || at[20] <= 60 {
			t.Errorf("sent at %v", at)
		}
	})
}

func TestAllChatsShareThirtyASecond(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		var chats []int64
		for i := range int64(90) {
			chats = append(chats, 100+i)
		}
		if at := f.timeSends(chats...); at[29] != 0 || at[59] != 1 || at[89] != 2 {
			t.Errorf("sent at %v", at)
		}
	})
}

func TestPreviewsNeverDelayARealMessage(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		start := time.Now()
		for chat := range int64(40) {
			f.tg.Open(100 + chat)
			preview := f.outgoing(100+chat, "so far")
			preview.Preview = true
			for range 5 {
				_, _ = f.Send(t.Context(), preview)
				_ = f.Typing(t.Context(), preview.To)
			}
		}
		if len(f.tg.Messages(100)) != 3-1 || len(f.tg.Messages(139)) != 0 {
			t.Errorf("want previews only while there is room\n%v", f.tg)
		}
		f.timeSends(100, 101, 139)
		if took := time.Since(start); took != 0 {
			t.Errorf("waited %v", took)
		}
	})
}

func TestAfterA429NothingGoesToThatChat(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		m := f.outgoing(alice, "the answer")
		id := f.mustSend(f.outgoing(alice, "the ans"))
		f.tg.On(telegramtest.Match{Times: 1}).Fail(telegramtest.TooManyRequests(25))
		if got := advice(t, f.Edit(t.Context(), id, m)); got.RetryAfter != 25*time.Second || got.Permanent {
			t.Errorf("the refusal gave %+v", got)
		}
		time.Sleep(10 * time.Second)
		_, sendErr := f.Send(t.Context(), channels.Outgoing{To: channels.Address{User: "7"}, Part: m.Part})
		_, fileErr := f.SendFile(t.Context(), channels.Outgoing{To: m.To}, channels.File{Name: "a", Data: []byte("a")})
		for i, err := range []error{sendErr, fileErr, f.Edit(t.Context(), id, m), f.Delete(t.Context(), m.To, id), f.Typing(t.Context(), m.To)} {
			if got := advice(t, err); got.RetryAfter != 15*time.Second {
				t.Errorf("call %d gave %+v", i, got)
			}
		}
		f.mustSend(f.outgoing(bob, "others are not held up"))
		time.Sleep(15 * time.Second)
		must(t, f.Edit(t.Context(), id, m))
		if got := f.tg.Violations(); len(got) > 0 {
			t.Errorf("violations: %v", got)
		}
	})
}

func TestASendThatIsWaitingItsTurnObeysA429(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.timeSends(alice, alice, alice)
		waiting := make(chan error)
		go func() {
			_, err := f.Send(t.Context(), f.outgoing(alice, "fourth"))
			waiting <- err
		}()
		synctest.Wait()
		f.tg.On(telegramtest.Match{Times: 1}).Fail(telegramtest.TooManyRequests(25))
		advice(t, f.Delete(t.Context(), in(alice), "1"))
		if got := advice(t, <-waiting); got.RetryAfter != 24*time.Second || len(f.tg.Violations()) > 0 {
			t.Errorf("got %+v\n%v", got, f.tg)
		}
	})
}

func TestAMinuteOfWritingStaysUnderTwentyCalls(t *testing.T) {
	for _, chat := range []int64{alice, team} {
		bubble(t, func(t *testing.T, f *fixture) {
			preview := f.outgoing(chat, "0")
			preview.Preview = true
			id := f.mustSend(preview)
			for second := range 60 {
				time.Sleep(time.Second)
				preview.Part = f.Split(fmt.Sprint(second + 1))[0]
				if errors.Is(f.Draft(t.Context(), preview), errors.ErrUnsupported) {
					_ = f.Edit(t.Context(), id, preview)
				}
				_ = f.Typing(t.Context(), preview.To)
			}
			start := time.Now()
			must(t, f.Edit(t.Context(), id, f.outgoing(chat, "the answer")))
			f.timeSends(chat, chat)
			if calls := f.tg.Calls(); len(calls) >= 20 || len(calls) < 15 || time.Since(start) > 0 {
				t.Errorf("%d calls, and the answer waited %v", len(calls), time.Since(start))
			}
		})
	}
}

func TestThe429OfAPreviewOrATypingSignHoldsUpNoAnswer(t *testing.T) {
	for _, method := range []string{"sendChatAction", "sendMessageDraft", "editMessageText"} {
		bubble(t, func(t *testing.T, f *fixture) {
			start, preview := time.Now(), f.outgoing(alice, "the ans")
			id := f.mustSend(f.outgoing(alice, "the"))
			preview.Preview = true
			f.tg.On(telegramtest.Match{Method: method, Times: 1}).Fail(telegramtest.TooManyOfThese(280))
			advice(t, cmp.Or(f.Typing(t.Context(), preview.To), f.Draft(t.Context(), preview), f.Edit(t.Context(), id, preview)))
			answer := f.outgoing(alice, "the answer")
			if err := f.Edit(t.Context(), id, answer); errors.Is(err, channels.ErrGone) {
				f.mustSend(answer)
			}
			shown := slices.DeleteFunc(f.tg.Messages(alice), func(m telegramtest.Message) bool { return m.Draft != 0 })
			if len(shown) != 1 || shown[0].Text != "the answer" || time.Since(start) > 0 || len(f.tg.Violations()) > 0 {
				t.Errorf("after a 429 of %s and %v:\n%v", method, time.Since(start), f.tg)
			}
		})
	}
}
