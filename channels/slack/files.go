package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/slack-go/slack"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/pace"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const uploadTimeout = 10 * time.Minute

// SendFile implements [channels.FileSender]. It returns the file's id, since
// Slack makes the message later.
func (c *Channel) SendFile(ctx context.Context, m channels.Outgoing, f channels.File) (string, error) {
	return c.StreamFile(ctx, m, f.Name, f.Content())
}

// StreamFile implements [channels.FileStreamer].
func (c *Channel) StreamFile(ctx context.Context, m channels.Outgoing, name string, content *io.SectionReader) (string, error) {
	name = cmp.Or(clip.Line(name, 255), "file")
	if content.Size() == 0 {
		return "", permanent(fmt.Errorf("%q is empty, and Slack takes no empty files", name))
	}
	to, err := c.timelineOf(ctx, m.To)
	if err != nil {
		return "", err
	}
	if !m.MaybeSentSince.IsZero() {
		// An upload takes no tag, so its name and size must do.
		sent, err := c.findCopy(ctx, to, m.MaybeSentSince, func(old message) bool {
			return len(old.Files) == 1 && old.Files[0].Name == name && old.Files[0].Size == content.Size()
		})
		if err != nil {
			return "", err
		}
		if sent != nil {
			return sent.Files[0].ID, nil
		}
	}
	id, err := c.upload(ctx, name, content)
	if refused(err, "missing_scope") {
		return "", permanent(err) // trying again would hold up the chat's other messages
	} else if err != nil {
		return "", sendError(err)
	}
	err = inThread(to, func(to timeline) error {
		return paced(ctx, c.posts, to.chat, pace.Cost{InChat: true}, func(ctx context.Context) error {
			_, err := c.sdk.CompleteUploadExternalContext(ctx, slack.CompleteUploadExternalParameters{
				Files: []slack.FileSummary{{ID: id, Title: name}}, Channel: to.chat, ThreadTimestamp: string(to.thread),
			})
			return err
		})
	})
	if err != nil {
		return "", err
	}
	return id, nil
}

// upload stores a file that nobody sees yet.
func (c *Channel) upload(ctx context.Context, name string, content *io.SectionReader) (id string, err error) {
	ctx, cancel := context.WithTimeout(ctx, uploadTimeout)
	defer cancel()
	slot, err := c.sdk.GetUploadURLExternalContext(ctx, slack.GetUploadURLExternalParameters{FileName: name, FileSize: int(content.Size())})
	if err != nil {
		return "", err
	}
	return slot.FileID, c.sdk.UploadToURL(ctx, slack.UploadToURLParameters{UploadURL: slot.UploadURL, Filename: name, Reader: content})
}

// Download implements [channels.Downloader]. A ref is a file's id.
func (c *Channel) Download(ctx context.Context, ref string) (io.ReadCloser, error) {
	asking, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	info, _, _, err := c.sdk.GetFileInfoContext(asking, ref, 1, 1)
	if refused(err, "file_not_found", "file_deleted", "not_visible", "access_denied", "missing_scope") {
		return nil, fmt.Errorf("%w: %w", channels.ErrGone, err)
	} else if err != nil {
		return nil, sendError(err)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, cmp.Or(info.URLPrivateDownload, info.URLPrivate), nil)
	if err != nil || !c.api.trusts(req.URL) {
		return nil, fmt.Errorf("%w: the file is not kept by Slack", channels.ErrGone)
	}
	req.Header.Set("Authorization", "Bearer "+c.api.token)
	resp, err := c.api.client.Do(req)
	if err != nil {
		return nil, c.api.unreachable(err)
	}
	switch status := resp.StatusCode; {
	case resp.Request.URL.Query().Get("redir") == req.URL.Path:
		err = fmt.Errorf("%w: Slack sent its sign-in page; check that the bot token has the scope files:read", channels.ErrGone)
	case status == http.StatusOK:
		return resp.Body, nil
	case status == http.StatusForbidden || status == http.StatusNotFound || status == http.StatusGone:
		err = fmt.Errorf("%w: Slack answered HTTP %d", channels.ErrGone, status)
	default:
		err = c.api.unreachable(errors.New("the answer to a download was HTTP " + resp.Status))
	}
	_ = resp.Body.Close()
	return nil, err
}
