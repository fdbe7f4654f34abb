package matrix

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/sdksource"
)

const sdk = "maunium.net/go/mautrix"

func TestEveryTypeOfEventIsHandledOrIgnoredOnPurpose(t *testing.T) {
	for _, kind := range sdksource.Find(t, sdk, "event/type.go", `Type\{(?:Type: )?"([^"]+)", (?:Class: )?MessageEventType\}`) {
		if useOf(kind) == unknown {
			t.Errorf("%s is not in the table", kind)
		}
	}
}

func TestEveryMsgtypeIsRead(t *testing.T) {
	for _, kind := range sdksource.Find(t, sdk, "event/message.go", `MessageType = "([^"]+)"`) {
		_, attachments := content{Kind: kind, Body: "x", URL: "mxc://a/b"}.read("!r", "$e")
		if slices.ContainsFunc(attachments, func(a channels.Attachment) bool { return a.Kind == kind }) {
			t.Errorf("%s is not in the table", kind)
		}
	}
}

func TestWhatAMessageSaysAndToWhom(t *testing.T) {
	const pill = `"formatted_body":"<a href=\"https://matrix.to/#/%40bot%3Ax\">Ohmo</a>"`
	c := newChannel(t, Config{})
	_ = c.SetMenu(t.Context(), []channels.Command{{Name: "stop"}}) // It cannot fail.
	group := roomWith(member("@ann:x", "join"), member("@bob:x", "invite"))
	for _, test := range []struct {
		content, text string
		forBot        bool
	}{
		{`"body":"Ohmo: hi",` + pill, "hi", true},
		{`"body":"thanks Ohmo, really",` + pill, "thanks, really", true},
		{`"body":"[Ohmo](https://matrix.to/#/%40bot%3Ax) hi",` + pill, "hi", true},
		{`"body":"@bot:x !stop"`, "/stop", true},
		{`"body":"ohmo: hi"`, "hi", true},
		{`"body":"Ohmo",` + pill, "Ohmo", true},
		{`"body":"hi","m.mentions":{"user_ids":["@bot:x"]}`, "hi", true},
		{`"body":"Ohmo is slow"`, "Ohmo is slow", false},
		{`"body":"!Stop now"`, "/Stop now", true},
		{`"body":"!stop","m.mentions":{"user_ids":["@other:x"]}`, "/stop", false},
		{`"body":"!roll"`, "!roll", false},
		{`"body":"ohmo: !my-skill go"`, "/my-skill go", true},
		{`"body":"ohmo: !!!"`, "!!!", true},
		{`"body":"> <@ann:x> @bot:x !stop\n> more\n\nno","m.relates_to":{"m.in_reply_to":{"event_id":"$q"},"is_falling_back":true}`, "no", false},
		{`"body":"> a quotation\n\nno"`, "> a quotation\n\nno", false},
	} {
		e := event{Type: typeMessage, Sender: "@ann:x", Content: json.RawMessage(`{"msgtype":"m.text",` + test.content + `}`)}
		heard, to, err := c.normalise(t.Context(), group, "$e", e)
		if err != nil || heard.Text != test.text || (to == theBot) != test.forBot {
			t.Errorf("%s gives %q, for the bot: %t, %v", test.content, heard.Text, to == theBot, err)
		}
	}
}

func TestOnlyItsSenderCanEditAMessage(t *testing.T) {
	original := event{ID: "$a", Type: typeMessage, Sender: "@ann:x", Content: encode(content{Kind: "m.text", Body: "old"})}
	edit := event{ID: "$b", Type: typeMessage, Content: encode(content{New: &content{Body: "new"}, Relation: relation{Type: relReplace, Event: "$a"}})}
	for sender, want := range map[string]string{"@ann:x": "new", "@bob:x": "old"} {
		edit.Sender = sender
		if e, _ := withEdit(original, edit); e.content().Body != want {
			t.Errorf("after an edit by %s it reads %q", sender, e.content().Body)
		}
	}
}
