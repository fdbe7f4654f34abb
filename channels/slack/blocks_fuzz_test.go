package slack

import (
	"encoding/json"
	"testing"
)

func FuzzABlockReadsTheSameOnceItIsStored(f *testing.F) {
	f.Add(`{"type":"rich_text","elements":[{"type":"rich_text_list","style":"ordered","offset":2,"elements":[{"type":"text","text":"a"},{"type":"link","url":"b"}]}]}`)
	f.Add(`{"type":"table","rows":[[{"type":"raw_text","value":1},null],[]]}`)
	f.Fuzz(func(t *testing.T, source string) {
		var b, again *block
		if json.Unmarshal([]byte(source), &b) != nil {
			return
		}
		stored, err := json.Marshal(b)
		if err == nil {
			err = json.Unmarshal(stored, &again)
		}
		if want, got := new(blockReader).block(b), new(blockReader).block(again); err != nil || got != want {
			t.Errorf("%s reads as %q, want %q: %v", stored, got, want, err)
		}
	})
}
