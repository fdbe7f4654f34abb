package localchat

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/web"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/internal/chatapi"
)

const (
	maxTextBytes = 1 << 20
	// maxPostBytes allows for the largest file, in base64.
	maxPostBytes = 72 << 20
	maxFiles     = 10
)

func (a API) post(w http.ResponseWriter, r *http.Request) {
	p, err := a.readPost(web.Body(w, r, maxPostBytes))
	switch {
	case errors.Is(err, errPostLimits):
		web.Fail(w, http.StatusBadRequest, errPostLimits.Error())
		return
	case errors.As(err, new(*fs.PathError)), errors.As(err, new(*os.LinkError)):
		web.Unavailable(w)
		return
	case err != nil:
		web.RefuseBody(w, err)
		return
	}
	m := channels.Message{
		Key: cmp.Or(p.ID, rand.Text()), In: people.Local, Text: p.Text,
		From: channels.Sender{ID: people.Local.Chat, Timezone: p.Timezone, Language: p.Language},
	}
	line := chatapi.Line{From: "user", Text: a.Router.Outbox.Secrets.Remove(p.Text)}
	for _, f := range p.Files {
		line.Files = append(line.Files, chatapi.File{ID: f.ID, Name: f.Name, Voice: f.Voice})
	}
	m.ID, line.Files, err = a.Channel.addWithFiles(r.Context(), "in:"+m.Key, line)
	for _, f := range line.Files {
		kind := "file"
		if f.Voice {
			kind = channels.VoiceNote
		}
		m.Attachments = append(m.Attachments, channels.Attachment{Kind: kind, Name: f.Name, Ref: f.ID})
	}
	if err == nil {
		err = a.Receiver.Message(r.Context(), m)
		a.Channel.changes.announce()
	}
	web.Answer(w, chatapi.Post{ID: m.Key, Text: line.Text}, err)
}

// readPost writes a post's files to disk as they arrive. If it fails, none of them stays.
func (a API) readPost(body io.Reader) (p chatapi.Post, err error) {
	var kept []string
	defer func() {
		for _, id := range kept {
			if err != nil || !slices.ContainsFunc(p.Files, func(f chatapi.Upload) bool { return f.ID == id }) {
				_ = os.Remove(a.Channel.path(id)) // It only takes up room.
			}
		}
	}()
	keep := func(content io.Reader) (string, error) {
		if len(kept) == maxFiles {
			return "", errPostLimits
		}
		id, err := a.Channel.keep(content)
		kept = append(kept, id)
		return id, err
	}
	rest, err := withoutFiles(body, keep)
	if err == nil {
		err = json.Unmarshal(rest, &p)
	}
	for i, f := range p.Files {
		if err == nil && f.ID == "" { // A file with no data is an empty one.
			p.Files[i].ID, err = keep(http.NoBody)
		}
	}
	if err == nil && (len(p.Text) > maxTextBytes || len(p.ID) > 100 || strings.TrimSpace(p.Text) == "" && len(p.Files) == 0) {
		err = errPostLimits
	}
	return p, err
}
