package chattest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

// Base is the part of a [Platform] that works alike everywhere. A stand-in embeds it.
type Base struct {
	loopback.Service
	// Shown is [Platform.Messages] for a caller that holds the lock.
	Shown func(chat string) []Message
	// Offline is set during [Platform.Disconnect].
	Offline bool
	// Pause is what the next post is to be throttled with, or 0.
	Pause time.Duration
	// ModerationCode refuses the posts that [Base.Moderates].
	ModerationCode int

	moderated        string
	lose, violations []string
}

// Messages implements [Platform], as do the other methods without a comment.
func (b *Base) Messages(chat Place) []Message {
	b.Mu.Lock()
	defer b.Mu.Unlock()
	return b.Shown(chat.Chat)
}

func (b *Base) Wait(chat Place, what string, ok func([]Message) bool) (shown []Message) {
	b.T.Helper()
	b.Await(what+" in chat "+chat.Chat, func() bool {
		shown = b.Shown(chat.Chat)
		b.Mu.Unlock() // ok may ask the stand-in more
		defer b.Mu.Lock()
		return ok(shown)
	})
	return shown
}

func (b *Base) Throttle(pause time.Duration) {
	defer b.Change()()
	b.Pause = pause
}

func (b *Base) Violations() []string {
	b.Mu.Lock()
	defer b.Mu.Unlock()
	return slices.Clone(b.violations)
}

// Violated adds to the violations. The lock is held.
func (b *Base) Violated(format string, args ...any) {
	b.violations = append(b.violations, fmt.Sprintf(format, args...))
}

func (b *Base) LoseAnswer(text string) {
	defer b.Change()()
	b.lose = append(b.lose, text)
}

// Loses reports whether the answer to a post that shows text is to be lost. The lock is held.
func (b *Base) Loses(text string) bool {
	i := slices.IndexFunc(b.lose, func(part string) bool { return strings.Contains(text, part) })
	if i >= 0 {
		b.lose = slices.Delete(b.lose, i, i+1)
	}
	return i >= 0
}

// Moderate refuses every later post that holds a word, on a platform that has filters, with one of their codes.
func (b *Base) Moderate(word string, code int) {
	defer b.Change()()
	b.moderated, b.ModerationCode = word, code
}

// Moderates reports whether a post is to be refused for its text. The lock is held.
func (b *Base) Moderates(text string) bool {
	return b.moderated != "" && strings.Contains(text, b.moderated)
}

// ButtonData returns what the button whose label starts with label sends, or fails the test.
func (b *Base) ButtonData(m Message, label string) string {
	b.T.Helper()
	i := slices.IndexFunc(m.Buttons, func(button string) bool { return strings.HasPrefix(button, label) })
	if i < 0 {
		b.T.Fatalf("no button starts with %q in %+v", label, m)
	}
	return m.Data[i]
}
