package discordtest

import (
	"fmt"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

// Types of channel and of message, and flags of a message.
const (
	roomText    = 0
	roomPrivate = 1
	roomThread  = 11

	typeReply         = 19
	typeThreadStarter = 21

	flagNoEmbeds  = 1 << 2
	flagEphemeral = 1 << 6
	flagSilent    = 1 << 12
	flagVoice     = 1 << 13
	flagSnapshot  = 1 << 14
)

// object is JSON that is written once and never read.
type object = map[string]any

type user struct {
	ID         string `json:"id"`
	Username   string `json:"username"`
	GlobalName string `json:"global_name,omitempty"`
	Bot        bool   `json:"bot,omitempty"`
}

var bot = user{ID: BotID, Username: "ohmo", Bot: true}

func (s *Server) user(n int) user {
	return user{ID: s.UserID(n), Username: fmt.Sprint("user", n), GlobalName: fmt.Sprint("User ", n)}
}

var roles = []object{{"id": GuildID, "name": "@everyone"}, {"id": BotRole, "name": "ohmo", "tags": object{"bot_id": BotID}}}

type room struct {
	ID            string `json:"id"`
	Type          int    `json:"type"`
	Name          string `json:"name,omitempty"`
	GuildID       string `json:"guild_id,omitempty"`
	ParentID      string `json:"parent_id,omitempty"`
	LastMessageID string `json:"last_message_id,omitempty"`

	with        string // the user of a private chat
	blocked     bool
	archived    bool
	pausedUntil time.Time
	messages    []*message
}

func (r *room) place() chattest.Place {
	if r.Type == roomThread {
		return chattest.Place{Chat: r.ParentID, Thread: r.ID}
	}
	return chattest.Place{Chat: r.ID}
}

func (r *room) find(id string) *message {
	if i := slices.IndexFunc(r.messages, func(m *message) bool { return m.ID == id }); i >= 0 {
		return r.messages[i]
	}
	return nil
}

type message struct {
	ID           string       `json:"id"`
	Type         int          `json:"type"`
	ChannelID    string       `json:"channel_id"`
	GuildID      string       `json:"guild_id,omitempty"` // only in events
	Author       user         `json:"author"`
	Content      string       `json:"content"`
	Flags        int          `json:"flags"`
	Mentions     []user       `json:"mentions"`
	MentionRoles []string     `json:"mention_roles"`
	Attachments  []attachment `json:"attachments"`
	Components   []component  `json:"components"`
	Reference    *reference   `json:"message_reference,omitempty"`
	Referenced   *message     `json:"referenced_message,omitempty"`
	Edited       *time.Time   `json:"edited_timestamp"`
	Snapshots    []snapshot   `json:"message_snapshots,omitempty"`
	Embeds       []object     `json:"embeds,omitempty"`
	Stickers     []object     `json:"sticker_items,omitempty"`
	Poll         object       `json:"poll,omitempty"`
	Activity     object       `json:"activity,omitempty"`
	Application  object       `json:"application,omitempty"`

	posted   time.Time
	edits    int
	notifies bool
}

// snapshot is a forwarded message. It has no id and no author, and its files belong to the message that forwards it.
type snapshot struct {
	Message struct {
		Type        int          `json:"type"`
		Content     string       `json:"content"`
		Attachments []attachment `json:"attachments,omitempty"`
		Embeds      []object     `json:"embeds,omitempty"`
		Components  []object     `json:"components,omitempty"`
	} `json:"message"`
}

type reference struct {
	MessageID       string `json:"message_id"`
	FailIfNotExists *bool  `json:"fail_if_not_exists,omitempty"`
}

type component struct {
	Type       int         `json:"type"`
	Style      int         `json:"style,omitempty"`
	Label      string      `json:"label,omitempty"`
	CustomID   string      `json:"custom_id,omitempty"`
	Components []component `json:"components,omitempty"`
}

type attachment struct {
	ID          string `json:"id"`
	Filename    string `json:"filename"`
	ContentType string `json:"content_type"`
	Size        int64  `json:"size"`
	URL         string `json:"url"`

	file chattest.File
}

// signed returns m with attachment URLs that last a day from now.
func (s *Server) signed(m *message) message {
	shown := *m
	sign := func(files []attachment) []attachment {
		files = slices.Clone(files)
		for i, a := range files {
			files[i].URL = fmt.Sprintf("%s/attachments/%s/%s?ex=%x", s.URL, m.ChannelID, a.ID, time.Now().Add(24*time.Hour).Unix())
		}
		return files
	}
	shown.Attachments, shown.Snapshots = sign(m.Attachments), slices.Clone(m.Snapshots)
	for i, forwarded := range m.Snapshots {
		shown.Snapshots[i].Message.Attachments = sign(forwarded.Message.Attachments)
	}
	return shown
}

// add posts m, and tells the gateway's sessions.
func (s *Server) add(in *room, m *message) {
	m.ID, m.ChannelID, m.posted = s.newID(), in.ID, time.Now()
	in.messages, in.LastMessageID, in.archived = append(in.messages, m), m.ID, false
	e := s.messageEvent("MESSAGE_CREATE", in, m)
	s.events[m.ID] = e
	s.dispatch(e)
}

func (s *Server) messageEvent(name string, in *room, m *message) event {
	shown := s.signed(m)
	shown.GuildID = in.GuildID
	if in.Type == roomPrivate {
		return event{name, intentPrivate, shown}
	}
	return event{name, intentGuildMessages, shown}
}
