package console

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/talk"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/web"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// apiCall is one request, within its transaction.
type apiCall struct {
	*API
	tx      *store.Tx
	request *http.Request
	lang.Lang
	// owner has no id if the request only reads, and nobody has been met yet.
	owner store.Person
}

// failure is a request that cannot be met as it stands.
type failure struct {
	code   int
	reason string
}

func (f failure) Error() string { return f.reason }

func missing(what string) error { return failure{http.StatusNotFound, "there is no such " + what} }

// done is the answer to a change, in plain text.
type done struct {
	Text string `json:"text"`
}

// look serves a route that changes nothing, and takes no lock.
func look[T any](a *API, handle func(*apiCall) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body T
		tx := a.DB.Read(r.Context())
		owner, err := tx.Owner()
		if err == nil {
			body, err = handle(&apiCall{a, tx, r, lang.From(r.Context()), *cmp.Or(owner, &store.Person{Name: "the owner", Owner: true})})
		}
		answer(a, w, r, body, err)
	}
}

// act serves a route in one transaction, which an error undoes.
func act[T any](a *API, handle func(*apiCall) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body T
		err := a.Update(r.Context(), func(tx *store.Tx) error {
			owner, err := a.People.Owner(tx)
			if err == nil {
				tx.ActFor(owner.ID)
				body, err = handle(&apiCall{a, tx, r, lang.From(r.Context()), owner})
			}
			return err
		})
		answer(a, w, r, body, err)
	}
}

// actOn is act for a route with a body, which is read before the transaction begins.
func actOn[In, Out any](a *API, handle func(*apiCall, In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var in In
		if web.Read(w, r, maxBodyBytes, &in) {
			act(a, func(v *apiCall) (Out, error) { return handle(v, in) })(w, r)
		}
	}
}

func answer[T any](a *API, w http.ResponseWriter, r *http.Request, body T, err error) {
	if f, ok := errors.AsType[failure](err); ok {
		if l := lang.From(r.Context()); f.code == http.StatusNotFound && l == lang.Chinese {
			f.reason = l.T("It is no longer there.")
		}
		web.Fail(w, f.code, f.reason)
		return
	}
	if refusal, ok := errors.AsType[people.Refusal](err); ok {
		web.Fail(w, http.StatusUnprocessableEntity, a.Secrets.Remove(string(refusal)))
		return
	}
	if err != nil && r.Context().Err() == nil {
		a.Log.Warn("a request of the console failed", "route", chi.RouteContext(r.Context()).RoutePattern(), "error", err)
	}
	web.Answer(w, body, err)
}

func (v *apiCall) param(name string) string { return chi.URLParam(v.request, name) }

// id is the number in the path, or 0, which nothing has.
func (v *apiCall) id() int64 {
	id, _ := strconv.ParseInt(v.param("id"), 10, 64)
	return id
}

func (v *apiCall) query(name string) string { return v.request.URL.Query().Get(name) }

// number reads a parameter of the query, from 0 to most.
func (v *apiCall) number(name string, usual, most int64) (int64, error) {
	n, err := strconv.ParseInt(cmp.Or(v.query(name), strconv.FormatInt(usual, 10)), 10, 64)
	if err != nil || n < 0 || n > most {
		return 0, failure{http.StatusBadRequest, fmt.Sprintf("%s must be a whole number from 0 to %d", name, most)}
	}
	return n, nil
}

// show prepares stored text for a reader: without secrets, and of up to limit bytes.
func (v *apiCall) show(text string, limit int) string {
	if text = v.Secrets.Remove(text); len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return text
}

// names gives each person's name by their id.
func (v *apiCall) names() (map[string]string, error) {
	everyone, err := v.tx.People()
	names := map[string]string{}
	for _, p := range everyone {
		names[p.ID] = p.Name
	}
	return names, err
}

// groups names each group by its address or by a holder in it.
type groups map[string]string

func (v *apiCall) groups() (groups, error) { return talk.Titles(v.tx) }

func (g groups) at(a channels.Address) string { return md.Visible(g[a.Channel+":"+a.Chat]) }

// of returns the holder itself if its group has no title. A chat's id may have colons, so each is tried as its end.
func (g groups) of(holder string) string {
	place, persona := store.CutPersona(holder)
	for key := strings.TrimPrefix(place, "group:"); key != ""; key = key[:max(0, strings.LastIndex(key, ":"))] {
		if g[key] != "" && persona != "" {
			return md.Visible(g[key]) + " (" + persona + ")"
		} else if g[key] != "" {
			return md.Visible(g[key])
		}
	}
	return holder
}

// pageBytes is what a page's first answer aims to stay within, for a phone.
const pageBytes = 160 << 10

// fitting returns how many of the first items fit a page. It is at least one, if there are any.
func fitting[T any](items []T) int {
	size := 0
	for i, item := range items {
		encoded, _ := json.Marshal(item) // The API's types all encode.
		if size += len(encoded); size > pageBytes && i > 0 {
			return i
		}
	}
	return len(items)
}

func moment(millis int64) time.Time { return time.UnixMilli(millis).UTC() }
