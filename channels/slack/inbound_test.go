package slack

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/slacktest"
)

var menu = []channels.Command{{Name: "stop"}, {Name: "approve"}}

// emit delivers a message from alice with text as Slack encodes it, and further JSON fields.
func (f *fixture) emit(in chattest.Place, text, fields string) {
	pass(time.Millisecond)
	quoted, _ := json.Marshal(text)
	f.slack.Emit(fmt.Sprintf(`{"type":"message","channel":%q,"thread_ts":%q,"user":%q,"ts":%q,"text":%s%s}`,
		in.Chat, in.Thread, f.slack.UserID(alice), stampOf(time.Now()), quoted, fields))
}

func TestAPrivateMessageIsNormalisedAndKeepsItsThread(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		ts := f.say(f.dm, "hello")
		f.say(chattest.Place{Chat: f.dm.Chat, Thread: ts}, "in a thread")
		heard := f.wantHeard("hello", "in a thread")
		want := channels.Message{
			Key: slacktest.BotUser + ":" + f.dm.Chat + ":" + ts, ID: ts, In: at(f.dm), Text: "hello", Sent: time.UnixMicro(time.Now().UnixMicro() + 1),
			From: channels.Sender{ID: "U00000007", Name: "User 7", Language: "en-GB", Timezone: "Europe/London"},
		}
		if !reflect.DeepEqual(heard[0], want) || heard[1].In.Thread != ts || heard[1].Quote.Text != "hello" {
			t.Errorf("got %+v\nwant %+v", heard, want)
		}
		if n := len(f.slack.Calls("users.info")); n != 1 {
			t.Errorf("the sender was looked up %d times", n)
		}
	})
}

func TestAMentionIsOneMessageAndStartsAThreadIfAsked(t *testing.T) {
	for _, threaded := range []bool{true, false} {
		bubble(t, func(t *testing.T, f *fixture) {
			f.configure(func(c *Config) { c.ReplyInThread = threaded })
			f.start()
			want := f.slack.Group()
			f.say(want, "chatter")
			if ts := f.mention(want, "hello"); threaded {
				want.Thread = ts
			}
			if m := f.wantHeard("hello")[0]; m.In != at(want) || !m.Group || m.GroupName != "team" || m.Unaddressed {
				t.Errorf("got %+v", m)
			}
		})
	}
}

func TestAThreadsOtherMessagesAreUnaddressed(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		thread := f.slack.Thread(f.slack.Group(), bob, "root")
		f.say(thread, "and then?")
		f.emit(thread, "<@U00000008> this is for you", "")
		if m := f.wantHeard("and then?")[0]; !m.Unaddressed || m.In != at(thread) {
			t.Errorf("got %+v", m)
		}
	})
}

func TestThePolicyChoosesWhatIsHeard(t *testing.T) {
	for policy, want := range map[string][]string{
		"mention":   {"other mention"},
		"open":      {"listed chatter", "other chatter", "other mention"},
		"allowlist": {"listed chatter"},
	} {
		bubble(t, func(t *testing.T, f *fixture) {
			listed, other := f.slack.Group(), f.slack.Group()
			f.configure(func(c *Config) { c.GroupPolicy, c.GroupAllowFrom, c.IgnoreDMs = policy, []string{listed.Chat}, true })
			f.start()
			f.say(f.dm, "private")
			f.say(listed, "listed chatter")
			f.say(other, "other chatter")
			f.mention(other, "other mention")
			f.wantHeard(want...)
		})
	}
}

func TestSlacksSyntaxIsUndone(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		must(t, f.SetMenu(t.Context(), menu))
		f.start()
		group := f.slack.Group()
		for _, tc := range [][2]string{
			{"a &amp;&amp; b &gt; c &amp;lt; &lt;@U1&gt;", "a && b > c &lt; <@U1>"},
			{"<https://a.test/?x=1&amp;y=2> <https://a.test|the docs>", "https://a.test/?x=1&y=2 the docs (https://a.test)"},
			{"open <http://main.py|main.py> for <mailto:a@b.test|a@b.test>", "open main.py for a@b.test"},
			{"ask <@U00000008> in <#C1|dev> or <#" + group.Chat + "|>", "ask @User 8 in #dev or #team"},
			{"<!here> <!subteam^S1|@ops>", "@here @ops"},
			{"<@UOHMO0001>: hi", "hi"},
			{"thanks <@UOHMO0001|ohmo> a lot", "thanks a lot"},
			{"<@UOHMO0001>", "@ohmo"},
			{"!stop", "/stop"},
			{"<@UOHMO0001> !approve ab12", "/approve ab12"},
			{"!important: call me", "!important: call me"},
			{"!stopping", "!stopping"},
		} {
			f.emit(f.dm, tc[0], "")
			f.wantHeard(tc[1])
		}
	})
}

