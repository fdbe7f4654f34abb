package telegram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-telegram/bot"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/pace"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	maxFile       = 50 << 20
	maxPhoto      = 10 << 20
	uploadTimeout = 10 * time.Minute
)

// SendFile implements [channels.FileSender].
func (c *Channel) SendFile(ctx context.Context, m channels.Outgoing, f channels.File) (string, error) {
	return c.StreamFile(ctx, m, f.Name, f.Content())
}

// StreamFile implements [channels.FileStreamer].
func (c *Channel) StreamFile(ctx context.Context, m channels.Outgoing, name string, content *io.SectionReader) (string, error) {
	asked, err := placeOf(m.To)
	if err != nil {
		return "", err
	}
	if content.Size() > maxFile {
		return "", permanent(fmt.Errorf("%q is over Telegram's limit of 50 MB", name))
	}
	name = cmp.Or(clip.Line(name, 255), "file")
	shown := presentationOf(content)
	var sent int
	reached, err := c.tryPlaces(asked, func(to place) error {
		return c.call(ctx, to.chat, pace.Cost{InChat: true}, uploadTimeout, func(ctx context.Context) (err error) {
			sent, err = c.api.upload(ctx, shown, to, name, content)
			// A picture of an odd shape can still go as a file, and so can a voice note for someone who takes none.
			if shown.method != asDocument.method && refused(err, shown.field, "image", "type of file") {
				sent, err = c.api.upload(ctx, asDocument, to, name, content)
			}
			return err
		})
	})
	if err != nil {
		return "", err
	}
	return messageID(asked, reached, sent), nil
}

// Download implements [channels.Downloader].
func (c *Channel) Download(ctx context.Context, ref string) (io.ReadCloser, error) {
	file, err := c.sdk.GetFile(ctx, &bot.GetFileParams{FileID: ref})
	switch {
	case refused(err, "too big"):
		return nil, channels.ErrTooLarge
	case refused(err, "file_id", "not found"):
		return nil, channels.ErrGone
	case err != nil:
		return nil, unwrapSDK(err)
	}
	resp, err := httpclient.Do(ctx, c.api.client, http.MethodGet, c.api.files+strings.TrimPrefix(file.FilePath, "/"), nil, nil)
	if err != nil {
		return nil, c.api.unreachable(err)
	}
	if resp.StatusCode != http.StatusOK {
		return nil, errors.Join(c.api.unreachable(errors.New("the file came with HTTP "+resp.Status)), resp.Body.Close())
	}
	return resp.Body, nil
}
