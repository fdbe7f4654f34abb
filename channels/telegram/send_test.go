package telegram

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

func TestSendEditAndDelete(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		m := f.outgoing(alice, "**Run** it?")
		m.To, m.Silent = channels.Address{Channel: "telegram", User: "7"}, true
		m.Buttons = [][]channels.Button{{{Label: "Allow", Data: "a"}}, {}, {{Label: "Deny", Data: "d"}}}
		id := f.mustSend(m)
		if got := f.tg.WaitFor(alice, "Run it?"); got.HTML != "<b>Run</b> it?" || !got.Silent || got.LinkPreview || len(got.Buttons) != 2 {
			t.Errorf("sent %#v", got)
		}
		for range 2 {
			must(t, f.Edit(t.Context(), id, f.outgoing(alice, "Allowed")))
		}
		if got := f.tg.WaitFor(alice, "Allowed"); got.Buttons != nil || got.LinkPreview || len(got.Earlier) != 1 {
			t.Errorf("edited to %#v", got)
		}
		for range 2 {
			must(t, f.Delete(t.Context(), in(alice), id))
		}
		if err := f.Edit(t.Context(), id, m); !errors.Is(err, channels.ErrGone) || len(f.tg.Messages(alice)) > 0 {
			t.Errorf("an edit after deletion gave %v\n%v", err, f.tg)
		}
	})
}

func TestTheAnsweredMessageIsQuotedInGroupsOrWhenConfigured(t *testing.T) {
	for _, tc := range []struct {
		name                        string
		chat                        int64
		configured, deleted, quoted bool
	}{
		{name: "private", chat: alice},
		{name: "configured", chat: alice, configured: true, quoted: true},
		{name: "group", chat: team, quoted: true},
		{name: "deleted", chat: team, deleted: true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			bubble(t, func(t *testing.T, f *fixture) {
				c, err := New(Config{Token: f.tg.Token, BaseURL: f.tg.URL, HTTPClient: f.tg.Client(), ReplyToMessage: tc.configured})
				must(t, err)
				f.Channel = c
				question := f.tg.Say(alice, "question", telegramtest.In(tc.chat))
				if tc.deleted {
					f.tg.Delete(question)
				}
				m := f.outgoing(tc.chat, "answer")
				m.ReplyTo = strconv.Itoa(question.ID)
				f.mustSend(m)
				if got := f.tg.WaitFor(tc.chat, "answer"); (got.ReplyTo == question.ID) != tc.quoted {
					t.Errorf("the answer quotes %d", got.ReplyTo)
				}
			})
		})
	}
}

func TestRefusedMarkupGoesOnceAsPlainText(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.tg.On(telegramtest.Match{HTML: true}).Fail(telegramtest.BadMarkup)
		id := f.mustSend(f.outgoing(alice, "😀 **Mail** from <desk@example.test> * for @someone"))
		must(t, f.Edit(t.Context(), id, f.outgoing(alice, "[More](https://example.test)")))
		got := f.tg.Messages(alice)
		if len(got) != 1 || got[0].Text != "More (https://example.test)" {
			t.Fatalf("%v", f.tg)
		}
		if first := got[0].Earlier[0]; first.Text != "😀 Mail from <desk@example.test> * for @someone" || first.Mentions != nil {
			t.Errorf("first sent as %#v", first)
		}

		f.tg.On(telegramtest.Match{}).Fail(telegramtest.BadMarkup)
		_, err := f.Send(t.Context(), f.outgoing(bob, "hello"))
		if !advice(t, err).Permanent || len(f.tg.Calls()) != 6 {
			t.Errorf("refused in both forms: %v\n%v", err, f.tg)
		}
	})
}

