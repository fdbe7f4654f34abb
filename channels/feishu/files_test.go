package feishu

import (
	"bytes"
	"image"
	"image/png"
	"io"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

func TestAttachmentsAreFetchedOnlyWhenAskedFor(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		files := []chattest.File{{Data: []byte("pixels"), Picture: true}, {Name: "a.json", Data: []byte(`{"code":1}`)}, {Name: "film", Size: 101 << 20}}
		id := f.feishu.Say(chattest.Post{User: alice, In: f.dm, Text: "look", Files: files})
		attached := f.wantHeard("look")[0].Attachments
		equal(t, "downloads", f.feishu.Downloads(), 0)

		f.configure(func(*Config) {})
		for i, file := range files[:2] {
			body, err := f.Download(t.Context(), attached[i].Ref)
			must(t, err)
			data, err := io.ReadAll(body)
			must(t, err)
			must(t, body.Close())
			equal(t, "the content", string(data), string(file.Data))
		}
		_, err := f.Download(t.Context(), attached[2].Ref)
		wantError(t, err, channels.ErrTooLarge)
		f.feishu.Recall(id)
		_, err = f.Download(t.Context(), attached[0].Ref)
		wantError(t, err, channels.ErrGone)
	})
}

func TestOnlyASoundPictureGoesAsAPicture(t *testing.T) {
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	bubble(t, func(t *testing.T, f *fixture) {
		for i, file := range []channels.File{
			{Name: "chart.png", Data: picture.Bytes()}, {Name: "cut.png", Data: picture.Bytes()[:12]}, {Name: `报告 "1".txt`, Data: []byte("words")},
		} {
			f.feishu.ExpireTokens() // an upload must survive being made twice
			_, err := f.SendFile(t.Context(), channels.Outgoing{To: at(f.dm)}, file)
			must(t, err)
			got := f.feishu.Messages(f.dm)[i].Files[0]
			if got.Picture != (i == 0) || !bytes.Equal(got.Data, file.Data) || !got.Picture && got.Name != file.Name {
				t.Errorf("%s arrived as %+v", file.Name, got)
			}
		}
	})
}

func TestAFileThatFeishuCannotTakeIsRefusedForGood(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		_, err := f.SendFile(t.Context(), channels.Outgoing{To: at(f.dm)}, channels.File{Name: "empty"})
		equal(t, "permanent", advice(t, err).Permanent, true)
		_, err = f.SendFile(t.Context(), channels.Outgoing{To: at(f.dm)}, channels.File{Name: "film", Data: make([]byte, maxFile+1)})
		equal(t, "permanent", advice(t, err).Permanent, true)
		wantError(t, err, channels.ErrTooLarge)
		equal(t, "uploads", len(f.feishu.Calls("file")), 0)
	})
}

func TestNoSecondCopyOfAFile(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		m, file := channels.Outgoing{To: at(f.dm), Key: "key", MaybeSentSince: time.Now()}, channels.File{Name: "a.txt", Data: []byte("a")}
		for _, delay := range []time.Duration{0, time.Minute, 2 * time.Hour} {
			pass(delay)
			id, err := f.SendFile(t.Context(), m, file)
			must(t, err)
			equal(t, "the id", id, f.wantShown(f.dm, "")[0].ID)
		}
	})
}
