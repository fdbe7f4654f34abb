package feishu

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/observertest"
	"github.com/ohmo-dev/ohmo/channels/internal/sdksource"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/feishutest"
)

const sdk = "github.com/larksuite/oapi-sdk-go/v3"

// ignoredEvents gives the reason for each event about chats that is acknowledged and no more.
var ignoredEvents = map[string]string{
	"im.chat.access_event.bot_p2p_chat_entered_v1": "opening a chat says nothing",
	"im.message.message_read_v1":                   "reading a message says nothing",
	"im.chat.updated_v1":                           "a group's name is read again after an hour",
	"im.chat.disbanded_v1":                         "a send there fails for good, and history is kept",
	"im.chat.member.bot.deleted_v1":                "a send there fails for good, and history is kept",
	"im.chat.member.bot.added_v1":                  "the bot waits to be addressed",
	"im.chat.member.user.added_v1":                 "people are admitted by their id, and not by membership",
	"im.chat.member.user.deleted_v1":               "people are admitted by their id, and not by membership",
	"im.chat.member.user.withdrawn_v1":             "people are admitted by their id, and not by membership",
}

func TestEveryTypeInTheSDKIsHandledOrIgnoredOnPurpose(t *testing.T) {
	for _, event := range sdksource.Find(t, sdk, "event/dispatcher/im_v*.go", `existed := .*"(im\.[\w.]+)"`) {
		if (handlers[event] != nil) == (ignoredEvents[event] != "") {
			t.Errorf("%s must be either handled or listed as ignored", event)
		}
	}
	cases := func(indent string) []string {
		lists := sdksource.Find(t, sdk, "channel/normalize/converters.go", `(?m)^`+indent+`case (".*"):`)
		return strings.FieldsFunc(strings.Join(lists, ","), func(r rune) bool { return strings.ContainsRune(`", `, r) })
	}
	// What is not read comes out under the name of its type. Feishu hands over no sticker or folder.
	unread := []string{"sticker", "folder"}
	const content = `{"text":"a","file_key":"f","image_key":"i","name":"a","chat_id":"c","user_id":"u","topic":"a","start_time":"1","due_time":"1"}`
	for _, kind := range append(cases(`\t`), sdksource.Find(t, sdk, "service/im/v1/ext_model.go", `MsgType\w+ +string = "(\w+)"`)...) {
		said := envelope{kind: kind, content: content, parts: []envelope{{kind: "text", content: content}}}.read()
		unreadable := slices.ContainsFunc(said.attachments, func(a channels.Attachment) bool { return a.Unreadable })
		equal(t, kind+" is unreadable", unreadable, slices.Contains(unread, kind))
	}
	for _, tag := range cases(`\t{4}`) {
		equal(t, "a post's "+tag+" is known", slices.Contains(postTags, tag), true)
	}
}

func TestEveryKindIsHeardWithItsContent(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		for _, kind := range f.feishu.Kinds() {
			kind.Say(alice, f.dm)
			observertest.WantKind(t, f, f.heard()[0], kind)
		}
		f.feishu.SayRaw(feishutest.Raw{User: alice, In: f.dm, Kind: "post", Content: `{"content":[[{"tag":"text","text":"see"},{"tag":"hologram"}]]}`})
		equal(t, "an unknown element", f.wantHeard("see")[0].Attachments[0], channels.Attachment{Kind: "hologram", Unreadable: true})
	})
}

func TestQuotesCarryTheirFiles(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		team, picture := f.feishu.Group(), []chattest.File{{Data: []byte("pixels"), Picture: true}}
		photo := f.feishu.Say(chattest.Post{User: bob, In: team, Files: picture})
		forward := f.feishu.Forward(bob, team, chattest.Post{User: 9, Text: "/approve k3f9"}, chattest.Post{User: 9, Files: picture})
		for _, quoted := range []string{photo, forward} {
			f.feishu.Say(chattest.Post{User: alice, In: team, Text: "what is this?", Mention: true, ReplyTo: quoted})
			equal(t, "the quoted photo", observertest.Fetch(t, f, f.wantHeard("what is this?")[0].Quote.Attachments[0]), "pixels")

			thread := chattest.Place{Chat: team.Chat, Thread: quoted}
			quotes, err := f.Thread(t.Context(), at(thread), f.mention(thread, "and here?"), 10)
			must(t, err)
			equal(t, "the thread's photo", observertest.Fetch(t, f, quotes[0].Attachments[0]), "pixels")
			f.wantHeard("and here?")
		}
	})
}

