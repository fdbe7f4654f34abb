package gateway

import (
	"context"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// recordedChat keeps what is sent to each chat.
type recordedChat struct {
	directChat
	mu    sync.Mutex
	posts map[string]string
}

func (c *recordedChat) Send(_ context.Context, m channels.Outgoing) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.posts[m.To.Chat] += m.Part.Plain + "\n"
	return m.Key, nil
}

// Download returns a file whose content is its reference, which may be given after "hex:".
func (c *recordedChat) Download(_ context.Context, ref string) (io.ReadCloser, error) {
	if digits, ok := strings.CutPrefix(ref, "hex:"); ok {
		return io.NopCloser(hex.NewDecoder(strings.NewReader(digits))), nil
	}
	return io.NopCloser(strings.NewReader(ref)), nil
}

// chatter is a gateway whose owner is Olga, 1001, and whose members are Mia, 2, and Max, 3.
// Its model makes the call that a message asks for with "please call TOOL ARGS", and then repeats the result.
type chatter struct {
	fixture
	t        *testing.T
	chat     *recordedChat
	receiver *receiver
	sent     int
	// ahead is how far the gateway's clock has been put forward.
	ahead atomic.Int64
}

// outcome is what one event led to: the posts by chat, and the requests to the model.
type outcome struct {
	posts    map[string]string
	requests []modeltest.Request
}

func (o outcome) asked() (bodies string) {
	for _, r := range o.requests {
		bodies += r.Body
	}
	return bodies
}

var chatterNames = map[string]string{"1001": "Olga", "2": "Mia Berg", "3": "Max Berg"}

func newChatter(t *testing.T, f fixture) *chatter {
	c := &chatter{fixture: f, t: t, chat: &recordedChat{directChat: directChat{listening: make(chan channels.Receiver, 1)}, posts: map[string]string{}}}
	must(t, os.MkdirAll(f.workspace.Dir, 0o700), f.workspace.Set(map[string]string{"channel_configs.direct.allow_from": "2,3", "memory.extract": "false"}))
	f.model.Script(func(r modeltest.Request) modeltest.Reply {
		last := r.Last()
		_, wish, _ := strings.Cut(last.Text[strings.LastIndex(last.Text, "\n")+1:], "please call ")
		if name, args, ok := strings.Cut(wish, " "); ok && last.Role == "user" {
			return modeltest.Use(name, args)
		} else if last.Role == "tool" {
			return modeltest.Say("Result: " + last.Text)
		}
		return modeltest.Say("Fine.")
	})
	now := func() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) }
	f.start(t, timing{now: now, approvalLifetime: 24 * time.Hour, drain: time.Second}, c.chat)
	c.receiver = (<-c.chat.listening).(*receiver)
	return c
}

// message is in a group if the chat's id starts with a dash.
func (c *chatter) message(from, chat, text string) channels.Message {
	c.sent++
	id := strconv.Itoa(c.sent)
	m := channels.Message{In: channels.Address{Channel: "direct", Chat: chat}, ID: id, Key: id, From: channels.Sender{ID: from, Name: chatterNames[from]}, Text: text}
	if m.Group = strings.HasPrefix(chat, "-"); m.Group {
		m.GroupName = "Family " + chat[1:]
	}
	return m
}

// after waits until the gateway has done all that some events lead to.
func (c *chatter) after(events ...func() error) (o outcome) {
	c.t.Helper()
	before := len(c.model.Requests())
	for _, event := range events {
		must(c.t, event())
	}
	awaitIdle(c.t, c.receiver.gateway.db)
	c.chat.mu.Lock()
	defer c.chat.mu.Unlock()
	o.posts, c.chat.posts, o.requests = c.chat.posts, map[string]string{}, c.model.Requests()[before:]
	return o
}

func (c *chatter) send(m channels.Message) outcome {
	return c.after(func() error { return c.receiver.Message(c.t.Context(), m) })
}

// say fails the test unless the chat is answered with want.
func (c *chatter) say(from, chat, text, want string) outcome {
	c.t.Helper()
	o := c.send(c.message(from, chat, text))
	if !strings.Contains(o.posts[chat], want) {
		c.t.Fatalf("%s got %q, want %q", text, o.posts, want)
	}
	return o
}

func (c *chatter) edit(m channels.Message, text string) outcome {
	m.Text, m.Edited = text, time.Now()
	return c.after(func() error { return c.receiver.Edited(c.t.Context(), m) })
}

func (c *chatter) write(name, content string) string {
	path := filepath.Join(c.workspace.Dir, name)
	must(c.t, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
	return path
}

// holds fails the test unless text has each word, and lacks each that starts with "!".
func holds(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if wanted, unwanted := strings.CutPrefix(word, "!"); strings.Contains(text, wanted) == unwanted {
			t.Errorf("want %q of %s", word, text[max(0, len(text)-1500):])
		}
	}
}
