// Package pigeon adds a channel to ohmo as another module would, through the Go API alone.
// TestAnotherModuleAddsAChannel runs it, with a model that does what "please run" says.
package pigeon

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway"
	"github.com/ohmo-dev/ohmo/workspace"
)

// The ids hold colons, as Matrix's do.
const (
	owner    = "@me:example.test"
	member   = "@sam:example.test"
	guest    = "@kim:example.test"
	stranger = "@eve:example.test"
	group    = "!loft:example.test"
)

type pigeon struct {
	listening chan channels.Receiver
	sent      chan channels.Outgoing
}

func (pigeon) Name() string                          { return "pigeon" }
func (pigeon) Split(markdown string) []channels.Part { return []channels.Part{{Plain: markdown}} }

func (p pigeon) Listen(ctx context.Context, r channels.Receiver) error {
	r.Health(nil)
	p.listening <- r
	<-ctx.Done()
	return ctx.Err()
}

func (p pigeon) Send(_ context.Context, m channels.Outgoing) (string, error) {
	p.sent <- m
	return m.Key, nil
}

type describedPigeon struct{ pigeon }

func (describedPigeon) Platform() channels.Platform {
	return channels.Platform{Name: "pigeon", CommandSign: "~", PublicThreads: true, ParseID: func(text string) (string, bool) {
		return strings.ToLower(text), strings.HasPrefix(text, "@")
	}}
}

type session struct {
	*testing.T
	pigeon
	receiver channels.Receiver
	unread   []channels.Outgoing
}

func (s *session) say(from string, in channels.Address, text string) {
	s.Helper()
	id := rand.Text()
	m := channels.Message{Key: id, ID: id, From: channels.Sender{ID: from}, In: in, Group: in.Chat == group, Text: text}
	if err := s.receiver.Message(s.Context(), m); err != nil {
		s.Fatal(err)
	}
}

// hear waits for a message that holds want in a chat, whatever comes before it.
func (s *session) hear(in channels.Address, want string) channels.Outgoing {
	s.Helper()
	for {
		for i, m := range s.unread {
			if m.To == in && strings.Contains(m.Part.Plain, want) {
				s.unread = append(s.unread[:i], s.unread[i+1:]...)
				return m
			}
		}
		select {
		case m := <-s.sent:
			if m.To.Chat == dm(stranger).Chat {
				s.Fatalf("a stranger was told %q", m.Part.Plain)
			}
			s.unread = append(s.unread, m)
		case <-time.After(30 * time.Second):
			s.Fatalf("%v was not told %q; sent: %+v", in, want, s.unread)
		}
	}
}

func (s *session) click(from string, prompt channels.Outgoing) {
	s.Helper()
	if _, err := s.receiver.Click(s.Context(), channels.Click{From: channels.Sender{ID: from}, Data: prompt.Buttons[0][0].Data}); err != nil {
		s.Fatal(err)
	}
}

func dm(user string) channels.Address {
	return channels.Address{Channel: "pigeon", Chat: "!" + user[1:]}
}

func TestPigeon(t *testing.T) {
	t.Run("plain", func(t *testing.T) { try(t, func(p pigeon) channels.Channel { return p }, owner, "/", false) })
	t.Run("described", func(t *testing.T) {
		try(t, func(p pigeon) channels.Channel { return describedPigeon{p} }, strings.ToUpper(owner), "~", true)
	})
}

func try(t *testing.T, wrap func(pigeon) channels.Channel, ownerAsTyped, sign string, publicThreads bool) {
	w := workspace.Workspace{Dir: t.TempDir()}
	err := w.Set(map[string]string{
		"owner":                             "pigeon:" + ownerAsTyped,
		"channel_configs.pigeon.allow_from": member,
		"sandbox_enabled":                   "false", // The member's command writes outside their folder.
		"budget.people.pigeon:" + guest + ".daily_tokens": "1",
	})
	if err != nil {
		t.Fatal(err)
	}
	s := &session{T: t, pigeon: pigeon{make(chan channels.Receiver, 1), make(chan channels.Outgoing, 100)}}
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		ended <- gateway.Run(ctx, gateway.Options{Workspace: w, Channels: []channels.Channel{wrap(s.pigeon)}, Log: t.Output()})
	}()
	select {
	case s.receiver = <-s.listening:
	case err := <-ended:
		stop()
		t.Fatal(err)
	}
	defer func() {
		stop()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	}()

	s.say(stranger, dm(stranger), "hello")
	s.say(owner, dm(owner), "/whoami")
	s.hear(dm(owner), "the owner")

	made := filepath.Join(t.TempDir(), "made")
	s.say(member, dm(member), "please run touch "+made)
	prompt := s.hear(dm(owner), sign+"approve")
	s.click(member, prompt)
	s.say(owner, dm(owner), "/people list")
	s.hear(dm(owner), "pigeon:"+member)
	if _, err := os.Stat(made); err == nil {
		t.Fatal("the command ran without the owner's consent")
	}
	s.click(owner, prompt)
	s.hear(dm(member), "Done")
	if _, err := os.Stat(made); err != nil {
		t.Errorf("the command did not run: %v", err)
	}

	room := channels.Address{Channel: "pigeon", Chat: group}
	thread := channels.Address{Channel: "pigeon", Chat: group, Thread: "$root:example.test"}
	s.say(owner, dm(owner), "/people share group:pigeon:"+group+" "+filepath.Dir(made))
	s.hear(dm(owner), "can now read")
	s.say(owner, thread, "/memory add The seed is in the blue tin.")
	s.hear(thread, "")
	s.say(owner, room, "/memory search seed")
	if found := strings.Contains(s.hear(room, "").Part.Plain, "blue tin"); found != publicThreads {
		t.Errorf("the group finds its thread's note: %v", found)
	}

	s.say(owner, dm(owner), "/people admit pigeon:"+guest)
	s.hear(dm(owner), "is admitted")
	s.say(guest, dm(guest), "hello")
	s.hear(dm(guest), "Done")
	s.say(guest, dm(guest), "hello again")
	s.hear(dm(guest), "budget")
}
