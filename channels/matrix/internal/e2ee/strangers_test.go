package e2ee

import (
	"context"
	"fmt"
	"maps"
	"testing"

	"github.com/ohmo-dev/ohmo/channels"
)

type notesAndUsers struct {
	channels.Services
	notes    map[string]string
	admitted map[string]bool
}

func (s notesAndUsers) Note(_ context.Context, key string) (string, error) { return s.notes[key], nil }

func (s notesAndUsers) Admits(_ context.Context, user string) (bool, error) {
	return s.admitted[user], nil
}

func TestStrangersKeysPushOutOnlyEachOther(t *testing.T) {
	s := notesAndUsers{notes: map[string]string{}, admitted: map[string]bool{"@owner": true}}
	add := func(name, user string) {
		changes := map[string]string{name: "key"}
		if err := limitStrangers(t.Context(), s, []addedNote{{name, user}}, changes); err != nil {
			t.Fatal(err)
		}
		maps.Copy(s.notes, changes)
	}
	add("owner's", "@owner")
	add("newcomer's", "@newcomer")
	s.admitted["@newcomer"] = true
	for i := range 3 * maxStrangersNotes {
		add(fmt.Sprint(i), fmt.Sprint("@stranger", i))
	}
	maps.DeleteFunc(s.notes, func(_, value string) bool { return value == "" })
	if len(s.notes) != 2*maxStrangersNotes+3 {
		t.Errorf("%d notes are kept", len(s.notes))
	}
	for _, name := range []string{"owner's", "newcomer's", fmt.Sprint(2 * maxStrangersNotes)} {
		if s.notes[name] == "" {
			t.Errorf("the key %s is gone", name)
		}
	}
}
