package localchat

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/router"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/gateway/internal/web"
	"github.com/ohmo-dev/ohmo/internal/chatmd"
)

// Path is where [API.Routes] is mounted.
const Path = "/api/v1/chat"

const (
	maxTextBytes = 1 << 20
	// maxPostBytes allows for the largest file, in base64.
	maxPostBytes = 72 << 20
	maxFiles     = 10
	// What this process changes in the chat ends a poll's wait at once. These are for the rest.
	checkBusy, checkIdle = 100 * time.Millisecond, time.Second
	longestPoll          = 25 * time.Second
)

// API is the chat's routes. Whoever reaches them is the owner.
type API struct {
	Channel  *Channel
	Router   *router.Router
	Receiver channels.Receiver
}

// Post is a message from the owner. A repeat with the same ID is taken once.
type Post struct {
	ID    string          `json:"id"`
	Text  string          `json:"text"`
	Files []channels.File `json:"files,omitempty"`
	// Timezone and Language are learnt at first contact.
	Timezone string `json:"timezone,omitempty"`
	Language string `json:"language,omitempty"`
}

// Click is a press of a button, and Toast its answer.
type Click struct {
	Data string `json:"data"`
}

// Toast is a few words of plain text.
type Toast struct {
	Text string `json:"text"`
}

// Update is what has changed since a revision.
type Update struct {
	Activity
	Setting
	Revision int64  `json:"revision"`
	Lines    []Line `json:"lines"`
}

// Line is a message, with the agent's Markdown parsed if the client asks for that.
type Line struct {
	store.Line
	Tree []chatmd.Node `json:"tree,omitempty"`
}

// Routes returns the handler to mount at [Path], behind a check of the caller.
func (a API) Routes() http.Handler {
	mux := chi.NewRouter()
	mux.Get("/", a.poll)
	mux.Get("/choices", func(w http.ResponseWriter, r *http.Request) {
		choices, err := a.choices(a.Channel.DB.Read(r.Context()))
		web.Answer(w, choices, err)
	})
	mux.Post("/messages", a.post)
	mux.Post("/clicks", a.click)
	mux.Get("/files/{id}", func(w http.ResponseWriter, r *http.Request) {
		// A file is never shown as a page of this origin.
		w.Header().Set("Content-Disposition", "attachment")
		w.Header().Set("Content-Security-Policy", "sandbox")
		if info, err := os.Stat(a.Channel.path(chi.URLParam(r, "id"))); err != nil || info.IsDir() {
			web.Fail(w, http.StatusNotFound, "there is no such file")
			return
		}
		http.ServeFile(w, r, a.Channel.path(chi.URLParam(r, "id")))
	})
	return mux
}

// poll answers at once, unless it is given the revision and the busy that the
// client has: then it waits for either to change. It asks the database, since
// another replica may make the change.
func (a API) poll(w http.ResponseWriter, r *http.Request) {
	after, _ := strconv.ParseInt(r.FormValue("after"), 10, 64) // Anything else means from the start.
	u := Update{Revision: after, Lines: []Line{}}
	tx, deadline := a.Channel.DB.Read(r.Context()), time.Now().Add(longestPoll)
	var lines []store.Line
	var err error
	for {
		changed := a.Channel.changes.next()
		if u.Activity, err = a.activity(tx); err == nil {
			lines, err = tx.Lines(after)
		}
		if err != nil || len(lines) > 0 || r.FormValue("busy") != strconv.FormatBool(u.Busy) || time.Now().After(deadline) {
			break
		}
		wait := checkIdle
		if u.Busy {
			wait = checkBusy
		}
		select {
		case <-changed:
		case <-time.After(wait):
		case <-r.Context().Done():
			return
		}
	}
	for _, l := range lines {
		line := Line{Line: l}
		if l.From == "agent" && r.FormValue("tree") == "true" {
			line.Tree = chatmd.Tree(l.Text)
		}
		u.Revision, u.Lines = max(u.Revision, l.Revision), append(u.Lines, line)
	}
	if err == nil {
		u.Setting, err = a.setting(tx)
	}
	if r.FormValue("tools") != "true" {
		u.Lines = slices.DeleteFunc(u.Lines, func(l Line) bool { return l.Call != nil })
	}
	web.Answer(w, u, err)
}

func (a API) post(w http.ResponseWriter, r *http.Request) {
	var p Post
	if !web.Read(w, r, maxPostBytes, &p) {
		return
	}
	if len(p.Text) > maxTextBytes || len(p.Files) > maxFiles || len(p.ID) > 100 || strings.TrimSpace(p.Text) == "" && len(p.Files) == 0 {
		web.Fail(w, http.StatusBadRequest, "a message has up to 1 MB of text or up to 10 files, and an id of up to 100 bytes")
		return
	}
	m := channels.Message{
		Key: cmp.Or(p.ID, rand.Text()), In: people.Local, Text: p.Text,
		From: channels.Sender{ID: people.Local.Chat, Timezone: p.Timezone, Language: p.Language},
	}
	line := store.Line{From: "user", Text: a.Router.Outbox.Secrets.Remove(p.Text)}
	for _, f := range p.Files {
		file, err := a.Channel.keep(f.Name, f.Data)
		if err != nil {
			web.Answer(w, Toast{}, err)
			return
		}
		line.Files, m.Attachments = append(line.Files, file), append(m.Attachments, channels.Attachment{Kind: "file", Name: f.Name, Ref: file.ID, Size: int64(len(f.Data))})
	}
	var err error
	if m.ID, err = a.Channel.add(r.Context(), "in:"+m.Key, line); err == nil {
		err = a.Receiver.Message(r.Context(), m)
		a.Channel.changes.announce()
	}
	web.Answer(w, Post{ID: m.Key, Text: line.Text}, err)
}

func (a API) click(w http.ResponseWriter, r *http.Request) {
	var c Click
	if web.Read(w, r, 1<<10, &c) {
		toast, err := a.Receiver.Click(r.Context(), channels.Click{From: channels.Sender{ID: people.Local.Chat}, Data: c.Data})
		a.Channel.changes.announce()
		web.Answer(w, Toast{toast}, err)
	}
}
