package discord

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/files/media"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	maxFile   = 20 << 20
	voiceName = "voice-message.ogg"
)

// voiceAttachment is what Discord demands with a voice message's file.
type voiceAttachment struct {
	ID       int     `json:"id"`
	Name     string  `json:"filename"`
	Seconds  float64 `json:"duration_secs"`
	Waveform []byte  `json:"waveform"`
}

// SendFile implements [channels.FileSender]. Discord knows a picture, a recording or a film by its name.
func (c *Channel) SendFile(ctx context.Context, m channels.Outgoing, f channels.File) (string, error) {
	return c.StreamFile(ctx, m, f.Name, f.Content())
}

// StreamFile implements [channels.FileStreamer]. It reads in only what is within the limit.
func (c *Channel) StreamFile(ctx context.Context, m channels.Outgoing, name string, content *io.SectionReader) (string, error) {
	if content.Size() > maxFile {
		return "", permanent(fmt.Errorf("%w: %q is over Discord's limit of 20 MB", channels.ErrTooLarge, name))
	}
	f := channels.File{Name: name, Data: make([]byte, content.Size())}
	if _, err := io.ReadFull(content, f.Data); err != nil {
		return "", err
	}
	d := newDraft("", nil)
	d.Flags = 0
	if info := media.Probe(content); info.Kind == media.Voice {
		note := d
		note.Flags, note.Attachments = discordgo.MessageFlagsIsVoiceMessage, []voiceAttachment{{0, voiceName, info.Duration.Seconds(), info.Waveform}}
		// A server may keep voice messages from the bot. The recording then plays as a file.
		if id, err := c.post(ctx, m, note, &channels.File{Name: voiceName, Data: f.Data}); !isPermanent(err) {
			return id, err
		}
	}
	return c.post(ctx, m, d, &f)
}

func upload(d draft, f channels.File) (form, error) {
	payload, err := json.Marshal(d)
	if err != nil {
		return form{}, err
	}
	// Writing to memory cannot fail.
	var body bytes.Buffer
	w := multipart.NewWriter(&body)
	_ = w.WriteField("payload_json", string(payload))
	kind := "application/octet-stream"
	if len(d.Attachments) > 0 {
		kind = "audio/ogg" // Otherwise the duration and the waveform are dropped.
	}
	part, _ := w.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition("files[0]", cmp.Or(clip.Line(f.Name, 255), "file"))}, "Content-Type": {kind},
	})
	_, _ = part.Write(f.Data)
	_ = w.Close()
	return form{w.FormDataContentType(), body.Bytes()}, nil
}

// attachmentRef holds no URL, because Discord's are signed and expire.
func attachmentRef(m *message, a discordgo.MessageAttachment) string {
	return m.ChannelID + "/" + m.ID + "/" + a.ID
}

// Download implements [channels.Downloader]. It reads the message again, which
// gives a newly signed URL.
func (c *Channel) Download(ctx context.Context, ref string) (io.ReadCloser, error) {
	ids := strings.Split(ref, "/")
	if len(ids) != 3 {
		return nil, fmt.Errorf("%w: %q is not a Discord attachment", channels.ErrGone, ref)
	}
	var m message
	if err := c.read(ctx, ids[0], messagePath(ids[0], ids[1]), &m); isPermanent(err) {
		return nil, fmt.Errorf("%w: %w", channels.ErrGone, err)
	} else if err != nil {
		return nil, err
	}
	files := m.files()
	for _, snapshot := range m.Forwarded {
		files = append(files, snapshot.Message.files()...)
	}
	i := slices.IndexFunc(files, func(a discordgo.MessageAttachment) bool { return a.ID == ids[2] })
	if i < 0 {
		return nil, channels.ErrGone
	}
	// The file server needs no token, and gets none.
	resp, err := httpclient.Do(ctx, c.api.client, http.MethodGet, files[i].URL, nil, nil)
	if err != nil {
		return nil, c.api.unreachable(err)
	}
	if resp.StatusCode == http.StatusOK {
		return resp.Body, nil
	}
	resp.Body.Close()
	if resp.StatusCode == http.StatusNotFound {
		return nil, channels.ErrGone
	}
	return nil, errors.New("the file server of Discord answered " + resp.Status)
}