func TestOnlyHopelessFailuresArePermanent(t *testing.T) {
	failWith := func(e telegramtest.Error) func(*fixture, *channels.Outgoing) {
		return func(f *fixture, _ *channels.Outgoing) { f.tg.On(telegramtest.Match{}).Fail(e) }
	}
	for _, tc := range []struct {
		name      string
		arrange   func(*fixture, *channels.Outgoing)
		permanent bool
	}{
		{"rejected token", failWith(telegramtest.Unauthorized), false},
		{"outage", failWith(telegramtest.BadGateway), false},
		{"wrong base URL", failWith(telegramtest.NotFound), false},
		{"hang", func(f *fixture, _ *channels.Outgoing) { f.tg.On(telegramtest.Match{}).Hang() }, false},
		{"dropped connection", func(f *fixture, _ *channels.Outgoing) { f.tg.On(telegramtest.Match{}).Drop() }, false},
		{"blocked", func(f *fixture, _ *channels.Outgoing) { f.tg.Block(alice) }, true},
		{"unknown chat", func(_ *fixture, m *channels.Outgoing) { m.To = in(99) }, true},
		{"no address", func(_ *fixture, m *channels.Outgoing) { m.To = channels.Address{} }, true},
		{"bad button", func(_ *fixture, m *channels.Outgoing) {
			m.Buttons = [][]channels.Button{{{Label: "a", Data: strings.Repeat("x", 65)}}}
		}, true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			bubble(t, func(t *testing.T, f *fixture) {
				m := f.outgoing(alice, "hello")
				tc.arrange(f, &m)
				if _, err := f.Send(t.Context(), m); advice(t, err).Permanent != tc.permanent {
					t.Errorf("%v: permanent is %v", err, !tc.permanent)
				}
				if calls := f.tg.Calls(); len(calls) > 1 {
					t.Errorf("tried more than once: %v", calls)
				}
			})
		})
	}
}

func TestAllGoesToTheTopicUntilItVanishes(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.tg.Say(alice, "/new", telegramtest.InTopic(team, 58))
		m := f.outgoing(team, "hello")
		m.To.Thread = "58"
		for _, want := range []int{58, 0} {
			f.mustSend(m)
			_, err := f.SendFile(t.Context(), channels.Outgoing{To: m.To}, channels.File{Name: "fix.diff", Data: []byte("+a")})
			must(t, err)
			must(t, f.Typing(t.Context(), m.To))
			shown := f.tg.Messages(team)
			text, file := shown[len(shown)-2], shown[len(shown)-1]
			if text.Thread != want || file.Thread != want || file.File.Name != "fix.diff" || string(file.File.Data) != "+a" {
				t.Errorf("want both in thread %d\n%v", want, f.tg)
			}
			f.tg.DeleteTopic(team, 58)
		}
		if got := f.tg.Calls("sendChatAction")[0].Params["message_thread_id"]; got != "58" {
			t.Errorf("typed in thread %q", got)
		}
	})
}

func TestAGroupIsFollowedToItsSupergroup(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		const supergroup = -1002
		before := f.mustSend(f.outgoing(team, "before"))
		f.tg.Migrate(team, supergroup)
		after := f.mustSend(f.outgoing(team, "after"))
		must(t, f.Edit(t.Context(), after, f.outgoing(team, "after, edited")))

		// Both messages are number 1 of their chats.
		if err := f.Edit(t.Context(), before, f.outgoing(team, "wrong")); !errors.Is(err, channels.ErrGone) {
			t.Errorf("an edit in the old group gave %v", err)
		}
		must(t, f.Delete(t.Context(), in(team), before))
		if got := f.tg.Messages(supergroup); len(got) != 1 || got[0].Text != "after, edited" {
			t.Errorf("%v", f.tg)
		}
	})
}

func TestAnOversizedFileIsNotUploaded(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		_, err := f.SendFile(t.Context(), channels.Outgoing{To: in(alice)}, channels.File{Name: "big", Data: make([]byte, maxFile+1)})
		if !advice(t, err).Permanent || len(f.tg.Calls()) > 0 {
			t.Errorf("%v\n%v", err, f.tg)
		}
	})
}
