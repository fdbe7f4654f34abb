package search

import (
	"os"
	"strings"
	"testing"
)

func TestSmallTalkHasNoSubjectAndShortQuestionsHaveOne(t *testing.T) {
	file, err := os.ReadFile("testdata/smalltalk.txt")
	phrases := strings.Split(strings.TrimSpace(string(file)), "\n")[1:]
	if err != nil || len(phrases) != 100 {
		t.Fatalf("read %d phrases: %v", len(phrases), err)
	}
	var mistaken []string
	for _, phrase := range phrases {
		if SubjectOf(phrase) > OneTerm {
			mistaken = append(mistaken, phrase)
		}
	}
	if len(mistaken) > 5 {
		t.Errorf("these would be looked up: %q", mistaken)
	}
	for _, message := range []string{"passport number", "who is Ana", "dentist?", "ok, book the ferry", "护照号码", "牙医是谁", "好的，订船票去上海", "wifi 密码"} {
		if SubjectOf(message) <= OneTerm {
			t.Errorf("%q would not be looked up", message)
		}
	}
}
