package matrix

import (
	"cmp"
	"context"
	"fmt"
	"image"
	_ "image/gif" // Apps need a picture's size to lay it out.
	_ "image/jpeg"
	_ "image/png"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/matrix/internal/e2ee"
	"github.com/ohmo-dev/ohmo/internal/files/media"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const binaryType = "application/octet-stream"

// SendFile implements [channels.FileSender].
func (c *Channel) SendFile(ctx context.Context, m channels.Outgoing, f channels.File) (string, error) {
	return c.StreamFile(ctx, m, f.Name, f.Content())
}

// StreamFile implements [channels.FileStreamer]. For an encrypted room, the server learns neither the file's name nor its content.
func (c *Channel) StreamFile(ctx context.Context, m channels.Outgoing, name string, file *io.SectionReader) (string, error) {
	return c.deliver(ctx, m, func(at place) (message content, err error) {
		message = describeFile(cmp.Or(clip.Line(name, 255), "file"), file)
		whole := io.NewSectionReader(file, 0, file.Size())
		if at.encryption() == nil {
			message.URL, err = c.upload(ctx, payload{whole, file.Size(), message.Info.MediaType})
		} else {
			message.File, err = e2ee.EncryptFile(whole, func(sealed io.Reader) (string, error) {
				return c.upload(ctx, payload{sealed, file.Size(), binaryType})
			})
		}
		return message, err
	})
}

func describeFile(name string, file *io.SectionReader) content {
	start := make([]byte, 512)
	n, _ := file.ReadAt(start, 0) // A short file is no error, and a broken one fails when it is uploaded.
	mediaType, _, _ := mime.ParseMediaType(http.DetectContentType(start[:n]))
	info := media.Probe(file)
	m := content{Kind: "m.file", Body: name, FileName: name, Mentions: &mentions{}, Info: fileInfo{
		MediaType: mediaType, Size: file.Size(), Millis: info.Duration.Milliseconds(), Width: info.Width, Height: info.Height,
	}}
	switch {
	case info.Kind == media.Voice:
		m.Kind, m.Info.MediaType, m.Voice, m.Audio = "m.audio", "audio/ogg", &struct{}{}, &recording{m.Info.Millis, []int{}}
		for _, level := range info.Waveform {
			m.Audio.Waveform = append(m.Audio.Waveform, 4*int(level)) // Matrix's levels go up to 1,024.
		}
	case info.Kind == media.Video:
		m.Kind, m.Info.MediaType = "m.video", "video/mp4"
	case info.Extension != "":
		types := map[string]string{".mp3": "audio/mpeg", ".m4a": "audio/mp4", ".wav": "audio/wav", ".flac": "audio/flac", ".ogg": "audio/ogg"}
		m.Kind, m.Info.MediaType = "m.audio", cmp.Or(types[info.Extension], mediaType)
	case strings.HasPrefix(mediaType, "image/"):
		size, _, _ := image.DecodeConfig(io.NewSectionReader(file, 0, file.Size())) // It is optional.
		m.Kind, m.Info.Width, m.Info.Height = "m.image", size.Width, size.Height
	}
	return m
}

func (c *Channel) upload(ctx context.Context, file payload) (address string, err error) {
	as, err := c.signIn(ctx)
	if err != nil {
		return "", err
	}
	// A server may hang up on a file that is too large, which would pass for a network failure.
	var limits struct {
		Size int64 `json:"m.upload.size"`
	}
	if c.callAs(ctx, as, http.MethodGet, v1("media", "config"), nil, &limits) == nil && limits.Size > 0 && file.size > limits.Size {
		return "", permanent(fmt.Errorf("%w: the Matrix server takes up to %.0f MB", channels.ErrTooLarge, float64(limits.Size)/(1<<20)))
	}
	if file.size == 0 {
		file.content = http.NoBody
	}
	answer, err := c.open(ctx, as, http.MethodPost, "/_matrix/media/v3/upload", file)
	if err != nil {
		return "", err
	}
	var uploaded struct {
		Address string `json:"content_uri"`
	}
	err = decodeAnswer(answer, &uploaded)
	return uploaded.Address, err
}

// fileRef names the nth file of an event. It cannot hold the file's address, which is of no use without its key.
func fileRef(room, event string, n int) string {
	return strconv.Itoa(n) + separator + messageID(room, event)
}

// Download implements [channels.Downloader]. Every file comes through the bot's own homeserver.
func (c *Channel) Download(ctx context.Context, ref string) (io.ReadCloser, error) {
	body, err := c.download(ctx, ref)
	if isPermanent(err) && statusOf(err) != http.StatusRequestEntityTooLarge {
		err = fmt.Errorf("%w: %w", channels.ErrGone, err)
	}
	return body, err
}

func (c *Channel) download(ctx context.Context, ref string) (io.ReadCloser, error) {
	number, id := splitID(ref)
	room, eventID := splitID(id)
	e, err := c.readEvent(ctx, room, eventID)
	if err != nil {
		return nil, err
	}
	message := e.content()
	if message.Relation.Type == relReplace && message.New != nil {
		message = *message.New
	}
	n, _ := strconv.Atoi(number) // The bot wrote it.
	files := message.files()
	if n < 0 || n >= len(files) {
		return nil, channels.ErrGone
	}
	server, file, ok := files[n].address()
	if !ok {
		return nil, channels.ErrGone
	}
	as, err := c.signIn(ctx)
	if err != nil {
		return nil, err
	}
	body, err := c.open(ctx, as, http.MethodGet, v1("media", "download", server, file), payload{})
	if err != nil || files[n].File == nil {
		return body, err
	}
	return e2ee.DecryptFile(body, files[n].File)
}

// files returns the items of a gallery, or else the message itself.
func (m content) files() []content {
	if len(m.Items) > 0 {
		return m.Items
	}
	return []content{m}
}

// address takes apart a file's mxc:// URL.
func (m content) address() (server, id string, ok bool) {
	rest, isMXC := strings.CutPrefix(cmp.Or(decode[content](m.File).URL, m.URL), "mxc://")
	server, id, ok = strings.Cut(rest, "/")
	return server, id, ok && isMXC
}
