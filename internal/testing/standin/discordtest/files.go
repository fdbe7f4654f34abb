package discordtest

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

func (s *Server) attach(f chattest.File) attachment {
	a := attachment{ID: s.newID(), Filename: f.Name, ContentType: "application/octet-stream", Size: cmp.Or(f.Size, int64(len(f.Data))), file: f}
	if sniffed := http.DetectContentType(f.Data); f.Picture && strings.HasPrefix(sniffed, "image/") {
		a.ContentType = sniffed
	} else if f.Picture {
		a.ContentType = "image/png"
	} else if f.Voice {
		a.ContentType = "audio/ogg"
	}
	return a
}

// upload reads a new message, which is multipart if it has files.
func (s *Server) upload(c *call, d *draft) (files []attachment, no *refusal) {
	kind, params, _ := mime.ParseMediaType(c.Header.Get("Content-Type"))
	if kind != "multipart/form-data" {
		if !c.decode(d) {
			return nil, refuse(400, 50109, "The request body contains invalid JSON.")
		}
		return nil, nil
	}
	for parts := multipart.NewReader(bytes.NewReader(c.body), params["boundary"]); ; {
		part, err := parts.NextPart()
		if err == io.EOF {
			return files, nil
		} else if err != nil {
			return nil, invalid("multipart")
		}
		switch data, err := io.ReadAll(part); {
		case len(data) > 20<<20:
			return nil, refuse(413, 40005, "Request entity too large")
		case err == nil && part.FormName() == fmt.Sprintf("files[%d]", len(files)) && part.FileName() != "":
			picture := slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(path.Ext(part.FileName())))
			files = append(files, s.attach(chattest.File{Name: part.FileName(), Data: data, Picture: picture, Plays: chattest.NamedAsMedia(part.FileName())}))
			if kind := part.Header.Get("Content-Type"); strings.HasPrefix(kind, "audio/") {
				files[len(files)-1].ContentType = kind
			}
		case err != nil || part.FormName() != "payload_json" || json.Unmarshal(data, d) != nil:
			return nil, invalid(part.FormName())
		}
	}
}

// makeVoice checks a new message that has the flag of a voice message.
func (s *Server) makeVoice(d draft, files []attachment) *refusal {
	switch {
	case d.Flags == nil || *d.Flags&flagVoice == 0:
		return nil
	case s.faults.NoVoice:
		return refuse(400, 50173, "You cannot send voice messages in this channel.")
	case d.Content != nil && *d.Content != "" || len(d.Components) > 0:
		return refuse(400, 50159, "Voice messages do not support additional content.")
	case len(files) != 1 || !strings.HasPrefix(files[0].ContentType, "audio/"):
		return refuse(400, 50160, "Voice messages must have a single audio attachment.")
	case len(d.Attachments) != 1 || d.Attachments[0].Seconds <= 0 || len(d.Attachments[0].Waveform) == 0 || len(d.Attachments[0].Waveform) > 256:
		return refuse(400, 50161, "Voice messages must have supporting metadata.")
	}
	files[0].file.Voice = true
	return nil
}

func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		s.T.Error("the token was sent to Discord's file server")
	}
	found := s.download(r.PathValue("room"), r.PathValue("id"))
	if expiry, _ := strconv.ParseInt(r.URL.Query().Get("ex"), 16, 64); found == nil || time.Now().Unix() > expiry {
		http.Error(w, "This content is no longer available.", http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Length", fmt.Sprint(found.Size))
	_, _ = io.CopyN(w, io.MultiReader(bytes.NewReader(found.file.Data), rand.Reader), found.Size)
}

func (s *Server) download(in, id string) *attachment {
	defer s.Change()()
	s.stats.Downloads++
	if r := s.rooms[in]; r != nil {
		for _, m := range r.messages {
			files := m.Attachments
			for _, forwarded := range m.Snapshots {
				files = slices.Concat(files, forwarded.Message.Attachments)
			}
			if i := slices.IndexFunc(files, func(a attachment) bool { return a.ID == id }); i >= 0 {
				return &files[i]
			}
		}
	}
	return nil
}
