package e2ee

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
)

const (
	// maxStrangersNotes is how many keys are kept for all who are not admitted, since anyone can send keys.
	maxStrangersNotes = 2000
	// strangersNote has the number of the last slot that was filled. Before a number it is that slot, which holds a note's name and its user.
	strangersNote = channels.Kept + "strangers-keys:"
)

// addedNote is a note that a user's message has made.
type addedNote struct{ name, user string }

// limitStrangers gives a slot to each note of someone who is not admitted, and removes the note that had the slot
// before, unless its user has been admitted since. It adds all that to changes. Only the listener adds such notes.
func limitStrangers(ctx context.Context, services channels.Services, added []addedNote, changes map[string]string) (err error) {
	read := func(name string) string {
		value, changed := changes[name]
		if !changed && err == nil {
			value, err = services.Note(ctx, name)
		}
		return value
	}
	isStranger := func(user string) bool {
		admitted, failure := services.Admits(ctx, user)
		err = cmp.Or(err, failure)
		return !admitted
	}
	for _, note := range added {
		if !isStranger(note.user) {
			continue
		}
		last, _ := strconv.Atoi(read(strangersNote)) // There is none at first.
		slot := strconv.Itoa((last + 1) % maxStrangersNotes)
		if old, user, filled := strings.Cut(read(strangersNote+slot), " "); filled && old != note.name && isStranger(user) {
			changes[old] = ""
		}
		changes[strangersNote], changes[strangersNote+slot] = slot, note.name+" "+note.user
	}
	return err
}
