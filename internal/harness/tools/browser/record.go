package browser

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
)

// The folders of a profile.
const (
	recordsDir = "pages"
	uploadsDir = "uploads"
)

// maxTrail bounds the steps that are taken again to bring a page back.
const maxTrail = 40

// record is what brings a conversation's page back in a new browser. It is stored.
type record struct {
	// URL and Title are those of the page as it was last seen.
	URL   string `json:"url,omitempty"`
	Title string `json:"title,omitempty"`
	// Start is the address from which Trail leads there. It is empty if loading that again could repeat an effect.
	Start string `json:"start,omitempty"`
	// Storage is the session storage that goes with Start, as JSON.
	Storage string `json:"storage,omitempty"`
	Trail   []step `json:"trail,omitempty"`
	// Refs has the controls that the model knows of, and LastRef the number of the newest. None is used twice.
	Refs    map[string]identity `json:"refs,omitempty"`
	LastRef int                 `json:"last_ref,omitempty"`
	// Secrets names those that were typed, and Acted the origins that were acted on since the last open.
	Secrets []string `json:"secrets,omitempty"`
	Acted   []string `json:"acted,omitempty"`
}

// step is one action on a control.
type step struct {
	Action  string   `json:"action"`
	Control identity `json:"control"`
	// Text is what is typed, chosen or pressed, or the copy of a file to upload.
	Text   string `json:"text,omitempty"`
	Secret string `json:"secret,omitempty"`
	// Optional marks one that came before a write, after which its control may be gone for good.
	Optional bool `json:"optional,omitempty"`
}

// fills reports whether a step only sets a field, so that taking it twice is the same as once.
func (s step) fills() bool { return s.Action == "type" || s.Action == "select" || s.Action == "upload" }

func (f *profile) recordFile(window string) string {
	return filepath.Join(f.dir, recordsDir, url.QueryEscape(window)+".json")
}

// loadRecord returns an empty record if there is no sound one.
func loadRecord(file string) (r record) {
	text, _ := os.ReadFile(file)
	if json.Unmarshal(text, &r) != nil {
		return record{}
	}
	return r
}

func (w *window) save() error {
	text, err := json.Marshal(w.record)
	if err != nil || bytes.Equal(text, w.saved) {
		return err
	}
	if err = os.MkdirAll(filepath.Dir(w.file), 0o700); err == nil {
		err = atomicfile.Write(w.file, text, 0o600)
	}
	if err != nil {
		return fmt.Errorf("the page's record could not be saved: %w", err)
	}
	w.saved = text
	return nil
}

// restart makes an address the one from which the page is brought back.
func (r *record) restart(address string) { r.Start, r.Trail = address, nil }

// noteWrites takes the last step off the trail if the page has written since, so that it is
// never taken again. It reports whether the page has.
func (w *window) noteWrites() bool {
	if w.tab == nil {
		return false
	}
	var seen writes
	w.browser.locked(func() {
		seen = w.tab.writes
		w.tab.writes.sent, w.tab.writes.socket = false, false
	})
	if !seen.sent {
		return false
	}
	if last := len(w.Trail) - 1; w.lastIsOpen && last >= 0 && (seen.socket || !w.Trail[last].fills()) {
		w.Trail, w.lastIsOpen = slices.Delete(w.Trail, last, last+1), false
		for i := range w.Trail {
			w.Trail[i].Optional = true
		}
	}
	return true
}
