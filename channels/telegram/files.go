package telegram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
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
	// A self-hosted server in local mode gives a path on its own disk, in a folder that is named after the token.
	path := filepath.ToSlash(file.FilePath)
	for _, folder := range []string{c.api.token, strings.Replace(c.api.token, ":", "~", 1)} {
		if before, within, found := strings.Cut(path, "/"+folder+"/"); found {
			return c.api.openLocal(ctx, before+"/"+folder, within)
		}
	}
	return c.api.fetch(ctx, path)
}

// openLocal reads nothing outside dir, so that a server cannot name another of this machine's files.
// If dir is not here, a web server in front of the Bot API's may have it under either of two paths.
func (a *api) openLocal(ctx context.Context, dir, within string) (io.ReadCloser, error) {
	file, diskErr := os.OpenInRoot(filepath.FromSlash(dir), filepath.FromSlash(within))
	if diskErr == nil {
		return file, nil
	}
	body, err := a.fetch(ctx, within)
	if err != nil {
		body, err = a.fetch(ctx, dir+"/"+within)
	}
	if errors.Is(err, channels.ErrGone) {
		err = fmt.Errorf("%w, and ohmo cannot read it on disk: %s", err, a.mask(diskErr.Error()))
	}
	return body, err
}

func (a *api) fetch(ctx context.Context, path string) (io.ReadCloser, error) {
	resp, err := httpclient.Do(ctx, a.client, http.MethodGet, a.files+strings.TrimPrefix(path, "/"), nil, nil)
	if err != nil {
		return nil, a.unreachable(err)
	}
	switch resp.StatusCode {
	case http.StatusOK:
		return resp.Body, nil
	case http.StatusNotFound:
		err = fmt.Errorf("%w: the Bot API server does not serve the file; a self-hosted one needs --local and a folder that ohmo shares", channels.ErrGone)
	default:
		err = a.unreachable(errors.New("the file came with HTTP " + resp.Status))
	}
	return nil, errors.Join(err, resp.Body.Close())
}
