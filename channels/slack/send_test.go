package slack

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

func TestAMessageIsSentEditedAndDeleted(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		thread := f.slack.Thread(f.slack.Group(), alice, "root")
		m := f.outgoing(thread, "Run it?")
		m.Buttons = [][]channels.Button{{{Label: "Yes &amp; <go>", Data: "y"}}, {{Label: strings.Repeat("n&", 45), Data: "n"}}}
		id := f.mustSend(m)
		if got := f.slack.Messages(thread)[0]; got.ID != id || got.In != thread || got.Buttons[0] != "Yes &amp; <go>" || !slices.Equal(got.Data, []string{"y", "n"}) {
			t.Errorf("sent %+v", got)
		}
		long := strings.Repeat("好&", 500)
		must(t, f.Edit(t.Context(), id, f.outgoing(thread, long)))
		if got := f.slack.Messages(thread)[0]; got.Text != long || got.Buttons != nil {
			t.Errorf("edited to %+v", got)
		}
		must(t, f.Delete(t.Context(), m.To, id))
		must(t, f.Delete(t.Context(), m.To, id))
		if err := f.Edit(t.Context(), id, m); !errors.Is(err, channels.ErrGone) {
			t.Errorf("editing a deleted message gave %v", err)
		}
	})
}

func TestAnAddressWithOnlyAUserIsTheirPrivateChat(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		m := channels.Outgoing{To: channels.Address{User: f.slack.UserID(bob)}, Part: f.Split("hello")[0]}
		must(t, f.Edit(t.Context(), f.mustSend(m), m))
		if got := f.slack.Messages(f.slack.Private(bob)); len(got) != 1 || got[0].Edits != 1 {
			t.Errorf("got %+v", got)
		}
	})
}

func TestRefusedMarkupGoesAsPlainTextWithItsButtons(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.slack.Refuse("chat.postMessage", "invalid_blocks")
		m := f.outgoing(f.dm, "**See** [this](https://a.test) <!channel> `&lt;`")
		for i := range 60 {
			m.Buttons = append(m.Buttons, []channels.Button{{Label: fmt.Sprint(i), Data: "x"}})
		}
		f.mustSend(m)
		if got := f.slack.Messages(f.dm)[0]; got.Text != "See this (https://a.test) <!channel> &lt;" || len(got.Buttons) != 60 || got.Notifies {
			t.Errorf("got %+v", got)
		}
	})
}

func TestOnlyAClosedChatFailsForGood(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.slack.Block(bob)
		f.slack.Refuse("chat.postMessage", "internal_error")
		for i, to := range []channels.Address{at(f.dm), at(f.slack.Private(bob)), at(f.slack.GroupWithoutBot()), {Chat: "C0"}, {User: "nobody"}, {}} {
			_, err := f.Send(t.Context(), channels.Outgoing{To: to, Part: f.Split("hi")[0]})
			if advice(t, err).Permanent != (i > 0) {
				t.Errorf("to %+v: %#v", to, err)
			}
		}
	})
}

func TestAThreadThatTakesNoRepliesIsAnsweredOnceInItsChat(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		thread := f.slack.Thread(f.slack.Group(), alice, "root")
		f.slack.Refuse("chat.postMessage", "cannot_reply_to_message")
		f.slack.LoseAnswer("hello")
		m := f.outgoing(thread, "hello")
		m.Key = "only"
		if _, err := f.Send(t.Context(), m); advice(t, err).Permanent {
			t.Fatalf("a lost answer gave %v", err)
		}
		m.MaybeSentSince = time.Now()
		f.mustSend(m)
		if got := f.slack.Messages(thread); len(got) != 1 || got[0].In.Thread != "" {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAPauseHoldsForThatChatsPostsAndEdits(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		m := f.outgoing(f.dm, "hello")
		id := f.mustSend(m)
		f.slack.Throttle(7 * time.Second)
		_, first := f.Send(t.Context(), m)
		_, second := f.Send(t.Context(), m)
		for _, err := range []error{first, second, f.Edit(t.Context(), id, m)} {
			if got := advice(t, err); got.RetryAfter != 7*time.Second || got.Permanent {
				t.Errorf("the advice is %+v", got)
			}
		}
		f.mustSend(f.outgoing(f.slack.Private(bob), "elsewhere"))
		pass(7 * time.Second)
		f.mustSend(m)
		if v := f.slack.Violations(); v != nil {
			t.Error(v)
		}
	})
}

func TestPreviewsKeepToTheWorkspacesEditsAndLeaveSomeOver(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		m := f.outgoing(f.dm, "hello")
		id := f.mustSend(m)
		m.Preview = true
		for range 600 {
			pass(100 * time.Millisecond)
			_ = f.Edit(t.Context(), id, m) // most are skipped
		}
		m.Preview = false
		began := time.Now()
		must(t, f.Edit(t.Context(), id, m))
		if n := len(f.slack.Calls("chat.update")); n < 30 || n > 50 || time.Since(began) > 0 {
			t.Errorf("%d edits in a minute, and the last waited %v", n, time.Since(began))
		}
	})
}

func TestASendWhoseAnswerWasLostIsFoundAndNotRepeated(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		for _, to := range []chattest.Place{f.dm, f.slack.Thread(f.slack.Group(), alice, "root")} {
			m := f.outgoing(to, "hello")
			m.Key = "first"
			f.slack.LoseAnswer("hello")
			if _, err := f.Send(t.Context(), m); advice(t, err).Permanent {
				t.Fatalf("a lost answer gave %v", err)
			}
			m.MaybeSentSince = time.Now()
			f.slack.Refuse("conversations.history", "internal_error")
			f.slack.Refuse("conversations.replies", "internal_error")
			if _, err := f.Send(t.Context(), m); advice(t, err).Permanent {
				t.Fatalf("a failed search gave %v", err)
			}
			f.slack.Refuse("conversations.history")
			id := f.mustSend(m)
			m.Key = "second"
			f.mustSend(m)
			if got := f.slack.Messages(to); len(got) != 2 || got[0].ID != id {
				t.Errorf("got %+v, and the id %s", got, id)
			}
		}
	})
}

func TestAThreadIsReadUpToAMessageAndWithItsRoot(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		thread := f.slack.Thread(f.slack.Group(), bob, "a < b")
		for i := range 70 {
			f.say(thread, fmt.Sprint(i))
		}
		f.mustSend(f.outgoing(thread, "mine & more"))
		f.slack.Say(chattest.Post{User: bob, In: thread, Files: []chattest.File{{Name: "a.log", Data: []byte("x")}}})
		before := f.mention(thread, "summarise")
		f.say(thread, "after")
		quotes, err := f.Thread(t.Context(), at(thread), before, 3)
		must(t, err)
		var got []string
		for _, q := range quotes {
			for _, a := range q.Attachments {
				q.Text += a.Name
			}
			got = append(got, fmt.Sprintf("%s/%t: %s", q.Author.Name, q.FromBot, q.Text))
		}
		if want := []string{"User 8/false: a < b", "User 7/false: 69", "/true: mine & more", "User 8/false: a.log"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		if quotes, err := f.Thread(t.Context(), at(thread), thread.Thread, 3); quotes != nil || err != nil {
			t.Errorf("before the root: %+v, %v", quotes, err)
		}
	})
}
