package telegram

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"go.uber.org/goleak"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/markdowntest"
	"github.com/ohmo-dev/ohmo/channels/internal/observertest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

const (
	alice = 7
	bob   = 8
	team  = -1001
)

func TestMain(m *testing.M) {
	markdowntest.Seed()
	goleak.VerifyTestMain(m)
}

// fixture is a channel, its Telegram, and a receiver that notes what it is given.
type fixture struct {
	*Channel
	observertest.Log
	t  *testing.T
	tg *telegramtest.Server

	mu       sync.Mutex
	messages []channels.Message
	clicks   []channels.Click
	health   []error
	logged   strings.Builder
	refusal  error
	notes    map[string]string
}

// bubble runs a test on a fake clock.
func bubble(t *testing.T, test func(*testing.T, *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, newFixture(t, telegramtest.NewInMemory(t))) })
}

func newFixture(t *testing.T, tg *telegramtest.Server) *fixture {
	f := &fixture{t: t, tg: tg, notes: map[string]string{}}
	tg.Open(alice, bob, team)
	var err error
	f.Channel, err = New(Config{Token: tg.Token, BaseURL: tg.URL, HTTPClient: tg.Client(), Logger: slog.New(slog.NewTextHandler(f, nil))})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// listen listens until stop is called or the test ends.
func (f *fixture) listen() (stop func()) {
	ctx, cancel := context.WithCancel(f.t.Context())
	ended := make(chan error)
	go func() { ended <- f.Listen(ctx, f) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			f.t.Errorf("Listen returned %v", err)
		}
	})
	f.t.Cleanup(stop)
	return stop
}

func (f *fixture) Message(_ context.Context, m channels.Message) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.refusal != nil && m.Text == "unstorable" {
		return f.refusal
	}
	f.messages = append(f.messages, m)
	return nil
}

func (f *fixture) Click(_ context.Context, c channels.Click) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.refusal != nil {
		return "", f.refusal
	}
	f.clicks = append(f.clicks, c)
	return "Got " + c.Data, nil
}

func (f *fixture) Health(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.health = append(f.health, err)
}

func (f *fixture) Remember(_ context.Context, key, value string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.notes[key] = value; value == "" {
		delete(f.notes, key)
	}
	return nil
}

func (f *fixture) Recall(context.Context, string) (map[string]string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return maps.Clone(f.notes), nil
}

func (f *fixture) Write(line []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.logged.Write(line)
}

func (f *fixture) refuse(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.refusal = err
}

// heard returns the messages received, once every update is confirmed.
func (f *fixture) heard() []channels.Message {
	f.t.Helper()
	f.tg.WaitConfirmed()
	f.mu.Lock()
	defer f.mu.Unlock()
	// Private chats keep their order only among their own messages.
	heard := slices.Clone(f.messages)
	if !slices.ContainsFunc(heard, func(m channels.Message) bool { return m.Group }) {
		slices.SortStableFunc(heard, func(a, b channels.Message) int { return strings.Compare(a.In.Chat, b.In.Chat) })
	}
	return heard
}

func (f *fixture) wantHeard(want ...string) {
	f.t.Helper()
	var got []string
	for _, m := range f.heard() {
		got = append(got, m.Text)
	}
	if !slices.Equal(got, want) {
		f.t.Errorf("heard %q, want %q", got, want)
	}
}

// wantHealth checks the latest report: for these words, or for nil if there are none.
func (f *fixture) wantHealth(words string) error {
	f.t.Helper()
	synctest.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.health) == 0 {
		f.t.Fatal("health was never reported")
	}
	last := f.health[len(f.health)-1]
	if (last == nil) != (words == "") || last != nil && !strings.Contains(last.Error(), words) {
		f.t.Errorf("health is %v, want %q", last, words)
	}
	return last
}

func in(chat int64) channels.Address {
	return channels.Address{Channel: "telegram", Chat: strconv.FormatInt(chat, 10)}
}

func (f *fixture) outgoing(chat int64, markdown string) channels.Outgoing {
	return channels.Outgoing{To: in(chat), Part: f.Split(markdown)[0]}
}

func (f *fixture) mustSend(m channels.Outgoing) string {
	f.t.Helper()
	id, err := f.Send(f.t.Context(), m)
	if err != nil {
		f.t.Fatalf("Send: %v\n%v", err, f.tg)
	}
	return id
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// advice returns what an error tells the sender to do.
func advice(t *testing.T, err error) channels.SendError {
	t.Helper()
	if err == nil {
		t.Fatal("the call succeeded")
	}
	if failure, ok := errors.AsType[*channels.SendError](err); ok {
		return *failure
	}
	return channels.SendError{Err: err}
}
