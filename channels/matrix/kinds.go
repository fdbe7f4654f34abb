package matrix

import (
	"cmp"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// use is what becomes of a type of event.
type use int

const (
	unknown use = iota // named to the model, unless it only adds to another event
	said
	reaction
	redaction
	ignored
)

// useOf covers the types of event that are not state. State only says who can read a room, and how.
func useOf(kind string) use {
	switch kind {
	case typeMessage, typeEncrypted, "m.sticker", "org.matrix.msc3381.poll.start", "m.poll.start", "m.call.invite":
		return said
	case typeReaction:
		return reaction
	case "m.room.redaction":
		return redaction
	case
		// Votes, and the end of a poll.
		"org.matrix.msc3381.poll.response", "org.matrix.msc3381.poll.end", "m.poll.response", "m.poll.end",
		// The later steps of a call or a verification, whose first step is named to the model.
		"m.call.candidates", "m.call.answer", "m.call.reject", "m.call.select_answer", "m.call.negotiate", "m.call.hangup",
		"m.call.sdp_stream_metadata_changed", "io.element.call.encryption_keys",
		"m.key.verification.ready", "m.key.verification.start", "m.key.verification.accept", "m.key.verification.key",
		"m.key.verification.mac", "m.key.verification.done", "m.key.verification.cancel",
		// What a bridge and its own app tell each other.
		"com.beeper.message_send_status", "com.beeper.transcription", "com.beeper.view_limited", "com.beeper.delete_chat",
		"com.beeper.accept_message_request", "com.beeper.block_user", "com.beeper.send_state":
		return ignored
	}
	return unknown
}

// isFromBot reports whether a message has a msgtype that is kept for bots, which must not answer each other.
func (m content) isFromBot() bool { return m.Kind == "m.notice" || m.Kind == "m.server_notice" }

// startsLiveLocation is true of the one state event that a person sends as a message.
func (e event) startsLiveLocation() bool {
	return strings.HasSuffix(e.Type, ".beacon_info") && decode[state](e.Content).Live
}

// read returns all that an event says.
func read(room string, e event) (text string, attachments []channels.Attachment) {
	m := e.content()
	one := func(a channels.Attachment) (string, []channels.Attachment) { return "", []channels.Attachment{a} }
	switch e.Type {
	case typeMessage:
		return m.read(room, e.ID)
	case "m.sticker":
		return one(m.asFile("sticker", fileRef(room, e.ID, 0)))
	case "org.matrix.msc3381.poll.start", "m.poll.start":
		return one(channels.Attachment{Kind: "poll", Text: cmp.Or(m.Poll.text(), m.fallback())})
	case "m.call.invite":
		return one(channels.Attachment{Kind: "call", Unreadable: true})
	case typeEncrypted:
		return one(channels.Attachment{Kind: "encrypted message whose key did not reach the bot", Unreadable: true})
	}
	if e.startsLiveLocation() {
		return one(channels.Attachment{Kind: "live location", Unreadable: true})
	}
	return one(channels.Attachment{Kind: clip.Line(e.Type, 80), Text: m.fallback(), Unreadable: true})
}

// read covers the msgtypes.
func (m content) read(room, event string) (text string, attachments []channels.Attachment) {
	switch m.Kind {
	case "m.text", "m.notice", "m.server_notice":
		return m.words(), nil
	case "m.emote":
		return "* " + m.words(), nil
	case "m.location":
		return "", []channels.Attachment{{Kind: "location", Text: strings.TrimSpace(m.Body + "\n" + m.Place)}}
	case "m.key.verification.request":
		return "", []channels.Attachment{{Kind: "request to verify the bot's device", Unreadable: true}}
	case "m.image", "m.audio", "m.video", "m.file":
		if m.FileName != "" && m.FileName != m.Body { // Otherwise the body is the file's name.
			text = m.words()
		}
		return text, []channels.Attachment{m.asFile(m.kindOfFile(), fileRef(room, event, 0))}
	case "dm.filament.gallery", "m.gallery":
		for i, item := range m.Items {
			attachments = append(attachments, item.asFile(item.kindOfFile(), fileRef(room, event, i)))
		}
		return m.words(), attachments
	}
	// Every msgtype has a body, for the apps that do not know it.
	return "", []channels.Attachment{{Kind: cmp.Or(clip.Line(m.Kind, 80), "message"), Text: m.Body, Unreadable: true}}
}

func (m content) kindOfFile() string {
	switch kind := cmp.Or(m.ItemKind, m.Kind); {
	case kind == "m.image":
		return channels.Photo
	case kind == "m.audio" && m.Voice != nil:
		return channels.VoiceNote
	case kind == "m.audio", kind == "m.video":
		return strings.TrimPrefix(kind, "m.")
	}
	return "file"
}

func (m content) asFile(kind, ref string) channels.Attachment {
	a := channels.Attachment{Kind: kind, Name: cmp.Or(m.FileName, m.Body), Ref: ref, Size: max(m.Info.Size, 0)}
	if _, _, ok := m.address(); !ok {
		a.Ref, a.Unreadable = "", true
	}
	return a
}

func (m content) fallback() string {
	if len(m.Texts) > 0 {
		return m.Texts[len(m.Texts)-1].Body // The plainest comes last.
	}
	return m.Body
}

func (p *poll) text() string {
	if p == nil {
		return ""
	}
	lines := []string{p.Question.Text}
	for _, answer := range p.Answers {
		lines = append(lines, "- "+answer.Text)
	}
	return strings.Join(lines, "\n")
}
