package feishu

import (
	"testing"
	"unicode/utf8"
)

func FuzzAnyPostOrCardGivesText(f *testing.F) {
	f.Add(`{"zh_cn":{"title":"a","content":[[{"tag":"a","text":"b","href":"c"},{"tag":"at","user_id":"@_user_1"},{"tag":"img","image_key":"d"}]]}}`)
	f.Add(`{"elements":[{"tag":"markdown","content":"**a**"},{"tag":"table","columns":[{"name":"b"}],"rows":[{"b":1}]}]}`)
	f.Fuzz(func(t *testing.T, content string) {
		if text := (envelope{content: content}).readPost().text + readCard(content).text; !utf8.ValidString(text) {
			t.Errorf("%+q", text)
		}
	})
}
