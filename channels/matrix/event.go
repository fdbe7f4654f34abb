package matrix

import (
	"encoding/json"
	"strings"
	"time"
)

const (
	typeMessage    = "m.room.message"
	typeEncrypted  = "m.room.encrypted"
	typeEncryption = "m.room.encryption"
	typeReaction   = "m.reaction"
	typeMember     = "m.room.member"

	relThread     = "m.thread"
	relReplace    = "m.replace"
	relAnnotation = "m.annotation"
)

// event is one entry in a room's history.
type event struct {
	ID       string          `json:"event_id"`
	Type     string          `json:"type"`
	Sender   string          `json:"sender"`
	Millis   int64           `json:"origin_server_ts"`
	StateKey *string         `json:"state_key"`
	Redacts  string          `json:"redacts"`
	Content  json.RawMessage `json:"content"`
	Unsigned struct {
		Previous  json.RawMessage `json:"prev_content"`
		Redaction json.RawMessage `json:"redacted_because"`
		Relations struct {
			Edit json.RawMessage `json:"m.replace"`
		} `json:"m.relations"`
	} `json:"unsigned"`
}

func (e event) time() time.Time { return time.UnixMilli(e.Millis) }

func (e event) content() content { return decode[content](e.Content) }

func (e event) isRedacted() bool { return e.Unsigned.Redaction != nil || string(e.Content) == "{}" }

// becomes reports whether the event gives a user a membership that they did not have.
func (e event) becomes(user, membership string) bool {
	return e.Type == typeMember && e.StateKey != nil && *e.StateKey == user &&
		decode[state](e.Content).Membership == membership && decode[state](e.Unsigned.Previous).Membership != membership
}

// content is that of any event that is not state, coming or going.
type content struct {
	Kind     string    `json:"msgtype,omitempty"`
	Body     string    `json:"body,omitempty"`
	Format   string    `json:"format,omitempty"`
	HTML     string    `json:"formatted_body,omitempty"`
	Mentions *mentions `json:"m.mentions,omitempty"`
	Relation relation  `json:"m.relates_to,omitzero"`
	New      *content  `json:"m.new_content,omitempty"`
	Redacts  string    `json:"redacts,omitempty"`

	FileName string `json:"filename,omitempty"`
	URL      string `json:"url,omitempty"`
	// File has the address and the key of an encrypted file.
	File  json.RawMessage `json:"file,omitempty"`
	Info  fileInfo        `json:"info,omitzero"`
	Voice *struct{}       `json:"org.matrix.msc3245.voice,omitempty"`
	Audio *recording      `json:"org.matrix.msc1767.audio,omitempty"`

	// Items are those of a gallery, and ItemKind the msgtype of one.
	Items    []content `json:"itemtypes,omitempty"`
	ItemKind string    `json:"itemtype,omitempty"`
	Place    string    `json:"geo_uri,omitempty"`
	Poll     *poll     `json:"org.matrix.msc3381.poll.start,omitempty"`
	// Texts is what the newer types of event show where they are not understood.
	Texts []struct{ Body string } `json:"m.text,omitempty"`

	// Key is [channels.Outgoing.Key], by which the bot finds a message that may have been sent.
	Key     string   `json:"dev.ohmo.key,omitempty"`
	Choices []choice `json:"dev.ohmo.choices,omitempty"`
}

type mentions struct {
	Users []string `json:"user_ids,omitempty"`
}

type relation struct {
	Type    string `json:"rel_type,omitempty"`
	Event   string `json:"event_id,omitempty"`
	Emoji   string `json:"key,omitempty"`
	ReplyTo struct {
		Event string `json:"event_id"`
	} `json:"m.in_reply_to,omitzero"`
	// FallingBack means that ReplyTo is only there for apps that show no threads.
	FallingBack bool `json:"is_falling_back,omitempty"`
}

func (r relation) thread() string {
	if r.Type == relThread {
		return r.Event
	}
	return ""
}

type fileInfo struct {
	MediaType string `json:"mimetype,omitempty"`
	Size      int64  `json:"size,omitempty"`
	Millis    int64  `json:"duration,omitempty"`
	Width     int    `json:"w,omitempty"`
	Height    int    `json:"h,omitempty"`
}

type recording struct {
	Millis   int64 `json:"duration"`
	Waveform []int `json:"waveform"`
}

type poll struct {
	Question pollText   `json:"question"`
	Answers  []pollText `json:"answers"`
}

type pollText struct {
	Text string `json:"org.matrix.msc1767.text"`
}

// separator joins a room's id to something within it. The bot joins no room whose id holds one.
const separator = "|"

// messageID names an event with its room, since a private message may be sent to another room than it was meant for.
func messageID(room, event string) string { return room + separator + event }

// splitID takes apart a message's id, or that of a private chat.
func splitID(id string) (room, rest string) {
	room, rest, _ = strings.Cut(id, separator)
	return room, rest
}
