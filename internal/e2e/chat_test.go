//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// chat is a world as seen from one platform.
type chat struct {
	*world
	chattest.Platform
	// dm is the owner's private chat.
	dm chattest.Place
}

func (c *chat) Name() string { return c.Platform.Name() }

// onChannels puts the world on these channels alone. The owner and the member
// are known on the first.
func (w *world) onChannels(names ...string) (chats []*chat) {
	w.env = append(w.env, "TELEGRAM_BOT_TOKEN=")
	for _, name := range names {
		p := platforms[name](w.T)
		w.env, w.secrets = append(w.env, p.Environ()...), append(w.secrets, p.Secrets()...)
		w.Cleanup(func() {
			if early := p.Violations(); len(early) > 0 {
				w.Errorf("calls were made during a pause that %s asked for: %v", name, early)
			}
		})
		chats = append(chats, &chat{w, p, p.Private(owner)})
	}
	first := chats[0]
	w.write(".ohmo/gateway.json", fmt.Sprintf(`{"owner": ["%[1]s:%[2]s"], "channel_configs": {"%[1]s": {"allow_from": [%[3]q]}}}`,
		first.Name(), first.UserID(owner), first.UserID(member)))
	return chats
}

// up starts a gateway, and returns once it is connected to this platform.
func (c *chat) up() *gateway {
	c.Helper()
	g := c.start()
	g.waitOutput(`msg="channel connected" channel=` + c.Name())
	c.WaitListening()
	return g
}

func (c *chat) say(user int, in chattest.Place, text string) (id string) {
	return c.Say(chattest.Post{User: user, In: in, Text: text})
}

// exchange has the model answer the owner, and returns the request in which it did.
func (c *chat) exchange(in chattest.Place, text string) modeltest.Request {
	c.Helper()
	return c.exchangeAs(chattest.Post{User: owner, In: in, Text: text})
}

func (c *chat) exchangeAs(p chattest.Post) modeltest.Request {
	c.Helper()
	answer, next := fmt.Sprintf("answer %d.", c.marks.Add(1)), len(c.model.Requests())+1
	c.model.Queue(modeltest.Say(answer))
	c.Say(p)
	c.see(p.In, answer)
	request := c.model.Wait(next)
	c.contains("the request", request.Text("user"), p.Text)
	return request
}

func (c *chat) await(in chattest.Place, what string, ok func(chattest.Message) bool) chattest.Message {
	c.Helper()
	shown := c.Wait(in, what, func(shown []chattest.Message) bool { return slices.ContainsFunc(shown, ok) })
	return shown[slices.IndexFunc(shown, ok)]
}

func (c *chat) see(in chattest.Place, text string) chattest.Message {
	c.Helper()
	return c.await(in, text, func(m chattest.Message) bool { return strings.Contains(m.Text, text) })
}

func (c *chat) awaitPrompt(in chattest.Place, text string) chattest.Message {
	c.Helper()
	return c.await(in, "a prompt with "+text, func(m chattest.Message) bool { return len(m.Buttons) > 0 && strings.Contains(m.Text, text) })
}

func (c *chat) shown(in chattest.Place) string {
	var texts []string
	for _, m := range c.Messages(in) {
		texts = append(texts, m.Text)
	}
	return strings.Join(texts, "\n")
}
