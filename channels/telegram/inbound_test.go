package telegram

import (
	"reflect"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

func TestInAGroupOnlyTopicsAndWhatAddressesTheBotAreHeard(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.listen()
		own := f.prompt()
		talk := f.tg.Say(bob, "lunch?", telegramtest.In(team))
		for _, text := range []string{
			"ask @ohmo_bot2", "mail desk@ohmo_bot", "/new@other_bot", "see /new",
			"@ohmo_bot, hello", "😀 hey @OHMO_bot what now?", "@ohmo_bot /new", "@ohmo_bot",
			"/status", "/run@Ohmo_Bot echo  @ohmo_bot",
		} {
			f.tg.Say(alice, text, telegramtest.In(team))
		}
		f.tg.Say(alice, "to a colleague", telegramtest.ReplyTo(talk))
		f.tg.Say(alice, "/new@other_bot", telegramtest.ReplyTo(own))
		f.tg.Say(alice, "talk in the bot's topic", telegramtest.InTopic(team, 58))
		f.tg.Say(alice, "go on", telegramtest.ReplyTo(own))
		f.wantHeard("hello", "😀 hey what now?", "/new", "@ohmo_bot", "/status", "/run echo  @ohmo_bot", "talk in the bot's topic", "go on")
		for _, m := range f.heard() {
			if m.Unaddressed != (m.In.Thread != "") {
				t.Errorf("%q: Unaddressed = %v", m.Text, m.Unaddressed)
			}
			if m.ForAnyBot != (m.Text == "/status") {
				t.Errorf("%q: ForAnyBot = %v", m.Text, m.ForAnyBot)
			}
		}
		overheard := []string{"overheard User 8: lunch?"}
		for _, text := range []string{"ask @ohmo_bot2", "mail desk@ohmo_bot", "/new@other_bot", "see /new", "to a colleague", "/new@other_bot"} {
			overheard = append(overheard, "overheard User 7: "+text)
		}
		f.WantObserved(t, overheard...)
	})
}

func TestWhatAMessageCarries(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.listen()
		own := f.prompt()
		note := f.tg.Say(alice, "is @ohmo_bot your name?")
		f.tg.Say(alice, "this", telegramtest.Quoting(note, "your name"))
		f.tg.Say(alice, "", telegramtest.ReplyTo(f.tg.Say(alice, "", telegramtest.Sticker("👍"))), telegramtest.Document("a.csv"))
		f.tg.Say(alice, "yes", telegramtest.ReplyTo(own))
		f.tg.Say(alice, "sum it", telegramtest.InTopic(team, 58), telegramtest.Mentioning(), telegramtest.Document("may.csv"))

		from := channels.Sender{ID: "7", Username: "user7", Name: "User 7"}
		bot := channels.Sender{ID: "424242", Username: "ohmo_bot", Name: "ohmo"}
		want := []channels.Message{
			{ID: "1", In: in(alice), Text: "is @ohmo_bot your name?"},
			{ID: "2", In: in(alice), Text: "this", Quote: &channels.Quote{Author: from, Text: "your name"}},
			{ID: "3", In: in(alice), Attachments: []channels.Attachment{{Kind: "sticker", Name: "👍"}}},
			{
				ID: "4", In: in(alice), Quote: &channels.Quote{Author: from, Attachments: []channels.Attachment{{Kind: "sticker", Name: "👍"}}},
				Attachments: []channels.Attachment{{Kind: "file", Name: "a.csv", Ref: "document"}},
			},
			{ID: "2", In: in(team), Group: true, GroupName: "Group 1001", Text: "yes", Quote: &channels.Quote{Author: bot, FromBot: true, Text: "Run it?"}},
			{
				ID: "59", In: channels.Address{Channel: "telegram", Chat: "-1001", Thread: "58"}, Group: true, GroupName: "Group 1001",
				Text: "sum it", Attachments: []channels.Attachment{{Kind: "file", Name: "may.csv", Ref: "document"}},
			},
		}
		got := f.heard()
		if len(got) != len(want) {
			t.Fatalf("heard %+v", got)
		}
		for i, m := range want {
			m.Key, m.From, m.Sent = "424242:"+m.In.Chat+":"+m.ID, from, time.Unix(time.Now().Unix(), 0)
			if !reflect.DeepEqual(got[i], m) {
				t.Errorf("got  %+v\nwant %+v", got[i], m)
			}
		}
	})
}

const (
	inPrivate = `"message_id":1,"date":1,"chat":{"id":7,"type":"private"},`
	inGroup   = `"message_id":1,"date":1,"chat":{"id":-1001,"type":"supergroup"},`
	fromAlice = `"from":{"id":7,"first_name":"Alice"},`
	aCommand  = `"text":"/new","entities":[{"type":"bot_command","offset":0,"length":4}]`
	forwarded = `"forward_origin":{"type":"hidden_user","date":1,"sender_user_name":"Somebody"},`
)

func TestUnusualUpdates(t *testing.T) {
	for _, tc := range []struct {
		name, kind, fields string
		want               []string
	}{
		{"a command, for comparison", "message", inGroup + fromAlice + aCommand, []string{"/new"}},
		{"an edit", "edited_message", inGroup + fromAlice + aCommand, nil},
		{"an anonymous admin", "message", inGroup + fromAlice + `"sender_chat":{"id":-1001},` + aCommand, nil},
		{"a bot", "message", inGroup + `"from":{"id":9,"is_bot":true},` + aCommand, nil},
		{"no sender", "message", inGroup + aCommand, nil},
		{"a command forwarded to a group", "message", inGroup + fromAlice + forwarded + aCommand, nil},
		{"a service message", "message", inPrivate + fromAlice + `"pinned_message":{"message_id":1,"date":0}`, nil},
		{"an unknown kind", "telepathy", `"thought":1`, nil},
		{
			"a mention by name", "message",
			inGroup + fromAlice + `"text":"ohmo: hi","entities":[{"type":"text_mention","offset":0,"length":4,"user":{"id":424242}}]`,
			[]string{"hi"},
		},
		{
			"a link", "message",
			inPrivate + fromAlice + `"text":"😀 read this now","entities":[{"type":"text_link","offset":8,"length":4,"url":"https://example.test"}]`,
			[]string{"😀 read this (https://example.test) now"},
		},
		{
			"an entity beyond the text", "message",
			inPrivate + fromAlice + `"text":"hi","entities":[{"type":"mention","offset":0,"length":40}]`,
			[]string{"hi"},
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			bubble(t, func(_ *testing.T, f *fixture) {
				f.tg.Push(tc.kind, "{"+tc.fields+"}")
				f.listen()
				f.wantHeard(tc.want...)
			})
		})
	}
}

func TestAForwardedCommandIsOnlyQuoted(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.tg.Push("message", "{"+inPrivate+fromAlice+forwarded+aCommand+"}")
		f.listen()
		want := &channels.Quote{Author: channels.Sender{Name: "Somebody"}, Text: "/new"}
		if got := f.heard()[0]; got.Text != "" || !reflect.DeepEqual(got.Quote, want) {
			t.Errorf("heard %+v with quote %+v", got, got.Quote)
		}
	})
}
