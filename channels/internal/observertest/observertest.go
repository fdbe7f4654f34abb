// Package observertest helps to test what an adapter tells a [channels.Observer].
package observertest

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

// Log is an Observer that notes each call in a line.
type Log struct {
	mu    sync.Mutex
	lines []string
}

func (l *Log) note(format string, args ...any) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines, fmt.Sprintf(format, args...))
	return nil
}

// Overheard implements [channels.Observer], as do the other methods without a comment.
func (l *Log) Overheard(_ context.Context, m channels.Message) error {
	return l.note("overheard %s: %s", m.From.Name, m.Text)
}

func (l *Log) Edited(_ context.Context, m channels.Message) error {
	if m.Edited.Before(m.Sent) {
		return l.note("an edit without its time")
	}
	return l.note("edited %s group=%t unaddressed=%t: %s", m.ID, m.Group, m.Unaddressed, m.Text)
}

func (l *Log) Deleted(_ context.Context, in channels.Address, id string) error {
	return l.note("deleted %s in %s", id, in.Chat)
}

func (l *Log) Reacted(_ context.Context, r channels.Reaction) error {
	return l.note("%s by %s on %s in %s bot=%t removed=%t", r.Emoji, r.From.ID, r.Message, r.In.Chat, r.OnBot, r.Removed)
}

func (l *Log) Moved(_ context.Context, from, to channels.Address) error {
	return l.note("moved %s to %s", from.Chat, to.Chat)
}

// WantObserved checks the calls since it was last called, once a synctest bubble has settled.
func (l *Log) WantObserved(t *testing.T, want ...string) {
	t.Helper()
	synctest.Wait()
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.Equal(l.lines, want) {
		t.Errorf("observed %q, want %q", l.lines, want)
	}
	l.lines = nil
}

// WantKind checks that m holds all the content of a kind of message.
func WantKind(t *testing.T, d channels.Downloader, m channels.Message, kind chattest.Kind) {
	t.Helper()
	told, attached, file := m.Text, m.Attachments, ""
	if m.Quote != nil {
		told, attached = told+"\n"+m.Quote.Author.Name+": "+m.Quote.Text, slices.Concat(attached, m.Quote.Attachments)
	}
	for _, a := range attached {
		if told += "\n" + a.Kind + " " + a.Name + " " + a.Text; a.Ref != "" {
			file = Fetch(t, d, a)
		}
	}
	for _, words := range kind.Shows {
		if !strings.Contains(told, words) {
			t.Errorf("%s: %q is missing from %q", kind.Name, words, told)
		}
	}
	if file != string(kind.File) {
		t.Errorf("%s: its file holds %q", kind.Name, file)
	}
}

// Fetch returns an attachment's content.
func Fetch(t *testing.T, d channels.Downloader, a channels.Attachment) string {
	t.Helper()
	body, err := d.Download(t.Context(), a.Ref)
	if err != nil {
		t.Fatal(err)
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
