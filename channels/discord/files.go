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
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const maxFile = 10 << 20

// SendFile implements [channels.FileSender]. Discord knows a picture by its name.
func (c *Channel) SendFile(ctx context.Context, m channels.Outgoing, f channels.File) (string, error) {
	return c.StreamFile(ctx, m, f.Name, f.Content())
}

// StreamFile implements [channels.FileStreamer]. It reads in only what is within the limit.
func (c *Channel) StreamFile(ctx context.Context, m channels.Outgoing, name string, content *io.SectionReader) (string, error) {
	if content.Size() > maxFile {
		return "", permanent(fmt.Errorf("%w: %q is over Discord's limit of 10 MB", channels.ErrTooLarge, name))
	}
	f := channels.File{Name: name, Data: make([]byte, content.Size())}
	if _, err := io.ReadFull(content, f.Data); err != nil {
		return "", err
	}
	d := newDraft("", nil)
	d.Flags = 0
	return c.post(ctx, m, d, &f)
}

func upload(d draft, f channels.File) (form, error) {
	payload, err := json.Marshal(d)
	if err != nil {
		return form{}, err
	}
	var body bytes.Buffer
	w := multipart.NewWriter(&body)
	if err := w.WriteField("payload_json", string(payload)); err != nil {
		return form{}, err
	}
	part, err := w.CreateFormFile("files[0]", cmp.Or(clip.Line(f.Name, 255), "file"))
	if err != nil {
		return form{}, err
	}
	_, err = part.Write(f.Data)
	if err := errors.Join(err, w.Close()); err != nil {
		return form{}, err
	}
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
	i := slices.IndexFunc(m.Attachments, func(a discordgo.MessageAttachment) bool { return a.ID == ids[2] })
	if i < 0 {
		return nil, channels.ErrGone
	}
	// The file server needs no token, and gets none.
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, m.Attachments[i].URL, nil)
	if err != nil {
		return nil, c.api.unreachable(err)
	}
	resp, err := c.api.client.Do(req)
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
