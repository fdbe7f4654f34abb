package cache

import "testing"

func TestAMapStaysBounded(t *testing.T) {
	var m Map[int, int]
	for i := range 2 * maxEntries {
		m.Put(i, i, Forever)
	}
	if last, fresh := m.Get(2*maxEntries - 1); len(m.entries) != maxEntries || last != 2*maxEntries-1 || !fresh {
		t.Errorf("it holds %d entries, and %d as the last", len(m.entries), last)
	}
}

func TestAnExpiredValueIsStillThereUntilItIsTaken(t *testing.T) {
	var m Map[string, int]
	m.Put("a", 1, 0)
	if value, fresh := m.Take("a"); value != 1 || fresh {
		t.Errorf("got %d, fresh %v", value, fresh)
	}
	if value, _ := m.Get("a"); value != 0 {
		t.Errorf("%d is left", value)
	}
}
