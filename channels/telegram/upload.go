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
)

// upload posts a file with a method such as sendDocument, and returns the message's id.
// It goes round the SDK, which would hold the whole request in memory.
func (a *api) upload(ctx context.Context, method, field string, to place, name string, content *io.SectionReader) (int, error) {
	// The form is written without the file's content, which cannot fail, and is cut where that belongs.
	var frame bytes.Buffer
	form := multipart.NewWriter(&frame)
	_ = form.WriteField("chat_id", strconv.FormatInt(to.chat, 10))
	if to.thread != 0 {
		_ = form.WriteField("message_thread_id", strconv.Itoa(to.thread))
	}
	_, _ = form.CreateFormFile(field, name)
	cut := frame.Len()
	_ = form.Close()
	open := func() (io.ReadCloser, error) {
		return io.NopCloser(io.MultiReader(
			bytes.NewReader(frame.Bytes()[:cut]), io.NewSectionReader(content, 0, content.Size()), bytes.NewReader(frame.Bytes()[cut:]))), nil
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, a.root+method, nil)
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
