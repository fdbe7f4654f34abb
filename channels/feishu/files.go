package feishu

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/pace"
	"github.com/ohmo-dev/ohmo/internal/files/media"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	smallFile     = 2 << 20
	maxPicture    = 10 << 20
	maxFile       = 30 << 20
	uploadTimeout = 10 * time.Minute
)

// SendFile implements [channels.FileSender].
func (c *Channel) SendFile(ctx context.Context, m channels.Outgoing, f channels.File) (string, error) {
	return c.StreamFile(ctx, m, f.Name, f.Content())
}

// StreamFile implements [channels.FileStreamer].
func (c *Channel) StreamFile(ctx context.Context, m channels.Outgoing, name string, content *io.SectionReader) (string, error) {
	name = cmp.Or(clip.Line(name, 250), "file")
	switch {
	case content.Size() == 0:
		return "", permanent(fmt.Errorf("%q is empty, and Feishu takes no empty file", name))
	case content.Size() > maxFile:
		return "", permanent(fmt.Errorf("%w: %q is over Feishu's limit of 30 MB", channels.ErrTooLarge, name))
	}
	// History tells a file by its name. It cannot tell one picture or voice note from another.
	id, err := c.earlierCopy(ctx, m, func(e envelope) bool {
		attached := e.read().attachments
		return (e.kind == "file" || e.kind == "media") && len(attached) == 1 && attached[0].Name == name
	})
	if id != "" || err != nil {
		return id, err
	}
	var l messageBody
	err = c.paced(ctx, m.To, pace.Cost{}, func() (err error) {
		l, err = c.upload(ctx, name, content)
		return err
	})
	if err != nil {
		return "", sendError(err)
	}
	l.uuid = uuidOf(m.Key)
	id, err = c.deliver(ctx, m, l)
	c.notePosted(id, m.To)
	return id, sendError(err)
}

func (c *Channel) upload(ctx context.Context, name string, content *io.SectionReader) (messageBody, error) {
	// The SDK holds the whole request in memory, so large files go one at a time.
	if content.Size() > smallFile {
		select {
		case c.uploading <- struct{}{}:
			defer func() { <-c.uploading }()
		case <-ctx.Done():
			return messageBody{}, ctx.Err()
		}
	}
	start, _ := io.ReadAll(io.NewSectionReader(content, 0, 512)) // A failure shows again in the upload.
	ctx, cancel := context.WithTimeout(ctx, uploadTimeout)
	defer cancel()
	if content.Size() <= maxPicture && strings.HasPrefix(http.DetectContentType(start), "image/") {
		resp, err := c.im.Image.Create(ctx, larkim.NewCreateImageReqBuilder().
			Body(&larkim.CreateImageReqBody{ImageType: new("message"), Image: io.NewSectionReader(content, 0, content.Size())}).Build())
		if !refused(err) { // a picture that is broken or too wide goes as a file
			return messageBody{kind: "image", content: encode(value(resp).Data)}, err
		}
	}
	// The type of an upload must fit the kind of its message.
	asFile := func(kind, fileType string, milliseconds *int) (messageBody, error) {
		resp, err := c.im.File.Create(ctx, larkim.NewCreateFileReqBuilder().
			Body(&larkim.CreateFileReqBody{FileType: &fileType, FileName: &name, Duration: milliseconds, File: io.NewSectionReader(content, 0, content.Size())}).Build())
		return messageBody{kind: kind, content: encode(value(resp).Data)}, err
	}
	if info := media.Probe(content); info.Kind == media.Voice || info.Extension == ".mp4" {
		kind, fileType := "audio", "opus"
		if info.Kind == media.Video {
			kind, fileType = "media", "mp4"
		}
		if body, err := asFile(kind, fileType, new(int(info.Duration.Milliseconds()))); !refused(err) {
			return body, err
		}
	}
	return asFile("file", "stream", nil)
}

// refOf names a message's attachment. kind is "image" or "file".
func refOf(kind, message, key string) string {
	if key == "" {
		return ""
	}
	return kind + "/" + message + "/" + key
}

// Download implements [channels.Downloader]. It goes round the SDK, which would
// hold the whole file in memory.
func (c *Channel) Download(ctx context.Context, ref string) (io.ReadCloser, error) {
	fields := strings.SplitN(ref, "/", 3)
	if len(fields) != 3 {
		return nil, fmt.Errorf("%w: %q names no Feishu attachment", channels.ErrGone, ref)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("%s/open-apis/im/v1/messages/%s/resources/%s?type=%s",
		c.cfg.BaseURL, url.PathEscape(fields[1]), url.PathEscape(fields[2]), url.QueryEscape(fields[0])), nil)
	if err != nil {
		return nil, err
	}
	resp, err := c.api.authorised(req, true)
	switch {
	case hasCode(err, codeFileTooLarge):
		return nil, channels.ErrTooLarge
	case refused(err) || lacksRights(err):
		return nil, fmt.Errorf("%w: %w", channels.ErrGone, err)
	case err != nil:
		return nil, err
	}
	return resp.Body, nil
}
