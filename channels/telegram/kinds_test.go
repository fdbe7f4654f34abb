package telegram

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-telegram/bot/models"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/observertest"
	"github.com/ohmo-dev/ohmo/channels/internal/sdksource"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

// ignoredUpdates holds the updates that the bot does not ask for, by the reason.
var ignoredUpdates = map[string]string{
	"no person is named as the sender":     "channel_post edited_channel_post message_reaction_count",
	"ohmo serves no business account":      "business_connection business_message edited_business_message deleted_business_messages",
	"ohmo has no inline or guest mode":     "inline_query chosen_inline_result guest_message",
	"ohmo sells nothing":                   "shipping_query pre_checkout_query purchased_paid_media subscription",
	"ohmo makes no widgets, polls or bots": "widget_query shared_widget_query poll poll_answer managed_bot",
	"access goes by ohmo's own list":       "my_chat_member chat_member chat_join_request chat_boost removed_chat_boost",
}

func fieldsOf[T any]() (names []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	return names
}

func TestEveryTypeInTheSDKIsHandledOrIgnoredOnPurpose(t *testing.T) {
	ignored := strings.Fields(strings.Join(slices.Collect(maps.Values(ignoredUpdates)), " "))
	sdksource.WantListed(t, "update", fieldsOf[models.Update](), append(fieldsOf[update](), ignored...))
	if handled := fieldsOf[update]()[1:]; !slices.Equal(handled, updateKinds) {
		t.Errorf("the bot asks for %q, and handles %q", updateKinds, handled)
	}
	sdksource.WantListed(t, "field of a message", fieldsOf[models.Message](), knownFields)
	sdksource.WantListed(t, "field of an external reply", fieldsOf[models.ExternalReplyInfo](), append([]string{"origin"}, knownFields...))
	rich := sdksource.Find(t, "github.com/go-telegram/bot", "models/*.go", `Rich(?:Block|Text)Type = "(\w+)"`)
	sdksource.WantListed(t, "part of a rich message", rich, slices.Collect(maps.Keys(richMarks)))
}

func TestEveryFieldOfContentIsRead(t *testing.T) {
	samples := map[string]string{
		"text": `"a"`, "caption": `"a"`, "photo": `[{}]`, "rich_message": `{"blocks":[{"type":"divider"}]}`,
		"paid_media": `{"paid_media":[{"type":"photo","photo":[{}]}]}`,
	}
	for _, field := range slices.Concat(contentFields, closedFields) {
		sample, special := samples[field]
		if !special {
			sample = "{}"
		}
		_, attached := decodeMessage([]byte(`{"` + field + `":` + sample + `}`)).content()
		named := slices.ContainsFunc(attached, func(a channels.Attachment) bool { return a.Unreadable })
		if named != slices.Contains(closedFields, field) && !strings.HasSuffix(field, "entities") {
			t.Errorf("%s gives %+v", field, attached)
		}
	}
}

func TestEveryKindArrivesWithItsContent(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.listen()
		for i, kind := range f.tg.Platform().Kinds() {
			kind.Say(alice, chattest.Place{Chat: "7"})
			observertest.WantKind(t, f, f.heard()[i], kind)
		}
	})
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	for fields, want := range map[string][]string{
		`"text":"hi","new_detail":true`:                             nil,
		`"caption":"hi","hologram":{}`:                              {"hologram"},
		`"poll":{"options":"of a new form"}`:                        {"poll"},
		`"has_media_spoiler":false`:                                 {unsupported},
		`"rich_message":{"blocks":[{"type":"spiral","text":"hi"}]}`: {"spiral"},
	} {
		m, to := normalise(decodeMessage([]byte("{"+inPrivate+fromAlice+fields+"}")), &models.User{ID: 1})
		var named []string
		for _, a := range m.Attachments {
			if a.Unreadable {
				named = append(named, a.Kind)
			}
		}
		if to != theBot || !slices.Equal(named, want) || strings.Contains(fields, "hi") != (m.Text == "hi") {
			t.Errorf("%s gives %+v", fields, m)
		}
	}
}

func TestAMentionInARichMessageAddressesTheBot(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.listen()
		for _, mention := range []string{
			`{"type":"mention","text":"@ohmo_bot2","username":"ohmo_bot2"}`,
			`{"type":"mention","text":"@ohmo_bot","username":"ohmo_bot"}`,
			`{"type":"text_mention","text":"ohmo","user":{"id":424242}}`,
		} {
			f.tg.Say(alice, "", telegramtest.In(team), telegramtest.WithFields(`"rich_message":{"blocks":[{"type":"paragraph","text":["😀 ohmo, ",`+mention+`," sum it"]}]}`))
		}
		f.wantHeard("😀 ohmo, sum it", "😀 ohmo, sum it")
	})
}

func TestOnlyATextNearTheLimitIsUnfinished(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.listen()
		f.tg.Say(alice, strings.Repeat("😀", 1900))
		f.tg.Say(alice, strings.Repeat("好", 1900))
		if heard := f.heard(); !heard[0].Unfinished || heard[1].Unfinished {
			t.Errorf("Unfinished is %t and %t", heard[0].Unfinished, heard[1].Unfinished)
		}
	})
}

func TestEditsAndReactionsAreObserved(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.listen()
		f.tg.WaitPolling()
		asked := f.tg.Say(alice, "two films", telegramtest.In(team), telegramtest.Mentioning())
		for _, text := range []string{asked.Text, "@ohmo_bot three films", "@ohmo_bot three films", "never mind"} {
			f.tg.Edit(asked, text)
		}
		f.tg.Push("edited_message", "{"+inPrivate+fromAlice+`"edit_date":2,"location":{"latitude":1,"longitude":2,"live_period":900}}`)
		f.tg.React(alice, asked, []string{"👍", "🔥"}, []string{"🔥", "👎"})
		f.wantHeard("two films")
		f.WantObserved(t, "edited 1 group=true unaddressed=false: three films", "edited 1 group=true unaddressed=true: never mind",
			"👍 by 7 on 1 in -1001 bot=false removed=true", "👎 by 7 on 1 in -1001 bot=false removed=false")
	})
}

func TestAMovedGroupIsReachedByItsOldIDAfterARestart(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		const supergroup = -1002
		stop := f.listen()
		f.tg.Migrate(team, supergroup)
		f.tg.Say(alice, "hello", telegramtest.InTopic(supergroup, 58))
		f.wantHeard("hello")
		f.WantObserved(t, "moved -1001 to -1002", "moved -1001 to -1002")
		stop()

		f.Channel = newFixture(t, f.tg).Channel
		f.listen()
		m := f.outgoing(team, "answer")
		m.To.Thread, m.ReplyTo = "58", "59"
		must(t, f.Typing(t.Context(), m.To))
		id := f.mustSend(m)
		answer := f.tg.WaitFor(supergroup, "answer")
		if answer.Thread != 58 || answer.ReplyTo != 59 || len(f.tg.Calls("sendMessage")) != 1 {
			t.Errorf("the answer is %#v\n%v", answer, f.tg)
		}
		f.tg.React(alice, answer, nil, []string{"👍"})
		f.tg.WaitConfirmed()
		f.WantObserved(t, "👍 by 7 on "+id+" in -1002 bot=false removed=false")
		must(t, f.Delete(t.Context(), m.To, id))
		if len(f.tg.Messages(supergroup)) > 0 {
			t.Errorf("the answer was not deleted\n%v", f.tg)
		}
	})
}
