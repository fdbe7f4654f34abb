package telegram

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"strconv"

	"github.com/ohmo-dev/ohmo/internal/files/media"
)

// presentation is a method that posts a file, with the form's field for that and any others.
type presentation struct {
	method, field string
	more          map[string]int
}

var asDocument = presentation{method: "sendDocument", field: "document"}

func presentationOf(content *io.SectionReader) presentation {
	start, _ := io.ReadAll(io.NewSectionReader(content, 0, 512)) // A failure shows again in the upload.
	if kind := http.DetectContentType(start); (kind == "image/png" || kind == "image/jpeg") && content.Size() <= maxPhoto {
		return presentation{method: "sendPhoto", field: "photo"}
	}
	switch info := media.Probe(content); info.Kind {
	case media.Voice:
		return presentation{"sendVoice", "voice", map[string]int{"duration": info.Seconds()}}
	case media.Audio:
		return presentation{"sendAudio", "audio", map[string]int{"duration": info.Seconds()}}
	case media.Video:
		return presentation{"sendVideo", "video", map[string]int{"duration": info.Seconds(), "width": info.Width, "height": info.Height}}
	}
	return asDocument
}

// upload posts a file, and returns the message's id.
// It goes round the SDK, which would hold the whole request in memory.
func (a *api) upload(ctx context.Context, shown presentation, to place, name string, content *io.SectionReader) (int, error) {
	// The form is written without the file's content, which cannot fail, and is cut where that belongs.
	var frame bytes.Buffer
	form := multipart.NewWriter(&frame)
	_ = form.WriteField("chat_id", strconv.FormatInt(to.chat, 10))
	if to.thread != 0 {
		_ = form.WriteField("message_thread_id", strconv.Itoa(to.thread))
	}
	for field, value := range shown.more {
		if value > 0 {
			_ = form.WriteField(field, strconv.Itoa(value))
		}
	}
	_, _ = form.CreateFormFile(shown.field, name)
	cut := frame.Len()
	_ = form.Close()
	open := func() (io.ReadCloser, error) {
		return io.NopCloser(io.MultiReader(
			bytes.NewReader(frame.Bytes()[:cut]), io.NewSectionReader(content, 0, content.Size()), bytes.NewReader(frame.Bytes()[cut:]))), nil
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, a.root+shown.method, nil)
	if err != nil {
		return 0, a.unreachable(err)
	}
	req.Body, _ = open()
	req.GetBody, req.ContentLength = open, int64(frame.Len())+content.Size()
	req.Header.Set("Content-Type", form.FormDataContentType())
	_, result, err := a.exchange(req)
	if err != nil {
		return 0, err
	}
	var sent struct {
		ID int `json:"message_id"`
	}
	if json.Unmarshal(result, &sent) != nil {
		return 0, a.unreachable(errors.New("the answer is not a message"))
	}
	return sent.ID, nil
}
