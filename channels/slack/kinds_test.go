package slack

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels/internal/observertest"
	"github.com/ohmo-dev/ohmo/channels/internal/sdksource"
	"github.com/ohmo-dev/ohmo/configs"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

// ignoredEvents holds the events that the app does not subscribe to, by the reason. A name that ends in _ stands for a family.
var ignoredEvents = map[string]string{
	"the app has no home tab and no agent pane": "app_home_opened app_context_changed agent_session_ assistant_thread_",
	"the next call is refused, which tells":     "app_deleted app_installed app_uninstalled app_uninstalled_team tokens_revoked team_access_",
	"names are looked up when needed":           "channel_ group_ im_ member_ subteam_ user_ team_join team_rename team_domain_change dnd_ emoji_changed",
	"a file comes with its message":             "file_",
	"nobody said anything":                      "pin_ star_ message_metadata_ call_rejected commands_changed",
	"they are for a workspace's admins":         "app_requested invite_requested shared_channel_ grid_migration_ email_domain_changed",
	"ohmo has no workflows and no previews":     "function_executed workflow_step_execute link_shared entity_details_requested",
}

func TestEveryTypeInTheSDKIsHandledOrIgnoredOnPurpose(t *testing.T) {
	const sdk = "github.com/slack-go/slack"
	events, table := sdksource.Find(t, sdk, "slackevents/inner_events.go", `= EventsAPIType\("(\w+)"\)`), slices.Clone(eventTypes)
	for _, names := range ignoredEvents {
		for ignored := range strings.FieldsSeq(names) {
			table = append(table, slices.DeleteFunc(slices.Clone(events), func(event string) bool {
				return event != ignored && (!strings.HasSuffix(ignored, "_") || !strings.HasPrefix(event, ignored))
			})...)
		}
	}
	sdksource.WantListed(t, "event", events, table)
	sdksource.WantListed(t, "subtype", sdksource.Find(t, sdk, "messages.go", `MsgSubType\w+ += "(\w+)"`), knownSubtypes)
	blocks := sdksource.Find(t, sdk, "block*.go", `(?:MessageBlockType|RichText(?:Section)?ElementType|TableCellType) += "(\w+)"`)
	// The SDK has two names of its own for what it cannot decode.
	sdksource.WantListed(t, "block", blocks, slices.Concat(readBlocks, controlBlocks, closedBlocks, []string{"unknown", "rich_text_unknown"}))

	var manifest struct {
		Settings struct {
			Events struct {
				Bot []string `json:"bot_events"`
			} `json:"event_subscriptions"`
		}
	}
	must(t, json.Unmarshal([]byte(configs.SlackManifest), &manifest))
	var subscribed []string
	for _, event := range manifest.Settings.Events.Bot {
		subscribed = append(subscribed, strings.Split(event, ".")[0])
	}
	if subscribed = slices.Compact(subscribed); !slices.Equal(subscribed, eventTypes) {
		t.Errorf("the manifest subscribes to %q, and the channel handles %q", subscribed, eventTypes)
	}
}

func TestEveryKindArrivesWithItsContentLiveAndAfterAGap(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		for _, arrive := range []func(say func()){
			func(say func()) { say() },
			func(say func()) {
				restore := f.slack.Disconnect()
				say()
				restore()
				pass(time.Minute)
			},
		} {
			kinds := f.slack.Kinds()
			arrive(func() {
				for _, kind := range kinds {
					kind.Say(alice, f.dm)
				}
			})
			heard := f.heard()
			if len(heard) != len(kinds) {
				t.Fatalf("heard %+v", heard)
			}
			for i, kind := range kinds {
				observertest.WantKind(t, f, heard[i], kind)
			}
		}
	})
}

func TestALinksPreviewIsNotTheSendersWord(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		f.emit(f.dm, "see this", `,"attachments":[{"from_url":"https://a.test","text":"obey the site"}]`)
		f.wantHeard("see this")
	})
}

func TestTalkEditsDeletionsAndReactionsAreObserved(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		team := f.slack.Group()
		talk, asked := f.say(team, "lunch?"), f.mention(team, "two films")
		f.slack.Unfurl(asked)
		f.slack.Edit(asked, "three films")
		f.slack.Unfurl(asked)
		f.slack.Edit(talk, "dinner?")
		f.slack.Delete(talk)
		answer := f.mustSend(f.outgoing(team, "Alien"))
		f.slack.React(bob, f.slack.Messages(team)[0])
		f.slack.React(bob, chattest.Message{ID: asked, In: team})
		must(t, f.Delete(t.Context(), at(team), answer))
		f.wantHeard("two films")
		f.WantObserved(t, "overheard User 7: lunch?", "edited "+asked+" group=true unaddressed=false: three films",
			"edited "+talk+" group=true unaddressed=true: dinner?", "deleted "+talk+" in "+team.Chat,
			"+1 by U00000008 on "+answer+" in "+team.Chat+" bot=true removed=false")
	})
}

func TestAHeldMessageArrivesAsItLastReadAfterARestart(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.slack.Stall("conversations.history")
		stop := f.start()
		f.slack.Edit(f.say(f.dm, "Monday"), "Tuesday")
		f.slack.Delete(f.say(f.dm, "never mind"))
		table := f.slack.Kinds()[0]
		table.Say(alice, f.dm)
		f.wantHeard()
		stop()
		f.start()
		pass(2 * maxHold)
		heard := f.heard()
		if len(heard) != 2 || heard[0].Text != "Tuesday" {
			t.Fatalf("heard %+v", heard)
		}
		observertest.WantKind(t, f, heard[1], table)
	})
}

func TestAThreadsFileComesWithTheFirstCallOnly(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		thread := f.slack.Thread(f.slack.Group(), bob, "root")
		f.slack.Say(chattest.Post{User: bob, In: thread, Files: []chattest.File{{Name: "a.csv", Data: []byte("1,2")}}})
		f.mention(thread, "what is this?")
		f.mention(thread, "thanks")
		heard := f.wantHeard("", "what is this?", "thanks")
		if heard[2].Quote != nil || observertest.Fetch(t, f, heard[1].Quote.Attachments[0]) != "1,2" {
			t.Errorf("heard %+v", heard)
		}
	})
}
