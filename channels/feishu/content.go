package feishu

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
)

// The types of message whose content is not in their event.
const (
	cardKind    = "interactive"
	forwardKind = "merge_forward"
)

// body is what a message says. Mentions in its text are still placeholders.
type body struct {
	text        string
	attachments []channels.Attachment
}

// read takes what it can from the content, whose form Feishu keeps extending.
func (e envelope) read() body {
	var alone postElement
	var d details
	_ = json.Unmarshal([]byte(e.content), &alone)
	switch alone.Tag = e.kind; e.kind {
	case "system", "": // Feishu's own notice, such as of a join, asks nothing of the bot
		return body{}
	case "text":
		return body{text: e.withoutParagraphs(alone.Text)}
	case "post":
		return e.readPost()
	case cardKind:
		return readCard(e.content)
	case forwardKind:
		return e.readForward()
	case "image", "audio", "media", "video", "file", "sticker", "folder":
		return body{attachments: []channels.Attachment{e.attachment(alone)}}
	}
	_ = json.Unmarshal([]byte(e.content), &d)
	kind, lines := d.describe(e)
	text := joinLines(lines...)
	return body{attachments: []channels.Attachment{{Kind: kind, Text: text, Unreadable: text == ""}}}
}

// withoutParagraphs undoes the tags that Feishu's editor puts round each line of an edited text.
func (e envelope) withoutParagraphs(text string) string {
	if e.edited == 0 || !strings.HasPrefix(text, "<p>") || !strings.HasSuffix(text, "</p>") {
		return text
	}
	return strings.ReplaceAll(text[len("<p>"):len(text)-len("</p>")], "</p><p>", "\n")
}

func (e envelope) attachment(p postElement) channels.Attachment {
	holder := cmp.Or(e.holder, e.id)
	file := channels.Attachment{Name: p.FileName, Ref: refOf("file", holder, p.FileKey)}
	switch p.Tag {
	case "image", "img":
		file = channels.Attachment{Kind: channels.Photo, Ref: refOf("image", holder, p.ImageKey)}
	case "audio":
		file.Kind, file.Name = channels.VoiceNote, "voice.ogg"
	case "media", "video":
		file.Kind = "video"
	case "file":
		file.Kind = "file"
	default: // Feishu hands over no sticker or folder
		file.Kind, file.Ref = p.Tag, ""
	}
	file.Unreadable = file.Ref == ""
	return file
}

// details has the fields of all the messages that are neither words nor a file.
type details struct {
	Text      string          `json:"text"`
	Name      string          `json:"name"`
	Latitude  json.Number     `json:"latitude"`
	Longitude json.Number     `json:"longitude"`
	ChatID    string          `json:"chat_id"`
	UserID    string          `json:"user_id"`
	Topic     string          `json:"topic"`
	Options   []string        `json:"options"`
	Meeting   string          `json:"meet_number"`
	Summary   json.RawMessage `json:"summary"` // a string for an event, and a post for a to-do
	Start     string          `json:"start_time"`
	End       string          `json:"end_time"`
	Due       string          `json:"due_time"`
}

// describe returns no lines for a type that it does not know.
func (d details) describe(e envelope) (kind string, lines []string) {
	switch e.kind {
	case "location":
		return "location", []string{d.Name, labelled("Latitude", d.Latitude.String()), labelled("Longitude", d.Longitude.String())}
	case "share_chat":
		return "shared group", []string{labelled("Chat id", d.ChatID)}
	case "share_user":
		return "contact", []string{labelled("Open id", d.UserID)}
	case "hongbao":
		return "red packet", []string{d.Text}
	case "vote":
		for _, option := range d.Options {
			lines = append(lines, "- "+option)
		}
		return "poll", slices.Insert(lines, 0, d.Topic)
	case "video_chat":
		return "video meeting", []string{d.Topic, labelled("Starts", moment(d.Start)), labelled("Meeting number", d.Meeting)}
	case "calendar", "general_calendar", "share_calendar_event":
		var title string
		_ = json.Unmarshal(d.Summary, &title)
		return "calendar event", []string{title, labelled("Starts", moment(d.Start)), labelled("Ends", moment(d.End))}
	case "todo":
		var task post
		_ = json.Unmarshal(d.Summary, &task)
		return "to-do", []string{e.withNames(e.postBody(task).text), labelled("Due", moment(d.Due))}
	}
	return e.kind, nil
}

// readForward gives a merged forward as a line for each of its messages.
func (e envelope) readForward() (b body) {
	var lines []string
	for _, part := range e.parts {
		if part.kind == forwardKind {
			continue // the messages in it follow
		}
		part.holder = e.id // Feishu finds no file under the id of the part itself
		said := part.read()
		line := part.withNames(said.text)
		for _, a := range said.attachments {
			line += " [" + strings.TrimSpace(a.Kind+" "+a.Name) + "]"
		}
		lines = append(lines, labelled(cmp.Or(part.senderName, part.sender), strings.TrimSpace(line)))
		b.attachments = append(b.attachments, said.attachments...)
	}
	if b.text = joinLines(lines...); b.text == "" {
		b.attachments = []channels.Attachment{{Kind: e.kind, Unreadable: true}}
	}
	return b
}

func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + ": " + text
}

// moment spells out a time in Unix milliseconds, or returns "" if there is none.
func moment(milliseconds string) string {
	if n, _ := strconv.ParseInt(milliseconds, 10, 64); n > 0 {
		return time.UnixMilli(n).UTC().Format(time.RFC3339)
	}
	return ""
}

// joinLines leaves out the empty ones.
func joinLines(lines ...string) string {
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}
