package localchat

import (
	"cmp"
	"math"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/receipt"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/localchat/chatlines"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/web"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/router"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/chatapi"
	"github.com/ohmo-dev/ohmo/internal/text/chatmd"
)

const (
	// What this process changes in the chat ends a poll's wait at once. These are for the rest.
	checkBusy, checkIdle = 100 * time.Millisecond, time.Second
	longestPoll          = 25 * time.Second
)

// API is the chat's routes. Whoever reaches them is the owner.
type API struct {
	Channel  *Channel
	Router   *router.Router
	Receipts *receipt.Service
	Receiver channels.Receiver
}

// Routes returns the handler to mount at [chatapi.Path], behind a check of the caller.
func (a API) Routes() http.Handler {
	mux := chi.NewRouter()
	mux.Get("/", a.get)
	mux.Get("/choices", func(w http.ResponseWriter, r *http.Request) {
		choices, err := a.choices(a.Channel.DB.Read(r.Context()))
		web.Answer(w, choices, err)
	})
	mux.Get("/current", reading(a, a.current))
	mux.Get("/output/{id}", reading(a, a.output))
	mux.Get("/conversations", reading(a, a.conversations))
	mux.Get("/changes", reading(a, a.changedFiles))
	mux.Get("/changes/{turn}", reading(a, a.diff))
	mux.Post("/push/key", a.pushKey)
	mux.Put("/push", a.subscribe)
	mux.Delete("/push", a.unsubscribe)
	mux.Post("/seen", a.seen)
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

// reading serves a route that changes nothing.
func reading[T any](a API, read func(*store.Tx, *http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := read(a.Channel.DB.Read(r.Context()), r)
		web.Answer(w, body, err)
	}
}

// number gives 0 for what is no number, which each route takes as "none".
func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

// get answers with the changes after a revision if it is given one, and otherwise with a page.
func (a API) get(w http.ResponseWriter, r *http.Request) {
	tx, read := a.Channel.DB.Read(r.Context()), a.page
	if r.FormValue("after") != "" || r.FormValue("busy") != "" {
		read = a.changes
	}
	u := chatapi.Update{Lines: []chatapi.Line{}}
	lines, err := read(tx, r, &u)
	for _, l := range lines {
		if l.From == "agent" && r.FormValue("tree") == "true" {
			l.Tree = chatmd.Tree(l.Text)
		}
		if l.Call == nil || r.FormValue("tools") == "true" {
			u.Lines = append(u.Lines, l)
		}
	}
	if err == nil {
		u.Status, err = a.status(tx)
	}
	web.Answer(w, u, err)
}

// page returns the latest lines, or those before one. It reads the revision first, so
// that a change made meanwhile comes again and is not missed.
func (a API) page(tx *store.Tx, r *http.Request, u *chatapi.Update) (lines []chatapi.Line, err error) {
	before := number(r.FormValue("before"))
	if u.Activity, err = a.activity(tx); err != nil {
		return nil, err
	}
	if u.Revision, err = chatlines.Revision(tx); err != nil {
		return nil, err
	}
	lines, more, err := chatlines.Before(tx, cmp.Or(before, math.MaxInt64), r.FormValue("tools") == "true")
	if more && len(lines) > 0 {
		u.Earlier = lines[0].ID
	}
	return lines, err
}

// changes answers at once, unless it is given the busy that the client has: then it waits for that or a line to change.
func (a API) changes(tx *store.Tx, r *http.Request, u *chatapi.Update) ([]chatapi.Line, error) {
	return a.poll(tx, r, u, func() (bool, error) { return r.FormValue("busy") != strconv.FormatBool(u.Busy), nil })
}

// poll waits until a line changes, or u differs from what the client has. It asks the
// database, since another replica may make the change.
func (a API) poll(tx *store.Tx, r *http.Request, u *chatapi.Update, differs func() (bool, error)) ([]chatapi.Line, error) {
	after := number(r.FormValue("after"))
	for deadline := time.Now().Add(longestPoll); ; {
		changed := a.Channel.changes.next()
		activity, err := a.activity(tx)
		if err != nil {
			return nil, err
		}
		lines, revision, more, err := chatlines.Changed(tx, after)
		u.Activity, u.Revision = activity, revision
		u.Busy = u.Busy || more
		if err != nil {
			return nil, err
		}
		if different, err := differs(); err != nil || different || revision > after || time.Now().After(deadline) {
			return lines, err
		}
		wait := checkIdle
		if u.Busy {
			wait = checkBusy
		}
		select {
		case <-changed:
		case <-time.After(wait):
		case <-r.Context().Done():
			return nil, r.Context().Err()
		}
	}
}

func (a API) click(w http.ResponseWriter, r *http.Request) {
	var c chatapi.Click
	if web.Read(w, r, 1<<10, &c) {
		toast, err := a.Receiver.Click(r.Context(), channels.Click{From: channels.Sender{ID: people.Local.Chat}, Data: c.Data})
		a.Channel.changes.announce()
		web.Answer(w, chatapi.Toast{Text: toast}, err)
	}
}
