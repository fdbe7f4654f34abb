package discord

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/observertest"
	"github.com/ohmo-dev/ohmo/channels/internal/sdksource"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

const sdk = "github.com/bwmarrin/discordgo"

// ignoredEvents gives the reason for each event that the listener does not take.
var ignoredEvents = map[string]string{
	"it is the SDK's own, and never comes from Discord": "__CONNECT__ __DISCONNECT__ __EVENT__ __RATE_LIMIT__",
	"it is about running a server, and nobody says anything": `APPLICATION_COMMAND_PERMISSIONS_UPDATE
		AUTO_MODERATION_ACTION_EXECUTION AUTO_MODERATION_RULE_CREATE AUTO_MODERATION_RULE_DELETE AUTO_MODERATION_RULE_UPDATE
		GUILD_AUDIT_LOG_ENTRY_CREATE GUILD_BAN_ADD GUILD_BAN_REMOVE GUILD_EMOJIS_UPDATE GUILD_INTEGRATIONS_UPDATE GUILD_UPDATE
		GUILD_ROLE_CREATE GUILD_ROLE_DELETE GUILD_ROLE_UPDATE INVITE_CREATE INVITE_DELETE WEBHOOKS_UPDATE CHANNEL_PINS_UPDATE`,
	"ohmo admits people by their id, and not by membership or presence": `GUILD_MEMBER_ADD GUILD_MEMBER_REMOVE GUILD_MEMBER_UPDATE
		GUILD_MEMBERS_CHUNK THREAD_MEMBER_UPDATE THREAD_MEMBERS_UPDATE PRESENCE_UPDATE PRESENCES_REPLACE TYPING_START USER_UPDATE`,
	"the bot takes no part in calls and events": `GUILD_SCHEDULED_EVENT_CREATE GUILD_SCHEDULED_EVENT_DELETE GUILD_SCHEDULED_EVENT_UPDATE
		GUILD_SCHEDULED_EVENT_USER_ADD GUILD_SCHEDULED_EVENT_USER_REMOVE STAGE_INSTANCE_EVENT_CREATE STAGE_INSTANCE_EVENT_DELETE
		STAGE_INSTANCE_EVENT_UPDATE VOICE_SERVER_UPDATE VOICE_STATE_UPDATE`,
	"a send to a place that is gone fails for good, and history is kept": "CHANNEL_DELETE GUILD_DELETE THREAD_DELETE",
	"a thread is looked up when someone writes in it":                    "THREAD_LIST_SYNC",
	"a moderator clears reactions, which changes nobody's opinion":       "MESSAGE_REACTION_REMOVE_ALL",
}

func TestEveryTypeInTheSDKIsHandledOrIgnoredOnPurpose(t *testing.T) {
	for _, number := range sdksource.Find(t, sdk, "*.go", `\sMessageType = (\d+)`) {
		if n, _ := strconv.Atoi(number); classes[discordgo.MessageType(n)] == unknown {
			t.Errorf("messages of type %s have no class", number)
		}
	}
	for _, number := range sdksource.Find(t, sdk, "*.go", `\sComponentType = (\d+)`) {
		if n, _ := strconv.Atoi(number); n > lastComponentType {
			t.Errorf("components of type %s are not known", number)
		}
	}
	// Commands and clicks are taken. Pings go only to webhooks, and the bot offers no completion and no form.
	same(t, "the types of interaction", sdksource.Find(t, sdk, "*.go", `\sInteraction(\w+) +InteractionType = `),
		[]string{"Ping", "ApplicationCommand", "MessageComponent", "ApplicationCommandAutocomplete", "ModalSubmit"})

	var listener []byte
	for _, file := range []string{"events.go", "listen.go"} {
		source, err := os.ReadFile(file)
		must(t, err)
		listener = append(listener, source...)
	}
	var ignored []string
	for _, names := range ignoredEvents {
		ignored = append(ignored, strings.Fields(names)...)
	}
	for _, event := range sdksource.Find(t, sdk, "eventhandlers.go", `EventType += "(\w+)"`) {
		if handled := strings.Contains(string(listener), strconv.Quote(event)); handled == slices.Contains(ignored, event) {
			t.Errorf("%s must be either handled or listed as ignored", event)
		}
	}
}

func TestEveryKindIsHeardWithItsContent(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		for i, kind := range f.discord.Kinds() {
			kind.Say(alice, f.dm)
			pass(time.Second)
			observertest.WantKind(t, f, f.messages[i], kind)
		}
	})
}

