package telegramtest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

type platform struct {
	s    *Server
	said [][]Message
	made int
}

// Platform returns a new server in the form that all stand-ins share.
func Platform(t testing.TB) chattest.Platform { return start(t, false, 2*time.Minute).Platform() }

// Platform returns s in the form that all stand-ins share.
func (s *Server) Platform() chattest.Platform { return &platform{s: s} }

func (*platform) Name() string           { return "telegram" }
func (*platform) UserID(user int) string { return strconv.Itoa(user) }
func (p *platform) Secrets() []string    { return []string{p.s.Token} }
func (p *platform) WaitListening()       { p.s.WaitPolling() }
func (p *platform) WaitTaken()           { p.s.WaitConfirmed() }
func (p *platform) Downloads() int       { return len(p.s.Calls("getFile")) }
func (p *platform) Block(user int)       { p.s.Block(int64(user)) }
func (p *platform) SendUnknownEvent()    { p.s.Push("telepathy", `{"thought":1}`) }

func (p *platform) Environ() []string {
	return []string{"TELEGRAM_BOT_TOKEN=" + p.s.Token, "TELEGRAM_API_BASE_URL=" + p.s.URL}
}

func (p *platform) Private(user int) chattest.Place {
	p.s.Open(int64(user))
	return chattest.Place{Chat: strconv.Itoa(user)}
}

func (p *platform) Group() chattest.Place {
	p.made++
	p.s.Open(int64(-9000 - p.made))
	return chattest.Place{Chat: strconv.Itoa(-9000 - p.made)}
}

func (p *platform) Thread(group chattest.Place, user int, text string) chattest.Place {
	p.made++
	group.Thread = strconv.Itoa(1000 * p.made)
	p.Say(chattest.Post{User: user, In: group, Text: text})
	return group
}

func number(id string) int64 {
	n, _ := strconv.ParseInt(id, 10, 64) // no id is 0
	return n
}

func (p *platform) Say(post chattest.Post) string {
	where := InTopic(number(post.In.Chat), int(number(post.In.Thread)))
	options := []Option{where}
	if post.ReplyTo != "" {
		options = append(options, ReplyTo(p.said[number(post.ReplyTo)][0]))
	}
	if post.Mention {
		options = append(options, Mentioning())
	}
	album := ""
	if len(post.Files) > 1 {
		album = fmt.Sprint("album-", len(p.said))
	}
	if len(post.Files) > 0 {
		options = append(options, Attaching(post.Files[0], album))
	}
	sent := []Message{p.s.Say(int64(post.User), post.Text, options...)}
	for _, f := range post.Files[min(1, len(post.Files)):] {
		sent = append(sent, p.s.Say(int64(post.User), "", where, Attaching(f, album)))
	}
	p.said = append(p.said, sent)
	return strconv.Itoa(len(p.said) - 1)
}

func (p *platform) Repeat(id string) {
	for _, m := range p.said[number(id)] {
		p.s.Repeat(m)
	}
}

func (p *platform) Edit(id, text string) {
	m := p.said[number(id)][0]
	if mention := "@" + BotUsername + " "; strings.HasPrefix(m.Text, mention) {
		text = mention + text
	}
	p.s.Edit(m, text)
}

func (p *platform) React(user int, m chattest.Message) {
	p.s.React(int64(user), Message{ID: int(number(m.ID)), Chat: number(m.In.Chat)}, nil, []string{"👍"})
}

func (p *platform) Click(user int, m chattest.Message, label string) func() string {
	stale := Message{ID: int(number(m.ID)), Chat: number(m.In.Chat), From: BotID, Version: Version{At: time.Now()}}
	for i, data := range m.Data {
		stale.Buttons = append(stale.Buttons, []Button{{m.Buttons[i], data}})
	}
	return p.s.Click(int64(user), stale, label).Toast
}

func (p *platform) Messages(chat chattest.Place) []chattest.Message {
	return common(p.s.Messages(number(chat.Chat)))
}

func (p *platform) Wait(chat chattest.Place, what string, ok func([]chattest.Message) bool) []chattest.Message {
	p.s.T.Helper()
	return common(p.s.WaitChat(number(chat.Chat), what, func(shown []Message) bool { return ok(common(shown)) }))
}

func common(messages []Message) (all []chattest.Message) {
	for _, m := range messages {
		c := chattest.Message{
			ID: strconv.Itoa(m.ID), In: chattest.Place{Chat: strconv.FormatInt(m.Chat, 10)}, Text: m.Text, Edits: len(m.Earlier),
			Notifies: slices.ContainsFunc(m.Versions(), func(v Version) bool { return len(v.Mentions) > 0 }),
		}
		if m.Thread != 0 {
			c.In.Thread = strconv.Itoa(m.Thread)
		}
		for _, b := range slices.Concat(m.Buttons...) {
			c.Buttons, c.Data = append(c.Buttons, b.Label), append(c.Data, b.Data)
		}
		if m.File != nil {
			c.Files = []chattest.File{*m.File}
		}
		all = append(all, c)
	}
	return all
}

func (p *platform) Disconnect() func() {
	outage := p.s.On(Match{Method: "getUpdates"}).Fail(BadGateway)
	outage.Wait()
	return outage.Clear
}

func (p *platform) Throttle(pause time.Duration) {
	p.s.On(Match{Method: "sendMessage", Times: 1}).Fail(TooManyRequests(int(pause.Seconds())))
}

func (p *platform) Violations() (early []string) {
	for _, call := range p.s.Violations() {
		early = append(early, call.String())
	}
	return early
}

func (p *platform) LoseAnswer(text string) {
	p.s.On(Match{Method: "sendMessage", Text: text, Times: 1}).Drop()
}
