package uievents

import (
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness"
)

func TestTheResultOfTheUsersOwnCallIsShownOnce(t *testing.T) {
	v, call := New(), harness.DirectCall("undo", "{}")
	v.Entry(call)
	v.Entry(harness.Entry{Kind: harness.ResultEntry, CallID: call.Calls[0].ID, Outcome: harness.Succeeded, Text: "Undone."})
	v.Entry(harness.Entry{Kind: harness.NoticeEntry, Ending: harness.RanDirectly, Text: "Undone."})
	shown := ""
	for _, e := range v.queue {
		shown += e.Item.Text
	}
	if strings.Count(shown, "Undone.") != 1 {
		t.Errorf("the screen has %q", shown)
	}
}
