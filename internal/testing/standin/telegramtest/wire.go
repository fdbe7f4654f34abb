package telegramtest

import (
	"encoding/json"
	"fmt"
	"regexp"
	"unicode/utf16"
)

// The API's objects are written out here, not taken from the SDK, so that a
// mistake in the SDK cannot hide on both sides of a test.

type wireUser struct {
	ID        int64  `json:"id"`
	IsBot     bool   `json:"is_bot"`
	FirstName string `json:"first_name"`
	Username  string `json:"username"`
}

// wireBot is the answer to getMe.
type wireBot struct {
	wireUser
	JoinsGroups bool `json:"can_join_groups"`
	ReadsAll    bool `json:"can_read_all_group_messages"`
}

type wireChat struct {
	ID    int64  `json:"id"`
	Type  string `json:"type"`
	Title string `json:"title,omitempty"`
	// A private chat has its user's names.
	FirstName string `json:"first_name,omitempty"`
	Username  string `json:"username,omitempty"`
}

type wireEntity struct {
	Type   string    `json:"type"`
	Offset int       `json:"offset"`
	Length int       `json:"length"`
	User   *wireUser `json:"user,omitempty"`
}

type wireFile struct {
	ID    string `json:"file_id"`
	Name  string `json:"file_name,omitempty"`
	Emoji string `json:"emoji,omitempty"`
	Size  int64  `json:"file_size,omitempty"`
	Path  string `json:"file_path,omitempty"`
}

type wireQuote struct {
	Text string `json:"text"`
}

type wireTopic struct {
	Name string `json:"name"`
}

type wireMessage struct {
	ID              int          `json:"message_id"`
	Thread          int          `json:"message_thread_id,omitempty"`
	InTopic         bool         `json:"is_topic_message,omitempty"`
	From            wireUser     `json:"from"`
	Chat            wireChat     `json:"chat"`
	Date            int64        `json:"date"`
	Text            string       `json:"text,omitempty"`
	Entities        []wireEntity `json:"entities,omitempty"`
	Caption         string       `json:"caption,omitempty"`
	CaptionEntities []wireEntity `json:"caption_entities,omitempty"`
	ReplyTo         *wireMessage `json:"reply_to_message,omitempty"`
	Quote           *wireQuote   `json:"quote,omitempty"`
	Sticker         *wireFile    `json:"sticker,omitempty"`
	Document        *wireFile    `json:"document,omitempty"`
	Photo           []wireFile   `json:"photo,omitempty"`
	Voice           *wireFile    `json:"voice,omitempty"`
	Album           string       `json:"media_group_id,omitempty"`
	TopicCreated    *wireTopic   `json:"forum_topic_created,omitempty"`
	EditDate        int64        `json:"edit_date,omitempty"`

	// more holds further fields, as a JSON object's members.
	more string
}

func (w wireMessage) MarshalJSON() ([]byte, error) {
	type fields wireMessage
	data, err := json.Marshal(fields(w))
	if err != nil || w.more == "" {
		return data, err
	}
	return append(data[:len(data)-1], ","+w.more+"}"...), nil
}

type wireClick struct {
	ID       string       `json:"id"`
	From     wireUser     `json:"from"`
	Message  *wireMessage `json:"message"`
	Instance string       `json:"chat_instance"`
	Data     string       `json:"data"`
}

func userOf(id int64) wireUser {
	if id == BotID {
		return wireUser{ID: id, IsBot: true, FirstName: "ohmo", Username: BotUsername}
	}
	return wireUser{ID: id, FirstName: fmt.Sprint("User ", id), Username: fmt.Sprint("user", id)}
}

func chatOf(id int64) wireChat {
	if id < 0 {
		return wireChat{ID: id, Type: "supergroup", Title: fmt.Sprint("Group ", -id)}
	}
	return wireChat{ID: id, Type: "private", FirstName: userOf(id).FirstName, Username: userOf(id).Username}
}

// wire gives the message as it appears inside another object.
func (m Message) wire() *wireMessage {
	if m.said != nil {
		inner := *m.said
		inner.ReplyTo = nil
		return &inner
	}
	w := &wireMessage{
		ID: m.ID, Thread: m.Thread, InTopic: m.Thread != 0,
		From: userOf(m.From), Chat: chatOf(m.Chat), Date: m.At.Unix(), Text: m.Text,
	}
	if m.Rich != "" {
		w.Text, w.more = "", `"rich_message":`+m.Rich
	}
	return w
}

var commandOrMention = regexp.MustCompile(`(?:^|\s)(/\w+(?:@\w+)?)|(?:^|[^\pL\pN_])(@\w{3,32})\b`)

// detect finds the commands and mentions that Telegram marks by itself.
func detect(text string) []wireEntity {
	var found []wireEntity
	for _, at := range commandOrMention.FindAllStringSubmatchIndex(text, -1) {
		kind, start, end := "bot_command", at[2], at[3]
		if start < 0 {
			kind, start, end = "mention", at[4], at[5]
		}
		found = append(found, wireEntity{Type: kind, Offset: units(text[:start]), Length: end - start})
	}
	return found
}

func units(s string) int { return len(utf16.Encode([]rune(s))) }
