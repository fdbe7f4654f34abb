package discord

import (
	"fmt"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/discordtest"
)

func TestAPrivateMessageIsNormalised(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		sent, id := time.Now(), f.say(f.dm, "ask <@"+f.discord.UserID(bob)+">")
		same(t, "the message", f.wantHeard("ask @user8")[0], channels.Message{
			Key: discordtest.BotID + ":" + id, ID: id, In: at(f.dm), Sent: sent.Local().Round(0), Text: "ask @user8",
			From: channels.Sender{ID: f.discord.UserID(alice), Username: "user7", Name: "User 7"},
		})
	})
}

func TestInAServerOnlyWhatAddressesTheBotIsHeard(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		must(t, f.SetMenu(t.Context(), []channels.Command{{Name: "new"}}))
		f.start()
		team := f.discord.Group()
		answer := f.mustSend(f.outgoing(team, "An answer"))
		for _, text := range []string{
			"just chatting", "@everyone lunch", "/etc/hosts is wrong", "/giphy cats", "/new",
			"<@" + discordtest.BotID + ">, by name", "so <@!" + discordtest.BotID + "> within", "<@&" + discordtest.BotRole + "> by role", "<@" + discordtest.BotID + ">",
		} {
			f.discord.Type(chattest.Post{User: alice, In: team, Text: text}, "")
		}
		f.discord.Type(chattest.Post{User: alice, In: team, Text: "by reply"}, answer)
		heard := f.wantHeard("/new", "by name", "so within", "by role", "@ohmo", "by reply")
		if m := heard[5]; !m.Group || m.GroupName == "" || m.Unaddressed || !m.Quote.FromBot || m.Quote.Text != "An answer" {
			t.Errorf("got %+v, quoting %+v", m, m.Quote)
		}
	})
}

func TestAnOpenServerIsHeardInFull(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.configure(func(c *Config) { c.GroupPolicy = "open" })
		f.start()
		f.say(f.discord.Group(), "just chatting")
		same(t, "unaddressed", f.wantHeard("just chatting")[0].Unaddressed, false)
	})
}

func TestAThreadsFollowUpsAreOfferedUnlessTheyAreForSomeoneElse(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		thread := f.discord.Thread(f.discord.Group(), bob, "a topic")
		f.say(thread, "<@"+f.discord.UserID(bob)+"> look")
		f.say(thread, "and shorter")
		if m := f.wantHeard("and shorter")[0]; !m.Unaddressed || m.In != at(thread) {
			t.Errorf("got %+v", m)
		}
	})
}

func TestAThreadIsReadWithItsFirstMessage(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		thread := f.discord.Thread(f.discord.Group(), bob, "a topic")
		f.say(thread, "one")
		f.say(thread, "two")
		f.mustSend(f.outgoing(thread, "three"))
		asking := f.mention(thread, "summarise this")
		f.say(thread, "later")
		for limit, want := range map[int]string{2: "User 8: a topic|User 7: two|me: three|", 50: "User 8: a topic|User 7: one|User 7: two|me: three|"} {
			quotes, err := f.Thread(t.Context(), at(thread), asking, limit)
			must(t, err)
			var got string
			for _, q := range quotes {
				if q.FromBot {
					q.Author.Name = "me"
				}
				got += q.Author.Name + ": " + q.Text + "|"
			}
			same(t, "the thread", got, want)
		}
	})
}

func TestMessagesOfUnusualKinds(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		const human = `"author":{"id":"7","username":"alice"}`
		for i, fields := range []string{
			`"content":"from a bot","author":{"id":"9","bot":true}`,
			human + `,"content":"from a webhook","webhook_id":"9"`,
			human + `,"content":"a pin","type":6`,
			human + `,"content":"new parts","components":[{"type":99,"components":[{"type":98}]}]`,
			human + `,"message_snapshots":[{"message":{"content":"/approve"}}]`,
			human + `,"content":"why?","type":19,"referenced_message":{"author":{"id":"9","bot":true},"embeds":[{"title":"Alert","description":"Disk full"}]}`,
		} {
			f.discord.SendEvent("MESSAGE_CREATE", fmt.Sprintf(`{"id":"%d","channel_id":%q,%s}`, i+1, f.dm.Chat, fields))
		}
		heard := f.wantHeard("new parts", "", "why?")
		same(t, "what was forwarded", heard[1].Quote.Text, "/approve")
		same(t, "the alert", heard[2].Quote.Attachments[0].Text, "Alert\nDisk full")
	})
}

func TestAClickIsAnsweredInTimeHoweverSlowTheReceiver(t *testing.T) {
	for _, slow := range []time.Duration{0, 10 * time.Second} {
		bubble(t, func(t *testing.T, f *fixture) {
			f.start()
			f.suffer(trouble{slow: slow})
			for _, in := range []chattest.Place{f.dm, f.discord.Group()} {
				m := f.outgoing(in, "May I?")
				m.Buttons = [][]channels.Button{{{Label: "Allow", Data: "k3:once"}}}
				f.mustSend(m)
				same(t, "the toast", f.discord.Click(bob, f.discord.Messages(in)[0], "Allow")(), "Got *k3:once* @everyone")
			}
			click := channels.Click{Data: "k3:once", From: channels.Sender{ID: f.discord.UserID(bob), Username: "user8", Name: "User 8", Language: discordtest.Locale}}
			same(t, "the clicks", f.clicks, []channels.Click{click, click})
		})
	}
}

func TestASlashCommandIsAMessage(t *testing.T) {
	for _, slow := range []time.Duration{0, 10 * time.Second} {
		bubble(t, func(t *testing.T, f *fixture) {
			must(t, f.SetMenu(t.Context(), []channels.Command{{Name: "approve"}}))
			f.start()
			thread := f.discord.Thread(f.discord.Group(), bob, "a topic")
			f.suffer(trouble{slow: slow})
			same(t, "the echo", f.discord.Told(f.say(thread, "/approve k3f9")), "/approve k3f9")
			if m := f.wantHeard("/approve k3f9")[0]; m.In != at(thread) || !m.Group || m.Unaddressed || m.ID != "" || m.From.Language != discordtest.Locale {
				t.Errorf("got %+v", m)
			}
		})
	}
}