func TestAnUnknownTypeIsNamedAndItsTextIsNoCommand(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		for i, fields := range []string{`"type":99,"content":"/approve"`, `"components":[{"type":98}]`, `"hologram":{}`} {
			f.discord.SendEvent("MESSAGE_CREATE", fmt.Sprintf(`{"id":"%d","channel_id":%q,"author":{"id":"7"},%s}`, i+1, f.dm.Chat, fields))
		}
		heard := f.wantHeard("", "", "")
		same(t, "the attachments", slices.Concat(heard[0].Attachments, heard[1].Attachments, heard[2].Attachments), []channels.Attachment{
			{Kind: "message of type 99", Text: "/approve", Unreadable: true}, {Kind: "component of type 98", Unreadable: true}, {Kind: "message", Unreadable: true},
		})
	})
}

func TestQuotesCarryTheirFiles(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		thread := f.discord.Thread(f.discord.Group(), bob, "a topic")
		photo := f.discord.Say(chattest.Post{User: bob, In: thread, Files: []chattest.File{{Name: "a.png", Data: []byte("pixels"), Picture: true}}})
		asking := f.discord.Say(chattest.Post{User: alice, In: thread, Text: "what is this?", Mention: true, ReplyTo: photo})
		same(t, "the quoted photo", observertest.Fetch(t, f, f.wantHeard("", "what is this?")[1].Quote.Attachments[0]), "pixels")
		quotes, err := f.Thread(t.Context(), at(thread), asking, 10)
		must(t, err)
		same(t, "the thread's photo", observertest.Fetch(t, f, quotes[1].Attachments[0]), "pixels")

		forward := f.discord.Kinds()[0]
		forward.Say(alice, f.dm)
		f.discord.Say(chattest.Post{User: alice, In: f.dm, Text: "and this?", ReplyTo: f.wantHeard("")[0].ID})
		observertest.WantKind(t, f, f.wantHeard("and this?")[0], forward)
	})
}

func TestAnUploadThatAComponentShowsIsAFile(t *testing.T) {
	m := &message{ID: "2", ChannelID: "1", Components: []component{{Type: 12, Items: []component{
		{Media: mediaItem{URL: "https://cdn.test/a.png", ContentType: "image/png", AttachmentID: "3"}}, {Media: mediaItem{URL: "https://elsewhere.test/b.png"}},
	}}}}
	same(t, "the attachments", m.attachments(m), []channels.Attachment{{Kind: channels.Photo, Ref: "1/2/3"}, {Kind: "card", Text: "https://elsewhere.test/b.png"}})
}

func TestTalkEditsAndDeletionsAreObserved(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		team := f.discord.Group()
		talk, request := f.say(team, "lunch?"), f.mention(team, "book for two")
		f.wantHeard("book for two")
		f.WantObserved(t, "overheard User 7: lunch?")

		f.discord.Unfurl(request)
		f.discord.Edit(request, "book for three")
		f.discord.Unfurl(request)
		f.discord.Edit(talk, "dinner?")
		f.discord.Remove(talk)
		must(t, f.Delete(t.Context(), at(team), f.mustSend(f.outgoing(team, "working"))))
		f.WantObserved(t, "edited "+request+" group=true unaddressed=false: book for three", "edited "+talk+" group=true unaddressed=true: dinner?",
			"deleted "+talk+" in "+team.Chat)
		f.wantHeard()
	})
}

func TestAnOldEditIsNoNewsAfterARestart(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		id := f.say(f.dm, "one")
		f.discord.Edit(id, "two")
		pass(2 * editLife)
		f.start()
		f.discord.Unfurl(id)
		f.WantObserved(t)
	})
}

func TestOnlyReactionsToTheBotAreObserved(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		for _, in := range []chattest.Place{f.dm, f.discord.Group()} {
			answer := chattest.Message{ID: f.mustSend(f.outgoing(in, "an answer"))}
			f.discord.React(bob, chattest.Message{ID: f.mention(in, "a remark")})
			f.discord.React(alice, answer)
			f.discord.Unreact(alice, answer)
			line := fmt.Sprintf("👍 by %s on %s in %s bot=true removed=", f.discord.UserID(alice), answer.ID, in.Chat)
			f.WantObserved(t, line+"false", line+"true")
		}
	})
}
