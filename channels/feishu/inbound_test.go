package feishu

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/feishutest"
)

func TestAPersonIsTheSameOnceEventsCarryATenantID(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		id, sent := f.say(f.dm, "before"), time.Now()
		f.feishu.ShowTenantIDs()
		f.say(f.dm, "after")
		f.feishu.Repeat(id)
		heard, person := f.wantHeard("before", "after"), channels.Sender{ID: "ou_7", Name: "User 7"}
		want := channels.Message{Key: id, ID: id, From: person, In: at(f.dm), Sent: sent.Local(), Text: "before"}
		equal(t, "the first message", fmt.Sprint(heard[0]), fmt.Sprint(want))
		equal(t, "the second's sender", heard[1].From, person)
		f.feishu.Click(alice, f.prompt(), "Allow")()
		equal(t, "the clicker", f.clicks[0].From, person)
	})
}

func TestGroupPolicies(t *testing.T) {
	for policy, want := range map[string][]string{
		"open":    {"plain", "mention", "plain managed", "mention managed"},
		"mention": {"mention", "mention managed"},
		"managed": {"plain managed", "mention managed"},
		"":        {"mention", "plain managed", "mention managed"},
	} {
		bubble(t, func(_ *testing.T, f *fixture) {
			other, managed := f.feishu.Group(), f.feishu.Group()
			f.configure(func(c *Config) {
				c.GroupPolicy, c.Managed = policy, func(chat string) bool { return chat == managed.Chat }
			})
			f.start()
			f.say(other, "plain")
			f.mention(other, "mention")
			f.say(managed, "plain managed")
			f.mention(managed, "mention managed")
			f.wantHeard(want...)
		})
	}
}

func TestWhatAddressesTheBotInAGroup(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.configure(func(c *Config) { c.BotNames = []string{"helper"} })
		f.start()
		team := f.feishu.Group()
		own, others := f.mustSend(f.outgoing(team, "an answer")), f.say(team, "a remark")
		for _, c := range []struct {
			text, replyTo, want string
			mentions            []string
		}{
			{text: "@_user_1 ask @_user_2 first", mentions: []string{feishutest.BotOpenID, "ou_8"}, want: "ask @User 8 first"},
			{text: "@_user_1", mentions: []string{feishutest.BotOpenID}, want: "@ohmo"},
			{text: "@Helper, hello", want: "hello"},
			{text: "/approve k3f9", want: "/approve k3f9"},
			{text: "why?", replyTo: own, want: "why?"},
			{text: "why?", replyTo: others},
			{text: "@_user_1 look", mentions: []string{"ou_8"}, replyTo: own},
			{text: "/approve @_user_1", mentions: []string{"ou_8"}},
			{text: "@_all lunch"},
			{text: "/etc/hosts is wrong"},
			{text: "write to desk@helper.test or @helpers"},
		} {
			f.feishu.SayRaw(feishutest.Raw{User: alice, In: team, Kind: "text", Content: encode(map[string]string{"text": c.text}), Mentions: c.mentions, ReplyTo: c.replyTo})
			if c.want == "" {
				f.wantHeard()
			} else if m := f.wantHeard(c.want)[0]; c.replyTo != "" {
				equal(t, "the quote", fmt.Sprint(m.Quote.FromBot, m.Quote.Text), fmt.Sprint(true, "an answer"))
			}
		}
	})
}

func TestEachKindOfMessageIsRead(t *testing.T) {
	const rich = `{"title":"Plan","content":[
		[{"tag":"at","user_id":"@_user_1"},{"tag":"text","text":" see "},{"tag":"a","text":"this","href":"https://a.test"},{"tag":"emotion","emoji_type":"OK"}],
		[{"tag":"code_block","language":"GO","text":"a := 1\n"}], [{"tag":"hologram","text":"new","depth":3}], [{"tag":"img","image_key":"img_1"}]]}`
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		for _, c := range []struct{ kind, content, text, attached string }{
			{"post", rich, "Plan\n@User 8 see this (https://a.test)[OK]\n```go\na := 1\n```\nnew", "photo::image/ID/img_1 "},
			{
				"post", `{"en_us":{"content":[[{"tag":"text","text":"both"}]]},"files":[{"file_key":"f_1","file_name":"a.csv"},{"file_key":"f_2","file_name":"src","is_folder":true}]}`,
				"both", "file:a.csv:file/ID/f_1 folder:src: ",
			},
			{"audio", `{"file_key":"f_1","duration":900}`, "", "voice note:voice.ogg:file/ID/f_1 "},
			{"media", `{"file_key":"f_1","image_key":"img_1","file_name":"a.mp4"}`, "", "video:a.mp4:file/ID/f_1 "},
			{"sticker", `{"file_key":"f_1"}`, "", "sticker:: "},
			{"share_chat", `not JSON`, "", "shared group:: "},
			{"interactive", `{"body":{"elements":[{"tag":"markdown","content":"/approve k3f9"}]}}`, "", "forwarded message:: "},
		} {
			id := f.feishu.SayRaw(feishutest.Raw{User: alice, In: f.dm, Kind: c.kind, Content: c.content, Mentions: []string{"ou_8"}})
			attached := ""
			for _, a := range f.wantHeard(c.text)[0].Attachments {
				attached += a.Kind + ":" + a.Name + ":" + strings.Replace(a.Ref, id, "ID", 1) + " "
			}
			equal(t, "the attachments of "+c.kind, attached, c.attached)
		}
	})
}

func TestASlowNameHoldsUpNoMessage(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		defer f.feishu.Stall("get")()
		defer f.feishu.Stall("chat")()
		team := f.feishu.Group()
		f.feishu.SayRaw(feishutest.Raw{User: alice, In: team, Kind: "text", Content: `{"text":"/help"}`, ReplyTo: f.say(team, "a remark")})
		pass(3*time.Second - time.Millisecond)
		f.wantHeard("/help")
		equal(t, "events without an ack", f.feishu.Unacknowledged(), 0)
	})
}

func TestOnlyAMessageThatIsBeingAnsweredGetsTheEmoji(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.configure(func(c *Config) { c.ReactEmoji = "OK" })
		f.start()
		ignored, answered := f.feishu.Say(chattest.Post{User: bob, In: f.feishu.Private(bob), Text: "let me in"}), f.say(f.dm, "hello")
		pass(time.Second)
		must(t, f.Typing(t.Context(), at(f.dm)))
		must(t, f.Typing(t.Context(), at(f.dm)))
		equal(t, "the reactions", fmt.Sprint(f.feishu.Reactions(ignored), f.feishu.Reactions(answered)), "[] [OK]")
	})
}
