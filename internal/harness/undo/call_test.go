package undo

import (
	"testing"

	"github.com/ohmo-dev/ohmo/harness/model"
)

func TestACallIsListedByItsValues(t *testing.T) {
	for args, want := range map[string]string{
		`{"command": "git commit -m \"Fix\"", "cwd": "~/app"}`: `tool git commit -m "Fix" · ~/app`,
		`{"subject": "\u4f1a\u8bae", "cc": null}`:              "tool 会议",
		`{"command": "id", "outside_sandbox": true}`:           "tool id · outside_sandbox: true",
		`{}`:          "tool",
		`{"cut": "of`: `tool {"cut": "of`,
		`[1]`:         "tool [1]",
	} {
		if got := CallLine(model.Call{Name: "tool", Args: args}); got != want {
			t.Errorf("%s is listed as %q, want %q", args, got, want)
		}
	}
}
