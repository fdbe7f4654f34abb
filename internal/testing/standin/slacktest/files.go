package slacktest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

type file struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	MIME    string `json:"mimetype"`
	Subtype string `json:"subtype,omitempty"`
	Size    int64  `json:"size"`
	URL     string `json:"url_private_download"`

	data   []byte
	shared bool
}

func (s *Server) newFile(given chattest.File) *file {
	f := &file{ID: s.newID("F"), Name: given.Name, MIME: "application/octet-stream", Size: cmp.Or(given.Size, int64(len(given.Data))), data: given.Data}
	f.URL = s.URL + "/files-pri/" + f.ID
	if given.Picture {
		f.MIME = "image/png"
	}
	if given.Voice {
		f.MIME, f.Subtype = "audio/mp4", "slack_audio"
	}
	s.files[f.ID] = f
	return f
}

// MoveFile says that a file is to be fetched from another address. The server's
// own /moved?to=URL redirects.
func (s *Server) MoveFile(id, address string) {
	defer s.Change()()
	s.files[id].URL = address
}

func (s *Server) fileInfo(r *request) reply {
	if f := s.files[r.Get("file")]; f != nil {
		return reply{"file": f}
	}
	return refusal("file_not_found")
}

func (s *Server) serveDownload(w http.ResponseWriter, r *http.Request) {
	unlock := s.Change()
	s.downloads++
	f, allowed := s.files[r.PathValue("file")], slices.Contains(s.Scopes, "files:read")
	unlock()
	switch {
	case !allowed || r.Header.Get("Authorization") != "Bearer "+BotToken:
		http.Redirect(w, r, "/?redir="+url.QueryEscape(r.URL.Path), http.StatusFound)
	case f == nil:
		http.NotFound(w, r)
	default:
		w.Header().Set("Content-Length", strconv.FormatInt(f.Size, 10))
		_, _ = io.CopyN(w, loopback.Padded(f.data), f.Size)
	}
}

func (s *Server) startUpload(r *request) reply {
	size, _ := strconv.ParseInt(r.Get("length"), 10, 64)
	if size <= 0 || r.Get("filename") == "" {
		return refusal("invalid_arguments")
	}
	f := s.newFile(chattest.File{Name: r.Get("filename"), Size: size})
	return reply{"file_id": f.ID, "upload_url": s.URL + "/upload/" + f.ID}
}

func (s *Server) serveUpload(w http.ResponseWriter, r *http.Request) {
	var data []byte
	part, _, err := r.FormFile("file")
	if err == nil {
		defer part.Close()
		data, err = io.ReadAll(part)
	}
	unlock := s.Change()
	f := s.files[r.PathValue("file")]
	whole := err == nil && f != nil && int64(len(data)) == f.Size
	if whole {
		f.data, f.MIME = data, http.DetectContentType(data)
	}
	unlock()
	if !whole {
		http.Error(w, "the upload is not what was announced", http.StatusBadRequest)
		return
	}
	fmt.Fprint(w, "OK - ", len(data))
}

func (s *Server) completeUpload(r *request) reply {
	var listed []struct{ ID string }
	if json.Unmarshal([]byte(r.Get("files")), &listed) != nil || len(listed) != 1 {
		return refusal("invalid_arguments")
	}
	f := s.files[listed[0].ID]
	if f == nil || f.data == nil || f.shared {
		return refusal("file_not_found")
	}
	c, refused := s.writable(r, r.Get("channel_id"))
	if refused != nil {
		return refused
	}
	f.shared = true
	shown := chattest.File{Name: f.Name, Data: f.data, Picture: strings.HasPrefix(f.MIME, "image/"), Plays: chattest.NamedAsMedia(f.Name)}
	s.publish(r, c, &message{Subtype: "file_share", Files: []*file{f}, view: chattest.Message{Files: []chattest.File{shown}}}, f.Name)
	return reply{"files": []*file{f}}
}
