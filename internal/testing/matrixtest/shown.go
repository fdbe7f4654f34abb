package matrixtest

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

// outgoing is the body of a request of the bot's.
type outgoing struct {
	Kind     string    `json:"msgtype"`
	Body     string    `json:"body"`
	HTML     string    `json:"formatted_body"`
	URL      string    `json:"url"`
	Voice    *struct{} `json:"org.matrix.msc3245.voice"`
	New      *outgoing `json:"m.new_content"`
	Key      string    `json:"dev.ohmo.key"`
	Mentions *struct {
		Users []string `json:"user_ids"`
		Room  bool     `json:"room"`
	} `json:"m.mentions"`
	Relation struct {
		Type  string `json:"rel_type"`
		Event string `json:"event_id"`
	} `json:"m.relates_to"`
	Invite []string `json:"invite"`
}

// notifies is true of a message without m.mentions, whose text is then searched for names.
func (o outgoing) notifies() bool {
	return o.Mentions == nil || o.Mentions.Room || len(o.Mentions.Users) > 0
}

// visible returns the text as an app shows it.
func (o outgoing) visible() string {
	var b strings.Builder
	for tokens := html.NewTokenizer(strings.NewReader(o.HTML)); tokens.Next() != html.ErrorToken; {
		if t := tokens.Token(); t.Type == html.TextToken {
			b.WriteString(t.Data)
		} else if t.Data == "br" || t.Data == "pre" || t.Data == "blockquote" {
			b.WriteString("\n")
		}
	}
	return b.String()
}

// shownMessage is a message with the room that it is in.
type shownMessage struct {
	chattest.Message
	room string
}

// show takes an event that Dendrite has accepted. A repeat has the id of the first. The lock is held.
func (w *World) show(room, id string, o outgoing, file []byte) {
	find := func(id string) int {
		return slices.IndexFunc(w.shown, func(m shownMessage) bool { return m.ID == id })
	}
	if click, isToast := strings.CutPrefix(o.Key, "toast:"); isToast {
		w.toasts[click] = o.visible()
		return
	}
	if i := find(o.Relation.Event); i >= 0 && o.New != nil {
		m := &w.shown[i].Message
		m.Edits, m.Notifies = m.Edits+1, m.Notifies || o.notifies()
		setText(m, o.New.visible())
		return
	}
	if find(id) >= 0 {
		return
	}
	m := chattest.Message{ID: id, Notifies: o.notifies()}
	if setText(&m, o.visible()); o.Relation.Type == "m.thread" {
		m.In.Thread = o.Relation.Event
	}
	if o.URL != "" {
		m.Files = []chattest.File{{
			Name: o.Body, Data: file, Picture: o.Kind == "m.image", Voice: o.Voice != nil, Plays: o.Kind == "m.audio" || o.Kind == "m.video",
		}}
	}
	w.shown = append(w.shown, shownMessage{m, room})
}

// setText reads the buttons from the lines that say which reaction does what.
func setText(m *chattest.Message, text string) {
	m.Text, m.Buttons, m.Data = "", nil, nil
	for line := range strings.Lines(text) {
		if emoji, label, _ := strings.Cut(line, " "); strings.HasSuffix(emoji, "\u20E3") {
			m.Buttons, m.Data = append(m.Buttons, strings.TrimSpace(label)), append(m.Data, emoji)
		} else {
			m.Text += line
		}
	}
}

func (w *World) remove(id string) {
	w.shown = slices.DeleteFunc(w.shown, func(m shownMessage) bool { return m.ID == id })
}

func (w *World) shownIn(chat string) (messages []chattest.Message) {
	for _, m := range w.shown {
		if w.rooms[m.room] == chat || m.room == chat {
			m.In.Chat = chat
			messages = append(messages, m.Message)
		}
	}
	return messages
}

func (w *World) String() string {
	var b strings.Builder
	for _, m := range w.shown {
		fmt.Fprintf(&b, "%s %s: %q %v\n", m.room, w.rooms[m.room], m.Text, m.Buttons)
	}
	return b.String()
}
