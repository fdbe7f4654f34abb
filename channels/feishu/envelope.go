package feishu

import (
	"cmp"
	"strconv"

	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"
)

// envelope is a message, whether it came as an event or from history.
type envelope struct {
	id, chat string
	// root starts the thread or the chain of replies, and parent is what this one answers.
	root, parent string
	// thread is Feishu's id for a thread, which serves only to read its history.
	thread string
	// sender is a person's open id, or an app's id.
	sender, senderName string
	human, deleted     bool
	// group is known only for an event.
	group bool
	// sent and edited are in Unix milliseconds. edited is 0 for a message that is as it was sent.
	sent, edited  int64
	kind, content string
	mentions      []mention
	// parts are the messages in a merged forward, once it has been fetched. holder is that forward's id in each.
	parts  []envelope
	holder string
}

// mention gives the meaning of a placeholder, such as "@_user_1", in a message's text.
type mention struct{ key, id, name string }

func fromEvent(event larkim.P2MessageReceiveV1Data) envelope {
	m, from := value(event.Message), value(event.Sender)
	e := envelope{
		id: value(m.MessageId), chat: value(m.ChatId), root: value(m.RootId), parent: value(m.ParentId), thread: value(m.ThreadId),
		// The other ids come and go with the app's scopes.
		sender: value(value(from.SenderId).OpenId), human: value(from.SenderType) == "user",
		group: value(m.ChatType) != "p2p", kind: value(m.MessageType), content: value(m.Content),
	}
	e.sent, _ = strconv.ParseInt(value(m.CreateTime), 10, 64)
	for _, at := range m.Mentions {
		e.mentions = append(e.mentions, mention{value(value(at).Key), value(value(value(at).Id).OpenId), value(value(at).Name)})
	}
	return e
}

func fromHistory(m larkim.Message) envelope {
	from := value(m.Sender)
	e := envelope{
		id: value(m.MessageId), chat: value(m.ChatId), root: value(m.RootId), parent: value(m.ParentId), thread: value(m.ThreadId),
		sender: value(from.Id), senderName: value(from.SenderName),
		human:   value(from.SenderType) == "user" && value(from.IdType) == "open_id",
		deleted: value(m.Deleted), kind: value(m.MsgType), content: value(value(m.Body).Content),
	}
	e.sent, _ = strconv.ParseInt(value(m.CreateTime), 10, 64)
	if value(m.Updated) {
		e.edited, _ = strconv.ParseInt(value(m.UpdateTime), 10, 64)
	}
	for _, at := range m.Mentions {
		e.mentions = append(e.mentions, mention{value(value(at).Key), value(value(at).Id), value(value(at).Name)})
	}
	return e
}

// threadRoot returns the thread's name in an address: the message that started
// it, since the only way into a thread is to reply to a message.
func (e envelope) threadRoot() string {
	if e.thread == "" {
		return ""
	}
	return cmp.Or(e.root, e.id)
}
