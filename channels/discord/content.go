package discord

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/ohmo-dev/ohmo/channels"
)

// attachments returns all that m holds besides its words. Files are fetched through
// holder, which is m or the message that forwards it.
func (m *message) attachments(holder *message) []channels.Attachment {
	var all []channels.Attachment
	for _, a := range m.files() {
		kind := "file"
		switch {
		case m.Flags&discordgo.MessageFlagsIsVoiceMessage != 0:
			kind = channels.VoiceNote
		case slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, a.ContentType):
			kind = channels.Photo
		}
		all = append(all, channels.Attachment{Kind: kind, Name: a.Filename, Ref: attachmentRef(holder, a), Size: int64(a.Size)})
	}
	for _, s := range m.Stickers {
		all = append(all, channels.Attachment{Kind: "sticker", Name: s.Name})
	}
	for _, e := range m.Embeds {
		all = append(all, embedOf(e))
	}
	all = append(all, cardOf(m.Components)...)
	if m.Poll != nil {
		all = append(all, channels.Attachment{Kind: "poll", Text: m.Poll.text()})
	}
	if m.Activity != nil {
		all = append(all, channels.Attachment{Kind: "invitation to an activity", Text: joinLines(m.Application.Name, m.Application.Description)})
	}
	if m.Theme != nil {
		all = append(all, channels.Attachment{Kind: "colour theme", Unreadable: true})
	}
	if classes[m.Type] == unknown {
		all = append(all, channels.Attachment{Kind: fmt.Sprint("message of type ", m.Type), Text: m.readable(m.Content), Unreadable: true})
	}
	return all
}

// files includes the uploads that components show, which Discord leaves out of a message's attachments.
func (m *message) files() []discordgo.MessageAttachment {
	files := slices.Clone(m.Attachments)
	for _, c := range flatten(m.Components) {
		if upload := cmp.Or(c.File, c.Media); upload.AttachmentID != "" {
			files = append(files, discordgo.MessageAttachment{ID: upload.AttachmentID, URL: upload.URL, ContentType: upload.ContentType, Filename: c.Name, Size: c.Size})
		}
	}
	return files
}

// embedOf gives pictures by their address alone, since they may be on any server.
func embedOf(e discordgo.MessageEmbed) channels.Attachment {
	lines := []string{value(e.Author).Name, e.Title, e.URL, e.Description}
	for _, field := range e.Fields {
		lines = append(lines, value(field).Name+": "+value(field).Value)
	}
	a := channels.Attachment{Kind: "link preview", Text: joinLines(append(lines, value(e.Image).URL, value(e.Footer).Text)...)}
	if e.Type == "" || e.Type == discordgo.EmbedTypeRich {
		a.Kind = "embed"
	}
	a.Unreadable = a.Text == ""
	return a
}

type poll struct {
	Question pollText `json:"question"`
	Answers  []struct {
		ID    int      `json:"answer_id"`
		Media pollText `json:"poll_media"`
	} `json:"answers"`
	Results struct {
		Counts []struct{ ID, Count int } `json:"answer_counts"`
	} `json:"results"`
}

type pollText struct {
	Text  string                `json:"text"`
	Emoji struct{ Name string } `json:"emoji"`
}

func (p *poll) text() string {
	lines := []string{p.Question.Text}
	for _, answer := range p.Answers {
		line := "- " + strings.TrimSpace(answer.Media.Emoji.Name+" "+answer.Media.Text)
		for _, votes := range p.Results.Counts {
			if votes.ID == answer.ID {
				line += fmt.Sprintf(" (votes: %d)", votes.Count)
			}
		}
		lines = append(lines, line)
	}
	return joinLines(lines...)
}

// component is a part of an app's message. It also has the fields of a menu's option and of a gallery's item.
type component struct {
	Type        discordgo.ComponentType `json:"type"`
	CustomID    string                  `json:"custom_id"`
	Content     string                  `json:"content"`
	Label       string                  `json:"label"`
	Placeholder string                  `json:"placeholder"`
	Description string                  `json:"description"`
	URL         string                  `json:"url"`
	Name        string                  `json:"name"`
	Size        int                     `json:"size"`
	File        mediaItem               `json:"file"`
	Media       mediaItem               `json:"media"`
	Components  []component             `json:"components"`
	Options     []component             `json:"options"`
	Items       []component             `json:"items"`
	Accessory   *component              `json:"accessory"`
}

type mediaItem struct {
	URL          string `json:"url"`
	ContentType  string `json:"content_type"`
	AttachmentID string `json:"attachment_id"` // only for an upload
}

// lastComponentType is the highest that a message can hold, by Discord's documents. All are read alike.
const lastComponentType = 17

// flatten lists components and all within them, in the order of reading.
func flatten(components []component) (all []component) {
	for _, c := range components {
		within := slices.Concat(c.Components, c.Options, c.Items)
		if c.Accessory != nil {
			within = append(within, *c.Accessory)
		}
		all = append(append(all, c), flatten(within)...)
	}
	return all
}

// cardOf returns the words of components as one attachment, and names each unknown one that has none.
func cardOf(components []component) (all []channels.Attachment) {
	var lines []string
	for _, c := range flatten(components) {
		text := joinLines(c.Content, c.Label, c.Placeholder, c.Description, c.URL)
		if c.Media.AttachmentID == "" {
			text = joinLines(text, c.Media.URL)
		}
		if c.Type == discordgo.ButtonComponent && text != "" {
			text = "Button: " + text
		}
		if lines = append(lines, text); c.Type > lastComponentType && text == "" {
			all = append(all, channels.Attachment{Kind: fmt.Sprint("component of type ", c.Type), Unreadable: true})
		}
	}
	if text := joinLines(lines...); text != "" {
		all = slices.Insert(all, 0, channels.Attachment{Kind: "card", Text: text})
	}
	return all
}

// joinLines leaves out the empty ones.
func joinLines(lines ...string) string {
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// value reads an optional field.
func value[T any](field *T) (v T) {
	if field != nil {
		v = *field
	}
	return v
}
