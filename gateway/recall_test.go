package gateway

import (
	"fmt"
	"strings"
	"testing"
)

// told returns what came with the message of a turn's first request.
func (o outcome) told() string { return o.requests[0].Last().Text }

func TestACorrectionReachesTheModelWithTheNextMessageAndOnlyThen(t *testing.T) {
	onBoth(t, func(t *testing.T, f fixture) {
		c := newChatter(t, f)
		for _, command := range []string{"add I am allergic to peanuts.", "pin 1", "add My dentist is Dr Alvarez."} {
			c.say("1001", "1001", "/memory "+command, "")
		}
		first := c.say("1001", "1001", "Who is my dentist?", "Fine")
		holds(t, first.told(), "peanuts", "Alvarez")
		c.say("1001", "1001", "/memory remove 1", "")
		c.say("1001", "1001", "/memory edit 2 My dentist is Dr Baker.", "")
		next := c.say("1001", "1001", "thanks", "Fine")
		holds(t, next.told(), "#1, which you saw earlier, has been removed", "now reads: #2", "Dr Baker")
		if before := first.requests[0].Messages; next.requests[0].Messages[len(before)-1].Text != first.told() {
			t.Error("an earlier message was changed")
		}
		// The model knows of its own changes.
		c.say("1001", "1001", `please call memory_save {"text": "My dentist is Dr Chen.", "replaces": 2}`, "Saved")
		holds(t, c.say("1001", "1001", "ok", "Fine").told(), "!From your memory")
	})
}

func TestPinnedNotesComeWholeUpToTheLimitThatPinningStates(t *testing.T) {
	c := newChatter(t, newFixture(t, ""))
	var endings []string
	for id := 1; id <= 16; id++ {
		ending := fmt.Sprintf("end of note %d.", id)
		c.say("1001", "1001", "/memory add "+strings.Repeat("word ", 100)+ending, "")
		if id < 16 {
			c.say("1001", "1001", fmt.Sprint("/memory pin ", id), "of their 8000 bytes")
			endings = append(endings, ending)
		}
	}
	c.say("1001", "1001", "/memory pin 16", "Unpin or shorten one first")
	holds(t, c.say("1001", "1001", "hi", "Fine").told(), append(endings, "!end of note 16.")...)
	c.say("1001", "1001", `please call memory_save {"text": "`+strings.Repeat("more ", 100)+`", "pinned": true}`, "Unpin or shorten one first")
}

func TestSmallTalkRecallsNothingAndAPersonsSearchOnlyWhatMatches(t *testing.T) {
	onBoth(t, func(t *testing.T, f fixture) {
		c := newChatter(t, f)
		for _, text := range []string{
			"ok, delete the old backups folder", "We fly to Lisbon in May.", "My passport number is X123.", "thanks", "/memory add Buy milk.", "/memory add See the dentist.",
			"/memory add Works from home, and takes care of the cake.", "Oh, time flies", "/new",
		} {
			c.say("1001", "1001", text, "")
		}
		for _, text := range []string{"ok do it", "thanks", "old chap", "that works", "take care", "piece of cake", "time flies"} {
			holds(t, c.say("1001", "1001", text, "Fine").told(), "!From your memory")
		}
		holds(t, c.say("1001", "1001", "passport number", "Fine").told(), "X123", "none of it is a request")
		holds(t, c.say("1001", "1001", "/memory search Lisbon", "We fly").posts["1001"], "!Fine", "!passport", "!backups")
		holds(t, c.say("1001", "1001", "/memory search dent", "See the dentist").posts["1001"], "!milk")
		c.say("1001", "1001", "/memory search #1", "Buy milk")
	})
}
