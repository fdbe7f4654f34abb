package slack

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/markdowntest"
	"github.com/ohmo-dev/ohmo/channels/internal/observertest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/slacktest"
)

const (
	alice = 7
	bob   = 8
)

func TestMain(m *testing.M) {
	markdowntest.Seed()
	goleak.VerifyTestMain(m)
}

// fixture is a channel, its Slack, and a receiver that notes what it is given.
type fixture struct {
	*Channel
	observertest.Log
	t      *testing.T
	slack  *slacktest.Server
	config Config
	dm     chattest.Place // alice's

	mu       sync.Mutex
	messages []channels.Message
	reported int
	offers   []string // the texts given to Message, repeats too
	clicks   []channels.Click
	health   []error
	notes    map[string]string
	logged   strings.Builder
	refusal  error
}

// bubble runs a test on a fake clock.
func bubble(t *testing.T, test func(*testing.T, *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, newFixture(t, slacktest.NewInMemory(t))) })
}

func newFixture(t *testing.T, server *slacktest.Server) *fixture {
	f := &fixture{t: t, slack: server, dm: server.Private(alice), notes: map[string]string{}}
	f.config = Config{
		BotToken: slacktest.BotToken, AppToken: slacktest.AppToken, BaseURL: server.URL, HTTPClient: server.Client(), ReplyInThread: true,
		Logger: slog.New(slog.NewTextHandler(f, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}
	f.configure(func(*Config) {})
	t.Cleanup(func() {
		if said := f.logged.String() + errorText(f.health); strings.Contains(said, "-secret") || strings.Contains(said, "ticket") {
			t.Errorf("a secret was given away:\n%s", said)
		}
	})
	return f
}

func errorText(errs []error) string {
	if err := errors.Join(errs...); err != nil {
		return err.Error()
	}
	return ""
}

// configure replaces the channel, as a restart does.
func (f *fixture) configure(change func(*Config)) {
	change(&f.config)
	var err error
	f.Channel, err = New(f.config)
	must(f.t, err)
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

// start listens, and waits until the channel is connected and has caught up.
func (f *fixture) start() (stop func()) {
	stop = f.listen()
	pass(time.Second)
	return stop
}

// pass moves the bubble's clock, and lets everything settle.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (f *fixture) say(in chattest.Place, text string) string {
	return f.slack.Say(chattest.Post{User: alice, In: in, Text: text})
}

func (f *fixture) mention(in chattest.Place, text string) string {
	return f.slack.Say(chattest.Post{User: alice, In: in, Text: text, Mention: true})
}

// Message drops repeats, as the gateway does.
func (f *fixture) Message(_ context.Context, m channels.Message) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.offers = append(f.offers, m.Text)
	if f.refusal != nil && m.Text == "unstorable" {
		return f.refusal
	}
	if !slices.ContainsFunc(f.messages, func(old channels.Message) bool { return old.Key == m.Key }) {
		f.messages = append(f.messages, m)
	}
	return nil
}

func (f *fixture) Click(_ context.Context, c channels.Click) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.clicks = append(f.clicks, c)
	return "Got <" + c.Data + ">", nil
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

func (f *fixture) Recall(_ context.Context, prefix string) (map[string]string, error) {
	return f.noted(prefix), nil
}

func (f *fixture) noted(prefix string) map[string]string {
	f.mu.Lock()
	defer f.mu.Unlock()
	notes := maps.Clone(f.notes)
	maps.DeleteFunc(notes, func(key, _ string) bool { return !strings.HasPrefix(key, prefix) })
	return notes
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

// heard returns the messages received since it was last called.
func (f *fixture) heard() []channels.Message {
	synctest.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	defer func() { f.reported = len(f.messages) }()
	return slices.Clone(f.messages[f.reported:])
}

func (f *fixture) wantHeard(want ...string) []channels.Message {
	f.t.Helper()
	heard := f.heard()
	var got []string
	for _, m := range heard {
		got = append(got, m.Text)
	}
	if !slices.Equal(got, want) {
		f.t.Fatalf("heard %q, want %q\n%v", got, want, f.slack)
	}
	return heard
}

// wantHealth checks the latest report: for these words, or for nil if there are none.
func (f *fixture) wantHealth(words string) {
	f.t.Helper()
	synctest.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.health) == 0 {
		f.t.Fatal("health was never reported")
	}
	if last := f.health[len(f.health)-1]; (last == nil) != (words == "") || last != nil && !strings.Contains(last.Error(), words) {
		f.t.Errorf("health is %v, want %q", last, words)
	}
}

func at(p chattest.Place) channels.Address {
	return channels.Address{Channel: "slack", Chat: p.Chat, Thread: p.Thread}
}

func (f *fixture) outgoing(to chattest.Place, markdown string) channels.Outgoing {
	return channels.Outgoing{To: at(to), Part: f.Split(markdown)[0]}
}

func (f *fixture) mustSend(m channels.Outgoing) string {
	f.t.Helper()
	id, err := f.Send(f.t.Context(), m)
	if err != nil {
		f.t.Fatalf("Send: %v\n%v", err, f.slack)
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