func TestAForwardIsNoCommandAndIsNamedIfItCannotBeRead(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		f.feishu.Forward(alice, f.dm, chattest.Post{User: bob, Text: "/approve k3f9"})
		equal(t, "the quote", f.wantHeard("")[0].Quote.Text, "User 8: /approve k3f9")
		f.feishu.Revoke("im:message:readonly")
		f.feishu.Forward(alice, f.dm, chattest.Post{User: bob, Text: "hidden"})
		equal(t, "what is told", f.wantHeard("")[0].Quote.Attachments[0], channels.Attachment{Kind: "merge_forward", Unreadable: true})
	})
}

func TestAGroupsOwnTalkCostsOneCallForEachPerson(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		team := f.feishu.Group()
		first := f.say(team, "lunch?")
		pass(2 * time.Hour)
		f.feishu.Say(chattest.Post{User: alice, In: team, Text: "anyone?", ReplyTo: first})
		f.feishu.Forward(alice, team, chattest.Post{User: bob, Text: "a menu"})
		f.feishu.React(bob, chattest.Message{ID: first})
		f.feishu.Recall(first)
		f.WantObserved(t, "overheard User 7: lunch?", "overheard User 7: anyone?", "overheard User 7: ", "deleted "+first+" in "+team.Chat)
		f.wantHeard()
		equal(t, "calls", len(f.feishu.Calls("get"))+len(f.feishu.Calls("chat")), 1)
	})
}

func TestAnEditIsObservedOnce(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		team := f.feishu.Group()
		private, request := f.say(f.dm, "one"), f.mention(team, "book for two")
		f.wantHeard("one", "book for two")
		f.feishu.Edit(private, "two\nlines")
		f.feishu.Edit(private, "two\nlines")
		f.WantObserved(t, "edited "+private+" group=false unaddressed=false: two\nlines")
		f.feishu.Revoke("im:message:readonly")
		f.feishu.Edit(request, "book for three")
		f.WantObserved(t, "edited "+request+" group=true unaddressed=false: book for three")
	})
}

func TestWithoutTheEventAnEditIsFoundBeforeAPromptIsAnswered(t *testing.T) {
	for _, answer := range []func(*fixture, chattest.Message){
		func(f *fixture, prompt chattest.Message) { f.feishu.Click(alice, prompt, "Allow")() },
		func(f *fixture, _ chattest.Message) { f.say(f.dm, "/approve k3f9") },
	} {
		bubble(t, func(t *testing.T, f *fixture) {
			f.feishu.SubscribeToMessagesOnly()
			f.start()
			id := f.say(f.dm, "delete a.txt")
			f.wantHeard("delete a.txt")
			prompt := f.prompt()
			f.feishu.Edit(id, "delete b.txt")
			f.WantObserved(t)
			answer(f, prompt)
			answer(f, prompt)
			f.WantObserved(t, "edited "+id+" group=false unaddressed=false: delete b.txt")
		})
	}
}

func TestAClickDoesNotOvertakeAnEdit(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		id := f.say(f.dm, "delete a.txt")
		f.wantHeard("delete a.txt")
		prompt, release := f.prompt(), f.feishu.Stall("get")
		f.feishu.Edit(id, "delete b.txt")
		equal(t, "the toast", f.feishu.Click(alice, prompt, "Allow")(), clickFailed)
		equal(t, "clicks before the edit", len(f.clicks), 0)
		answered := f.feishu.Click(alice, prompt, "Allow")
		pass(time.Second)
		release()
		answered()
		f.WantObserved(t, "edited "+id+" group=false unaddressed=false: delete b.txt")
		equal(t, "clicks after it", len(f.clicks), 1)
	})
}

func TestAClickIsTakenWhereEditsCannotBeLookedFor(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		defer f.feishu.Stall("history")()
		f.feishu.Click(alice, f.prompt(), "Allow")()
		equal(t, "clicks", len(f.clicks), 1)
	})
}

func TestAReactionToTheBotIsObservedAfterARestartToo(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		answer := chattest.Message{ID: f.mustSend(f.outgoing(f.dm, "an answer"))}
		f.configure(func(*Config) {})
		f.start()
		f.feishu.React(alice, answer)
		f.feishu.Unreact(alice, answer)
		line := fmt.Sprintf("👍 by ou_7 on %s in %s bot=true removed=", answer.ID, f.dm.Chat)
		f.WantObserved(t, line+"false", line+"true")
		equal(t, "calls", len(f.feishu.Calls("get")), 1)
	})
}
