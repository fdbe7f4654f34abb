package matrixtest

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

// privateChat, before a user's id, names their private chat, whichever side makes its room.
const privateChat = "private:"

// World is a bot's account and its users. Its URL leads to Dendrite through a proxy.
type World struct {
	chattest.Base
	// Bot is signed in on a device of the test's own.
	Bot      *Account
	server   string
	upstream *http.Client
	ids      map[int]string
	users    map[int]*Account
	said     map[string]post

	// The rest is under the lock. rooms has the chat of each private room, and opened the rooms that the bot has made, by user.
	rooms, opened map[string]string
	shown         []shownMessage
	toasts        map[string]string
	// untaken has the events that the bot has not acknowledged, and whether it has been sent each.
	untaken map[string]bool
	// delivered has the answers that held events, of which the bot has acknowledged the first ones.
	delivered          [][]byte
	acknowledged       int
	firstPosition      string
	listening, rewinds bool
	interrupt          func()
	pausedUntil        time.Time
	downloads          int
}

type post struct {
	chattest.Post
	room string
}

// Platform is New for the suite that all channels share.
func Platform(t testing.TB) chattest.Platform { return New(t) }

// New makes a bot's account. Users get theirs when they first act.
func New(t testing.TB) *World {
	w := &World{
		Bot: Register(t, NewID("bot"), "Ohmo"), server: Server(t), upstream: loopback.Client(),
		ids: map[int]string{}, users: map[int]*Account{}, said: map[string]post{},
		rooms: map[string]string{}, opened: map[string]string{}, toasts: map[string]string{}, untaken: map[string]bool{}, interrupt: func() {},
	}
	t.Cleanup(w.upstream.CloseIdleConnections)
	w.Start(t, w, w, false)
	w.Shown = w.shownIn
	return w
}

func (w *World) Name() string      { return "matrix" }
func (w *World) Secrets() []string { return []string{w.Bot.Password} }

func (w *World) Environ() []string {
	return []string{"MATRIX_USER_ID=" + w.Bot.ID, "MATRIX_PASSWORD=" + w.Bot.Password, "MATRIX_API_BASE_URL=" + w.URL}
}

func (w *World) UserID(user int) string {
	w.ids[user] = cmp.Or(w.ids[user], NewID(fmt.Sprint("user", user)))
	return w.ids[user]
}

// User returns a user's account.
func (w *World) User(user int) *Account {
	if w.users[user] == nil {
		w.users[user] = Register(w.T, w.UserID(user), fmt.Sprint("User ", user))
	}
	return w.users[user]
}

func (w *World) Private(user int) chattest.Place {
	return chattest.Place{Chat: privateChat + w.User(user).ID}
}

// Room returns the room in which a user writes to a chat. They make a private one, or join the bot's, if they have none.
func (w *World) Room(user int, chat chattest.Place) (room string) {
	account := w.User(user)
	if !strings.HasPrefix(chat.Chat, privateChat) {
		room = chat.Chat
		if account.Membership(room, account.ID) != "join" {
			w.users[groupMaker].Do("invite", room, account.ID)
			account.Do("join", room, "")
		}
		return room
	}
	w.Mu.Lock()
	invited := w.opened[account.ID]
	delete(w.opened, account.ID)
	for id, name := range w.rooms {
		if name == chat.Chat {
			room = id
		}
	}
	w.Mu.Unlock()
	if invited != "" {
		account.Do("join", invited, "")
		return invited
	}
	if room == "" {
		room = account.CreateRoom(Object{"preset": "trusted_private_chat", "is_direct": true}, w.Bot.ID)
		defer w.Change()()
		w.rooms[room] = chat.Chat
	}
	return room
}

// The shared suite's owner makes the groups, and its member is in them from the start. Others join when they first write.
const groupMaker, groupMember = 1001, 2002

func (w *World) Group() chattest.Place {
	room := w.User(groupMaker).CreateRoom(Object{"name": "The team"}, w.User(groupMember).ID, w.Bot.ID)
	w.User(groupMember).Do("join", room, "")
	return chattest.Place{Chat: room}
}

