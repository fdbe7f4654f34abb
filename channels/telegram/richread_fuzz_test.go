package telegram

import (
	"encoding/json"
	"testing"
)

func FuzzARichMessagesNamesLieWithinItsText(f *testing.F) {
	f.Add(`{"blocks":[{"type":"heading","size":2,"text":["a",{"type":"mention","text":"@b"}]},{"items":[{"label":"1.","blocks":["c"]}]},{"cells":[[{"text":"d","colspan":2}],[]]}]}`)
	f.Add(`{"type":"photo","photo":[{"file_id":"a"}],"location":{},"caption":{"type":"text_mention","text":"😀","user":{"id":1}}}`)
	f.Fuzz(func(t *testing.T, source string) {
		var n richNode
		if json.Unmarshal([]byte(source), &n) != nil {
			return
		}
		b, _ := n.read()
		for _, e := range b.entities {
			if e.Offset+e.Length > len(b.units) {
				t.Errorf("%+v is past the text's %d units", e, len(b.units))
			}
		}
	})
}
