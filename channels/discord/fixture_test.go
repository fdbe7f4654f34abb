package discord

import (
	"context"
	"errors"
	"fmt"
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
	"github.com/ohmo-dev/ohmo/internal/testing/standin/discordtest"
)

const (
	alice = 7
	bob   = 8
)

var errDisk = errors.New("the disk is full")

func TestMain(m *testing.M) {
	markdowntest.Seed()
	goleak.VerifyTestMain(m)
}

// fixture is a channel, its Discord, and a receiver that notes what it is given.
type fixture struct {
	*Channel
	observertest.Log
	t       *testing.T
	discord *discordtest.Server
	config  Config
	dm      chattest.Place // alice's

	mu       sync.Mutex
	messages []channels.Message
	reported int
	clicks   []channels.Click
	health   []error
	notes    map[string]string
	logged   strings.Builder
	trouble  trouble
}

// trouble is what is wrong with the receiver.
type trouble struct {
	// unstorable is the text of a message that is refused.
	unstorable string
	noNotes    bool
	slow       time.Duration
}

// bubble runs a test on a fake clock.
func bubble(t *testing.T, test func(*testing.T, *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, newFixture(t, discordtest.NewInMemory(t))) })
}

func newFixture(t *testing.T, server *discordtest.Server) *fixture {
	f := &fixture{t: t, discord: server, dm: server.Private(alice), notes: map[string]string{}}
	f.config = Config{
		Token: discordtest.Token, BaseURL: server.URL, HTTPClient: server.Client(),
		Logger: slog.New(slog.NewTextHandler(f, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}
	f.configure(func(*Config) {})
	t.Cleanup(func() {
		if said := f.logged.String() + f.complaints(); strings.Contains(said, f.config.Token) {
			t.Errorf("the token was given away:\n%s", said)
		}
	})
	return f
}

// configure replaces the channel, as a restart does.
func (f *fixture) configure(change func(*Config)) {
	change(&f.config)
	var err error
	f.Channel, err = New(f.config)
	must(f.t, err)
}

// listen listens until it is killed or the test ends. A kill leaves no time to
// write notes.
func (f *fixture) listen() (kill func()) {
	ctx, cancel := context.WithCancel(f.t.Context())
	channel, ended := f.Channel, make(chan error)
	go func() { ended <- channel.Listen(ctx, f) }()
	kill = sync.OnceFunc(func() {
		f.suffer(trouble{noNotes: true, unstorable: f.troubles().unstorable})
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			f.t.Errorf("Listen returned %v", err)
		}
		f.suffer(trouble{})
		f.configure(func(*Config) {})
	})
	f.t.Cleanup(kill)
	return kill
}

// start listens, and waits until the channel is connected and has caught up.
func (f *fixture) start() (kill func()) {
	kill = f.listen()
	pass(10 * time.Second)
	return kill
}

// pass moves the bubble's clock, and lets everything settle.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (f *fixture) say(in chattest.Place, text string) string {
	return f.discord.Say(chattest.Post{User: alice, In: in, Text: text})
}

func (f *fixture) mention(in chattest.Place, text string) string {
	return f.discord.Say(chattest.Post{User: alice, In: in, Text: text, Mention: true})
}

func (f *fixture) suffer(t trouble) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.trouble = t
}

func (f *fixture) troubles() trouble {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.trouble
}

// Message drops repeats, as the gateway does.
func (f *fixture) Message(_ context.Context, m channels.Message) error {
	time.Sleep(f.troubles().slow)
	f.mu.Lock()
	defer f.mu.Unlock()
	if m.Text != "" && m.Text == f.trouble.unstorable {
		return errDisk
	}
	if !slices.ContainsFunc(f.messages, func(old channels.Message) bool { return old.Key == m.Key }) {
		f.messages = append(f.messages, m)
	}
	return nil
}

func (f *fixture) Click(_ context.Context, c channels.Click) (string, error) {
	time.Sleep(f.troubles().slow)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.clicks = append(f.clicks, c)
	return "Got *" + c.Data + "* @everyone", nil
}

func (f *fixture) Health(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.health = append(f.health, err)
}

func (f *fixture) Remember(_ context.Context, key, value string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.trouble.noNotes {
		return errDisk
	}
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

// wantHeard checks the messages received since it was last called.
func (f *fixture) wantHeard(want ...string) []channels.Message {
	f.t.Helper()
	pass(time.Second)
	f.mu.Lock()
	defer f.mu.Unlock()
	heard := slices.Clone(f.messages[f.reported:])
	f.reported = len(f.messages)
	var got []string
	for _, m := range heard {
		got = append(got, m.Text)
	}
	if !slices.Equal(got, want) {
		f.t.Fatalf("heard %q, want %q\nhealth: %v\n%s", got, want, f.health, f.logged.String())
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

// complaints returns every failure reported so far.
func (f *fixture) complaints() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := errors.Join(f.health...); err != nil {
		return err.Error()
	}
	return ""
}

func (f *fixture) wantSessions(logins, resumes int) {
	f.t.Helper()
	if s := f.discord.Stats(); len(s.Logins) != logins || len(s.Resumes) != resumes {
		f.t.Errorf("%d logins and %d resumes, want %d and %d", len(s.Logins), len(s.Resumes), logins, resumes)
	}
}

func at(p chattest.Place) channels.Address {
	return channels.Address{Channel: "discord", Chat: p.Chat, Thread: p.Thread}
}

func (f *fixture) outgoing(to chattest.Place, markdown string) channels.Outgoing {
	return channels.Outgoing{To: at(to), Part: f.Split(markdown)[0]}
}

func (f *fixture) mustSend(m channels.Outgoing) string {
	f.t.Helper()
	id, err := f.Send(f.t.Context(), m)
	must(f.t, err)
	return id
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// same compares values by how they print.
func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if got, want := fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want); got != want {
		t.Errorf("%s:\n got %s\nwant %s", what, got, want)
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