func (w *World) Thread(group chattest.Place, user int, text string) chattest.Place {
	return chattest.Place{Chat: group.Chat, Thread: w.Say(chattest.Post{User: user, In: group, Text: text})}
}

// send posts an event that the bot is to acknowledge.
func (w *World) send(user int, room, kind string, content Object) (id string) {
	id = w.User(user).Send(room, kind, content)
	w.Expect(id)
	return id
}

// Expect has WaitTaken wait for an event.
func (w *World) Expect(id string) {
	defer w.Change()()
	w.untaken[id] = false
	// The bot can be quicker than the answer to the user.
	if i := slices.IndexFunc(w.delivered, func(answer []byte) bool { return bytes.Contains(answer, []byte(id)) }); i >= 0 {
		w.untaken[id] = true
		if i < w.acknowledged {
			delete(w.untaken, id)
		}
	}
}

func (w *World) Say(p chattest.Post) (id string) {
	room, content := w.Room(p.User, p.In), w.textOf(p)
	switch len(p.Files) {
	case 0:
	case 1:
		file := w.fileOf(p.User, p.Files[0])
		for key, value := range file {
			if key != "body" || p.Text == "" {
				content[key] = value
			}
		}
	default:
		var items []Object
		for _, f := range p.Files {
			item := w.fileOf(p.User, f)
			item["itemtype"] = item["msgtype"]
			delete(item, "msgtype")
			items = append(items, item)
		}
		content["msgtype"], content["itemtypes"] = "dm.filament.gallery", items
	}
	if p.In.Thread != "" {
		content["m.relates_to"] = Object{
			"rel_type": "m.thread", "event_id": p.In.Thread, "is_falling_back": p.ReplyTo == "", "m.in_reply_to": Object{"event_id": cmp.Or(p.ReplyTo, p.In.Thread)},
		}
	} else if p.ReplyTo != "" {
		content["m.relates_to"] = Object{"m.in_reply_to": Object{"event_id": p.ReplyTo}}
	}
	id = w.send(p.User, room, "m.room.message", content)
	w.said[id] = post{p, room}
	return id
}

// textOf writes a message as Element does.
func (w *World) textOf(p chattest.Post) Object {
	if command, ok := strings.CutPrefix(p.Text, "/"); ok {
		p.Text = "!" + command
	}
	if !p.Mention {
		return Object{"msgtype": "m.text", "body": p.Text, "m.mentions": Object{}}
	}
	return Object{
		"msgtype": "m.text", "body": "Ohmo: " + p.Text, "m.mentions": Object{"user_ids": []string{w.Bot.ID}}, "format": "org.matrix.custom.html",
		"formatted_body": `<a href="https://matrix.to/#/` + w.Bot.ID + `">Ohmo</a>: ` + html.EscapeString(p.Text),
	}
}

func (w *World) fileOf(user int, f chattest.File) Object {
	file := Object{
		"msgtype": "m.file", "body": f.Name, "filename": f.Name, "url": w.User(user).Upload(f.Data), "info": Object{"size": cmp.Or(f.Size, int64(len(f.Data)))},
	}
	if f.Picture {
		file["msgtype"] = "m.image"
	} else if f.Voice {
		file["msgtype"], file["org.matrix.msc3245.voice"] = "m.audio", Object{}
	}
	return file
}

func (w *World) SendUnknownEvent() {
	w.User(groupMaker).SetState(w.Room(groupMaker, w.Private(groupMaker)), "org.example.mood", Object{"mood": "calm"})
}

func (w *World) react(user int, m chattest.Message, emoji string) (id string) {
	return w.send(user, w.Room(user, m.In), "m.reaction", Object{"m.relates_to": Object{"rel_type": "m.annotation", "event_id": m.ID, "key": emoji}})
}

func (w *World) Click(user int, m chattest.Message, label string) (toast func() string) {
	id := w.react(user, m, w.ButtonData(m, label))
	return func() (text string) {
		w.Await("the answer to a click", func() bool {
			text = w.toasts[id]
			return text != ""
		})
		return text
	}
}

func (w *World) Block(user int) { w.User(user).Do("leave", w.Room(user, w.Private(user)), "") }
