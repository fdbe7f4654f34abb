package telegramtest

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

const maxDownload = 20 << 20

// Attaching sends a file that the bot can fetch, with the text as its caption.
// Messages with the same album, unless it is empty, were posted as one.
func Attaching(f chattest.File, album string) Option {
	return func(d *draft) { d.attached, d.album = &f, album }
}

// attach is called with the lock held.
func (s *Server) attach(w *wireMessage, f chattest.File) {
	id := fmt.Sprint("file-", len(s.files))
	f.Size = max(f.Size, int64(len(f.Data)))
	s.files[id] = f
	switch file := (wireFile{ID: id, Size: f.Size}); {
	case f.Picture:
		w.Photo = []wireFile{{ID: "thumbnail", Size: 1}, file}
	case f.Voice:
		w.Voice = &file
	default:
		file.Name = f.Name
		w.Document = &file
	}
	w.Caption, w.CaptionEntities, w.Text, w.Entities = w.Text, w.Entities, "", nil
}

// RunLocally acts as a self-hosted server with --local does: it puts files under dir, and serves none.
func (s *Server) RunLocally(dir string) {
	defer s.Change()()
	s.localDir = dir
}

func (s *Server) getFile(c *Call) (any, *Error) {
	id := c.Params["file_id"]
	switch f, ok := s.files[id]; {
	case !ok:
		return nil, badRequest("invalid file_id")
	case s.localDir != "":
		// The server writes "~" where a file system takes no colon.
		path := filepath.Join(s.localDir, strings.Replace(s.Token, ":", "~", 1), "documents", id)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, f.Data, 0o600)); err != nil {
			return nil, badRequest(err.Error())
		}
		return wireFile{ID: id, Path: path}, nil
	case f.Size > maxDownload:
		return nil, badRequest("file is too big")
	}
	return wireFile{ID: id, Path: "documents/" + id}, nil
}

func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	s.Mu.Lock()
	f, ok := s.files[strings.TrimPrefix(r.URL.Path, "/file/bot"+s.Token+"/documents/")]
	ok = ok && s.localDir == ""
	s.Mu.Unlock()
	if !ok {
		http.NotFound(w, r)
		return
	}
	_, _ = w.Write(append(bytes.Clone(f.Data), make([]byte, f.Size-int64(len(f.Data)))...)) // the caller may have been killed
}

func (in *chat) sendPhoto(c *Call) (any, *Error) {
	if c.file == nil || len(c.file.Data) > 10<<20 || !strings.HasPrefix(http.DetectContentType(c.file.Data), "image/") {
		return nil, badRequest("IMAGE_PROCESS_FAILED")
	}
	c.file.Picture = true
	return in.post(c, &Message{Version: Version{At: c.At}, File: c.file})
}

// sendMedia posts a file in a format that its method does not take as a document, as Telegram does.
func (in *chat) sendMedia(c *Call) (any, *Error) {
	if f := c.file; f != nil {
		isAudio := bytes.HasPrefix(f.Data, []byte("ID3")) || chattest.IsMP4(f.Data)
		f.Voice = c.Method == "sendVoice" && (isAudio || chattest.IsOpus(f.Data))
		f.Plays = f.Voice || c.Method == "sendAudio" && isAudio || c.Method == "sendVideo" && chattest.IsMP4(f.Data)
	}
	return in.sendDocument(c)
}
