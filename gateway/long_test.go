package gateway

import (
	"archive/zip"
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// directChat is a channel with no platform, and so no limit on its rate.
type directChat struct {
	listening chan channels.Receiver
	sent      chan string
}

func (directChat) Name() string { return "direct" }

func (c directChat) Listen(ctx context.Context, r channels.Receiver) error {
	c.listening <- r
	<-ctx.Done()
	return ctx.Err()
}

func (directChat) Split(markdown string) []channels.Part { return []channels.Part{{Plain: markdown}} }

func (c directChat) Send(ctx context.Context, m channels.Outgoing) (string, error) {
	select {
	case c.sent <- m.Part.Plain:
		return m.Key, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// SendFile passes on a file's text, and that of the files within it.
func (c directChat) SendFile(_ context.Context, m channels.Outgoing, f channels.File) (string, error) {
	text := string(f.Data)
	if archive, err := zip.NewReader(bytes.NewReader(f.Data), int64(len(f.Data))); err == nil {
		for _, packed := range archive.File {
			content, _ := fs.ReadFile(archive, packed.Name)
			text += string(content)
		}
	}
	c.sent <- text
	return m.Key, nil
}

func TestALongConversationNeverSendsAnInvalidOrOversizedRequest(t *testing.T) {
	turns := 2_000
	if testing.Short() {
		turns = 150
	}
	f := newFixture(t, "")
	t.Setenv("OPENHARNESS_CONTEXT_WINDOW_TOKENS", "32000")
	must(t, os.MkdirAll(f.workspace.Dir, 0o700), f.workspace.Set(map[string]string{"memory.extract": "false", "budget.daily_usd": "1000"}))
	f.model.SetWindow(32_000)
	var summaries atomic.Int64
	f.model.Script(func(r modeltest.Request) modeltest.Reply {
		switch last := r.Last(); {
		case len(r.Tools) == 0:
			summaries.Add(1)
			return modeltest.Say("They have talked for a long time.")
		case last.Role == "user" && strings.Contains(last.Text, "0, please"):
			return modeltest.Use("read_file", `{"path": "notes.md"}`)
		}
		return modeltest.Say("Here you are. " + strings.Repeat("So it goes. ", 40))
	})
	chat := directChat{make(chan channels.Receiver, 1), make(chan string, 1)}
	f.start(t, timing{now: time.Now, drain: time.Second}, chat)
	receiver := <-chat.listening
	if err := os.WriteFile(filepath.Join(f.workspace.Dir, "work", "notes.md"), bytes.Repeat([]byte("a line of the notes that is long enough\n"), 150), 0o600); err != nil {
		t.Fatal(err)
	}
	for n := range turns {
		id := strconv.Itoa(n)
		err := receiver.Message(t.Context(), channels.Message{
			In: channels.Address{Channel: "direct", Chat: "1001"}, ID: id, Key: id, From: channels.Sender{ID: "1001"},
			Text: "Number " + id + ", please. " + strings.Repeat("And so on. ", 20),
		})
		if err != nil {
			t.Fatal(err)
		}
		if answer := <-chat.sent; !strings.HasPrefix(answer, "Here you are.") {
			t.Fatalf("turn %d ended with %q", n, answer)
		}
	}
	if refused := f.model.Refusals(); refused > 0 || summaries.Load() < int64(turns/200) {
		t.Errorf("%d requests were refused, and %d summaries made", refused, summaries.Load())
	}
}
