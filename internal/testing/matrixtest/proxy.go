package matrixtest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"
)

// exchange is a request of the bot's, with Dendrite's answer.
type exchange struct {
	request, answer []byte
	status          int
	header          http.Header
}

// ServeHTTP stands between the bot and Dendrite. It notes what the bot does, and makes the faults of a network.
func (w *World) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // Dendrite refuses what is cut short.
	isPost := strings.Contains(r.URL.Path, "/send/m.room.")
	if pause := w.admit(r, isPost); pause > 0 {
		out.WriteHeader(http.StatusTooManyRequests)
		fmt.Fprintf(out, `{"errcode":"M_LIMIT_EXCEEDED","error":"Too many requests","retry_after_ms":%d}`, pause.Milliseconds())
		return
	}
	forward := w.forward
	if strings.HasSuffix(r.URL.Path, "/sync") {
		forward = w.sync
	}
	e, err := forward(r.Context(), r, body)
	if err != nil || e.status == http.StatusOK && !w.note(r, e, isPost) {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(out.Header(), e.header)
	out.WriteHeader(e.status)
	_, _ = out.Write(e.answer) // The bot may have gone.
}

// admit returns the pause with which to refuse a request, if any.
func (w *World) admit(r *http.Request, isPost bool) (pause time.Duration) {
	defer w.Change()()
	switch {
	case w.Offline:
		panic(http.ErrAbortHandler)
	case strings.Contains(r.URL.Path, "/media/download/"):
		w.downloads++
	case isPost && time.Now().Before(w.pausedUntil):
		w.Violated("%s", r.URL.Path)
	case isPost && w.Pause > 0:
		pause, w.Pause, w.pausedUntil = w.Pause, 0, time.Now().Add(w.Pause)
	}
	return pause
}

func (w *World) forward(ctx context.Context, r *http.Request, body []byte) (e exchange, err error) {
	req, err := http.NewRequestWithContext(ctx, r.Method, w.server+r.URL.RequestURI(), bytes.NewReader(body))
	if err != nil {
		return e, err
	}
	req.Header = r.Header.Clone()
	req.Header.Del("Accept-Encoding")
	resp, err := w.upstream.Do(req)
	if err != nil {
		return e, err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	return exchange{body, answer, resp.StatusCode, resp.Header}, err
}

// sync forwards a sync, from the bot's first position if events are to be repeated. Asking for more acknowledges what came before.
func (w *World) sync(ctx context.Context, r *http.Request, _ []byte) (exchange, error) {
	query := r.URL.Query()
	if !query.Has("since") {
		return w.forward(ctx, r, nil)
	}
	for {
		interruptible, interrupt := context.WithCancel(ctx)
		unlock := w.Change()
		w.firstPosition, w.interrupt = cmp.Or(w.firstPosition, query.Get("since")), interrupt
		maps.DeleteFunc(w.untaken, func(_ string, shown bool) bool { return shown })
		w.acknowledged = len(w.delivered)
		rewinds, offline := w.rewinds, w.Offline
		if w.listening = true; rewinds {
			query.Set("since", w.firstPosition)
			r.URL.RawQuery, w.rewinds = query.Encode(), false
		}
		unlock()
		if offline {
			interrupt()
			return exchange{}, context.Canceled
		}
		e, err := w.forward(interruptible, r, nil)
		interrupted := interruptible.Err() != nil
		if interrupt(); !interrupted || ctx.Err() != nil {
			return e, err
		}
	}
}

// note records what a request has done, and reports whether the bot is to get the answer.
func (w *World) note(r *http.Request, e exchange, isPost bool) bool {
	_, rest, _ := strings.Cut(r.URL.Path, "/rooms/")
	room, rest, _ := strings.Cut(rest, "/")
	var sent outgoing
	var ids struct {
		Event string `json:"event_id"`
		Room  string `json:"room_id"`
	}
	// Files are no JSON, and leave these empty.
	_, _ = json.Unmarshal(e.request, &sent), json.Unmarshal(e.answer, &ids)
	var file []byte
	if isPost && sent.URL != "" {
		file, _ = w.Bot.Download(sent.URL) // The test finds it empty.
	}
	defer w.Change()()
	switch {
	case isPost:
		w.show(room, ids.Event, sent, file)
		return !w.Loses(sent.Body)
	case strings.HasPrefix(rest, "redact/"):
		w.remove(strings.Split(rest, "/")[1])
	case strings.HasSuffix(r.URL.Path, "/createRoom"):
		w.opened[sent.Invite[0]] = ids.Room
		w.rooms[ids.Room] = privateChat + sent.Invite[0]
	case strings.HasSuffix(r.URL.Path, "/sync") && r.URL.Query().Has("since"), rest == "messages":
		w.delivered = append(w.delivered, e.answer)
		for id := range w.untaken {
			w.untaken[id] = w.untaken[id] || bytes.Contains(e.answer, []byte(id))
		}
	}
	return true
}

// Disconnect implements [chattest.Platform], as do the other methods without a comment.
func (w *World) Disconnect() (restore func()) {
	defer w.Change()()
	w.Offline, w.listening = true, false
	w.interrupt()
	return func() {
		defer w.Change()()
		w.Offline = false
	}
}

// Repeat has the next sync bring all events again.
func (w *World) Repeat(id string) {
	defer w.Change()()
	w.rewinds, w.untaken[id] = true, false
	w.interrupt()
}

func (w *World) WaitListening() { w.Await("a sync", func() bool { return w.listening }) }

func (w *World) WaitTaken() {
	w.Await("the bot to sync past every event", func() bool { return len(w.untaken) == 0 })
}

func (w *World) Downloads() int {
	w.Mu.Lock()
	defer w.Mu.Unlock()
	return w.downloads
}