func TestAKnownCommandNeedsNoMentionInAThread(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		must(t, f.SetMenu(t.Context(), menu))
		f.start()
		f.say(f.slack.Thread(f.slack.Group(), bob, "root"), "/stop")
		if m := f.wantHeard("/stop")[0]; m.Unaddressed {
			t.Error("the command counts as unaddressed")
		}
	})
}

func TestOnlyHumansWordsAreHeardAndEverythingIsAcknowledged(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		own := f.outgoing(f.dm, "mine")
		must(t, f.Edit(t.Context(), f.mustSend(own), own))
		f.emit(f.dm, "an app", `,"bot_id":"B2"`)
		f.emit(f.dm, "joined", `,"subtype":"channel_join"`)
		f.slack.SendUnknownEvent()
		f.emit(f.dm, "look", `,"files":7,"attachments":[{"is_share":true,"author_name":"Bob","text":"!stop &amp; go"}]`)
		f.slack.WaitTaken()
		if q := f.wantHeard("look")[0].Quote; q == nil || q.Author.Name != "Bob" || q.Text != "!stop & go" {
			t.Errorf("the forwarded message is %+v", q)
		}
	})
}

func TestSlashCommandsBecomeCommandsOrText(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		f.slack.Slash(alice, f.dm.Chat, "some words")
		f.wantHeard("/some words")
		must(t, f.SetMenu(t.Context(), menu))
		for _, tc := range [][2]string{{"", "/help"}, {"Stop", "/Stop"}, {"Stop", "/Stop"}, {"some <words>", "some <words>"}} {
			answer := f.slack.Slash(alice, f.dm.Chat, tc[0])
			if m := f.wantHeard(tc[1])[0]; answer != "" || m.In != at(f.dm) || m.Group {
				t.Errorf("got %+v, and the answer %q", m, answer)
			}
		}
	})
}

func TestASlashCommandWhereTheBotCannotAnswerGetsAdvice(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.configure(func(c *Config) { c.IgnoreDMs = true })
		f.start()
		for chat, want := range map[string]string{"DHUMANS": "/invite @ohmo", f.slack.GroupWithoutBot().Chat: "/invite @ohmo", f.dm.Chat: "not to answer"} {
			if answer := f.slack.Slash(alice, chat, "stop"); !strings.Contains(answer, want) {
				t.Errorf("in %s the answer is %q", chat, answer)
			}
		}
		f.wantHeard()
	})
}

func TestSlowLookUpsCostNeitherMessagesNorTheirAcks(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		release := f.slack.Stall("users.info")
		began := time.Now()
		for user := range 5 {
			f.slack.Say(chattest.Post{User: user + 1, In: f.slack.Private(user + 1), Text: "hi"})
		}
		f.slack.WaitTaken()
		if took := time.Since(began); took >= 3*time.Second {
			t.Errorf("the acks took %v", took)
		}
		f.wantHeard("hi", "hi", "hi", "hi", "hi")
		release()
		pass(lookupPause)
		f.say(f.dm, "later")
		if from := f.wantHeard("later")[0].From; from.Name != "User 7" {
			t.Errorf("the sender is %+v", from)
		}
	})
}

func TestAClickIsAcknowledgedFirstAndAnsweredToTheClickerAlone(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		thread := f.slack.Thread(f.slack.Group(), alice, "root")
		m := f.outgoing(thread, "Run it?")
		m.Buttons = [][]channels.Button{{{Label: "Allow", Data: "1:yes"}, {Label: "Deny", Data: "1:no"}}}
		f.mustSend(m)
		release := f.slack.Stall("chat.postEphemeral")
		began := time.Now()
		toast := f.slack.Click(bob, f.slack.Messages(thread)[0], "Deny")
		f.slack.WaitTaken()
		release()
		if got := toast(); got != "Got <1:no>" || time.Since(began) > 0 || f.clicks[0].From.Name != "User 8" {
			t.Errorf("the toast is %q after %v, for %+v", got, time.Since(began), f.clicks)
		}
		if in := f.slack.Calls("chat.postEphemeral")[0].Form.Get("thread_ts"); in != thread.Thread || len(f.slack.Messages(thread)) != 1 {
			t.Errorf("the toast went to the thread %q\n%v", in, f.slack)
		}
	})
}

func TestTheEmojiComesOnlyWithAnAnswerAndOnce(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.configure(func(c *Config) { c.ReactEmoji = ":eyes:" })
		f.start()
		ts := f.say(f.dm, "hello")
		f.wantHeard("hello")
		if len(f.slack.Calls("reactions.add")) > 0 {
			t.Error("a sender who may be a stranger got a reaction")
		}
		must(t, f.Typing(t.Context(), at(f.dm)))
		must(t, f.Typing(t.Context(), at(f.dm)))
		if calls := f.slack.Calls("reactions.add"); len(calls) != 1 || calls[0].Form.Get("timestamp") != ts {
			t.Errorf("the reactions are %+v", calls)
		}
	})
}
