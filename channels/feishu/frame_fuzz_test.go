package feishu

import (
	"bytes"
	"fmt"
	"testing"
)

func FuzzAFrameIsEchoedAsItCame(f *testing.F) {
	f.Add(frame{seq: 1, method: methodData, headers: []header{{"sum", "2"}, {"seq", "1"}, {"message_id", "a"}}, payload: []byte("{}")}.marshal())
	f.Fuzz(func(t *testing.T, raw []byte) {
		first, err := parseFrame(raw)
		if err != nil {
			return
		}
		again, err := parseFrame(first.marshal())
		if err != nil || fmt.Sprint(again) != fmt.Sprint(first) {
			t.Fatalf("%+v came back as %+v, %v", first, again, err)
		}
		if payload, whole := (frameJoiner{}).add(first); whole && !bytes.Equal(payload, first.payload) {
			t.Fatalf("one frame gave %q, and held %q", payload, first.payload)
		}
	})
}
