package feishutest

import (
	"bytes"
	"image"
	_ "image/gif" // the formats that an upload is checked for
	_ "image/jpeg"
	_ "image/png"
	"io"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

const (
	maxImage    = 10 << 20
	maxUpload   = 30 << 20
	maxDownload = 100 << 20
)

// store returns the file's key.
func (s *Server) store(f chattest.File) string {
	key := s.newID("file_v3_")
	if f.Picture {
		key = s.newID("img_v3_")
	}
	s.files[key] = f
	return key
}

func (r *request) upload(field string, limit int) ([]byte, *refusal) {
	part, _, err := r.FormFile(field)
	if err != nil {
		return nil, refuse(234001, "Invalid request param: %v", err)
	}
	defer part.Close()
	switch data, _ := io.ReadAll(part); {
	case len(data) == 0:
		return nil, refuse(234010, "File's size can't be 0.")
	case len(data) > limit:
		return nil, refuse(234006, "The file size exceed the max value.")
	default:
		return data, nil
	}
}

func (s *Server) uploadImage(r *request) *refusal {
	data, no := r.upload("image", maxImage)
	if no != nil {
		return no
	}
	if r.FormValue("image_type") != "message" {
		return refuse(234001, "Invalid request param: image_type")
	}
	if _, _, err := image.DecodeConfig(bytes.NewReader(data)); err != nil {
		return refuse(234011, "Can't regonnize the image format.")
	}
	r.answer["data"] = object{"image_key": s.store(chattest.File{Data: data, Picture: true})}
	return nil
}

func (s *Server) uploadFile(r *request) *refusal {
	data, no := r.upload("file", maxUpload)
	if no != nil {
		return no
	}
	f, kind := chattest.File{Name: r.FormValue("file_name"), Data: data}, r.FormValue("file_type")
	f.Voice = kind == "opus" && chattest.IsOpus(data)
	f.Plays = f.Voice || kind == "mp4" && chattest.IsMP4(data)
	if kind != "stream" && !f.Plays || f.Name == "" {
		return refuse(234001, "Invalid request param: file_type or file_name")
	}
	r.answer["data"] = object{"file_key": s.store(f)}
	return nil
}

func (s *Server) download(r *request) *refusal {
	m, no := s.named(r, nil)
	if no != nil {
		return no
	}
	f, stored := s.files[r.PathValue("key")]
	holds := func(m *message) bool { return strings.Contains(m.content, r.PathValue("key")) }
	switch kind := r.FormValue("type"); {
	// Feishu's documents promise nothing from a merged forward. Users report that pictures come under its own id.
	case m.kind == "interactive" || m.parts != nil && !f.Picture:
		return refuse(234043, "Unsupported message type.")
	case !stored || !holds(m) && !slices.ContainsFunc(m.parts, holds):
		return refuse(234003, "File not in message.")
	case f.Picture && kind != "image" || !f.Picture && kind != "file":
		return refuse(234001, "Invalid request param: type")
	case f.Size > maxDownload:
		return refuse(234037, "Downloaded file size exceeds limit.")
	}
	r.file = io.LimitReader(loopback.Padded(f.Data), max(f.Size, int64(len(f.Data))))
	return nil
}
