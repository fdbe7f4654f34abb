package catchup

import (
	"context"
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
)

type notes struct {
	channels.Receiver
	values map[string]string
}

func (n notes) Recall(context.Context, string) (map[string]string, error) {
	return maps.Clone(n.values), nil
}

func (n notes) Remember(_ context.Context, key, value string) error {
	if n.values[key] = value; value == "" {
		delete(n.values, key)
	}
	return nil
}

type cursor struct {
	At   time.Time
	Life time.Duration
}

func (c cursor) LastUsed() time.Time     { return c.At }
func (c cursor) Lifetime() time.Duration { return c.Life }

func TestBrokenOldAndSurplusCursorsAreRemoved(t *testing.T) {
	r := notes{values: map[string]string{"c/broken": "{"}}
	save := func(key string, age, life time.Duration) {
		if err := Save(t.Context(), r, "c/"+key, cursor{time.Now().Add(-age), life}); err != nil {
			t.Fatal(err)
		}
	}
	for n := range MaxCursors + 1 {
		save(fmt.Sprint(n), time.Duration(n)*time.Minute, MaxGap)
	}
	save("expired", 2*time.Hour, time.Hour)
	save("long-lived", 2*MaxGap, 3*MaxGap)
	cursors, err := LoadCursors[cursor](t.Context(), r, "c/")
	keys := NewestFirst(cursors)
	if err != nil || len(keys) != MaxCursors+1 || len(r.values) != len(keys) {
		t.Fatalf("%d cursors and %d notes remain: %v", len(keys), len(r.values), err)
	}
	if got, want := fmt.Sprint(keys[0], keys[MaxCursors-1:]), fmt.Sprintf("0[%d long-lived]", MaxCursors-1); got != want {
		t.Errorf("the first and the last are %s, want %s", got, want)
	}
}
