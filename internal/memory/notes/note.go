// Package notes is what the personal and the project memory share: a note, its
// file format, and the requests that extract and consolidate notes.
package notes

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// MaxBytes is the size of the largest note.
const MaxBytes = 64 << 10

// Note is one thing to remember. Its JSON form is stored.
type Note struct {
	Title string `json:"title,omitempty"`
	Text  string `json:"text"`
	// Importance is from 1 to 5. Pinned notes are always recalled.
	Importance int       `json:"importance,omitempty"`
	Pinned     bool      `json:"pinned,omitempty"`
	Created    time.Time `json:"created"`
	Updated    time.Time `json:"updated"`
	Expires    time.Time `json:"expires,omitzero"`
	Removed    bool      `json:"removed,omitempty"`
	// These are kept for the file format.
	ID       string `json:"file_id,omitempty"`
	Type     string `json:"type,omitempty"`
	Scope    string `json:"scope,omitempty"`
	Category string `json:"category,omitempty"`
	Source   string `json:"source,omitempty"`
}

// Live reports whether a note may be recalled.
func (n Note) Live(now time.Time) bool {
	return !n.Removed && (n.Expires.IsZero() || n.Expires.After(now))
}

// Full is the text, with the title if that adds to it.
func (n Note) Full() string {
	if strings.Contains(n.Text, strings.TrimSuffix(n.Title, "…")) {
		return n.Text
	}
	return n.Title + ": " + n.Text
}

// Same reports whether two notes say the same: their texts do, and their titles do
// not tell them apart, as "Bike lock" and "Gym locker" would for one code.
func (n Note) Same(other Note) bool {
	untitled := n.Title == "" || other.Title == "" || n.Full() == n.Text && other.Full() == other.Text
	return Normal(n.Text) == Normal(other.Text) && (untitled || Normal(n.Title) == Normal(other.Title))
}

// Repeated returns again, a note that says the same as n, with n's title, pin,
// importance and lifetime wherever those are more.
func (n Note) Repeated(again Note) Note {
	again.Title, again.Importance, again.Pinned = cmp.Or(again.Title, n.Title), max(again.Importance, n.Importance), again.Pinned || n.Pinned
	if n.Expires.IsZero() || !again.Expires.IsZero() && n.Expires.After(again.Expires) {
		again.Expires = n.Expires
	}
	return again
}

// secretForms are those of keys and tokens. A door code is not one.
var secretForms = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY|\b(sk|rk)[-_][\w-]{20,}|\b(gh[pousr]|gsk|hf|npm|github_pat)_\w{20,}|\bglpat-[\w-]{20,}|` +
		`\b(xox[a-z]|xapp)-[\w-]{10,}|\b(AKIA|ASIA)[A-Z0-9]{16}\b|\bAIza[\w-]{30,}|\beyJ[\w-]{10,}\.[\w-]{10,}\.|\b\d{8,10}:[\w-]{35}\b|` +
		`://[^/\s:]+:[^/\s@]{6,}@|(?i:(api[ _-]?key|secret|token|bearer|密钥)\W{0,3}(is\W+|是)?[a-z0-9_+/=-]*\d[a-z0-9_+/=-]{19,})`)
})

// Clean makes a note fit to store, or says why it is not.
func (n *Note) Clean() error {
	n.Text, n.Title = strings.TrimSpace(clip.Valid(n.Text)), clip.Line(clip.Valid(n.Title), 200)
	n.Importance = min(max(n.Importance, 1), 5)
	switch {
	case slices.ContainsFunc([]time.Time{n.Created, n.Updated, n.Expires}, func(t time.Time) bool { return t.Year() < 0 || t.Year() > 9000 }):
		return lang.Errorf("The note has an impossible date.")
	case n.Text == "":
		return lang.Errorf("A note needs some text.")
	case len(n.Text) > MaxBytes:
		return lang.Errorf("A note may have at most %d KB; keep a longer text in a file, and note where it is.", MaxBytes>>10)
	case secretForms().MatchString(n.Title + "\n" + n.Text):
		return lang.Errorf("That looks like a key or a token, which I do not keep in memory.")
	}
	return nil
}

// Normal is the same for texts that differ only in case, spacing and closing punctuation.
func Normal(text string) string {
	words := strings.Fields(strings.ToLower(text))
	for i, word := range words {
		words[i] = strings.TrimRight(word, ".,;:!?。，！？")
	}
	return strings.Join(words, " ")
}
