package slacktest

import (
	"encoding/json"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

const pastedTable = `{"type":"table","rows":[
	[{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[{"type":"text","text":"Item","style":{"bold":true}}]}]},
		{"type":"raw_text","text":"Grams"},{"type":"raw_text","text":"Note"}],
	[{"type":"raw_text","text":"pot & <lid>"},{"type":"raw_number","value":340},null]]}`

// kinds holds messages by their fields. FILE stands for a file.
var kinds = []struct {
	name, fields string
	shows        []string
}{
	{
		"pasted table", `"text":"sum these","attachments":[{"id":1,"fallback":"[no preview available]","blocks":[` + pastedTable + `]}]`,
		[]string{"sum these", "| Item | Grams | Note |", "| pot & <lid> | 340 |  |"},
	},
	{"table alone", `"blocks":[` + pastedTable + `]`, []string{"| pot & <lid> | 340 |"}},
	{
		"rich text alone", `"blocks":[{"type":"rich_text","elements":[
			{"type":"rich_text_section","elements":[{"type":"text","text":"ask "},{"type":"user","user_id":"U00000008"},{"type":"text","text":" about "},
				{"type":"link","url":"https://example.test/map","text":"the map"}]},
			{"type":"rich_text_list","style":"ordered","elements":[{"type":"rich_text_section","elements":[{"type":"text","text":"tent"}]}]}]}]`,
		[]string{"ask @User 8 about the map (https://example.test/map)", "1. tent"},
	},
	{
		"layout blocks", `"blocks":[{"type":"header","text":{"type":"plain_text","text":"Leave request"}},
			{"type":"section","fields":[{"type":"mrkdwn","text":"*From* May 3"}]},{"type":"image","image_url":"https://example.test/a.png","alt_text":"a chart"}]`,
		[]string{"Leave request", "*From* May 3", "a chart (https://example.test/a.png)"},
	},
	{
		"forward", `"text":"is this right?","attachments":[{"is_share":true,"is_msg_unfurl":true,"from_url":"https://example.test/archives/C1/p1",
			"author_name":"Marlowe","text":"the minutes","files":[FILE],"message_blocks":[{"message":{"blocks":[` + pastedTable + `]}}]}]`,
		[]string{"is this right?", "Marlowe", "the minutes", "minutes.txt", "Grams"},
	},
	{"unknown block", `"blocks":[{"type":"hologram","depth":3}]`, []string{"hologram"}},
	{"unknown subtype", `"subtype":"telepathy"`, []string{"telepathy"}},
}

func (s *Server) Kinds() (all []chattest.Kind) {
	for _, k := range kinds {
		kind := chattest.Kind{Name: k.name, Shows: k.shows}
		if strings.Contains(k.fields, "FILE") {
			kind.File = []byte("the file of the " + k.name)
		}
		kind.Say = func(user int, in chattest.Place) {
			defer s.Change()()
			file := loopback.JSON(s.newFile(chattest.File{Name: "minutes.txt", Data: kind.File}))
			m := &message{User: s.UserID(user), Thread: in.Thread}
			if err := json.Unmarshal([]byte("{"+strings.ReplaceAll(k.fields, "FILE", string(file))+"}"), m); err != nil {
				s.T.Fatal(err)
			}
			s.add(s.chats[in.Chat], m)
			s.announce(s.chats[in.Chat], m)
		}
		all = append(all, kind)
	}
	return all
}
