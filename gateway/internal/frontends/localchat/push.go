package localchat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/localchat/chatlines"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/chatapi"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/webclient"
	"github.com/ohmo-dev/ohmo/internal/network/webpush"
	"github.com/ohmo-dev/ohmo/internal/text/chatmd"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	// pushDelay gives a console that is being looked at the time to say so.
	pushDelay = 3 * time.Second
	// A push is tried again after pauses that start at pushRetry and double, for about an hour.
	pushRetry    = 15 * time.Second
	maxPushTries = 9

	keyNote, seenNote = channels.Kept + "push key", "seen"
)

// PushJob notifies one browser of a line.
type PushJob struct {
	Line    int64  `json:"line"`
	Session string `json:"session"`
	Tries   int    `json:"tries,omitempty"`
}

// Kind names the job in the queue.
func (PushJob) Kind() string { return "push" }

// notification is what the service worker shows. One replaces another of the same tag.
type notification struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	Tag   string `json:"tag"`
}

func isNews(l chatapi.Line) bool { return l.From == "agent" && !l.Preview && !l.Silent }

func queuePush(tx *store.Tx, id int64, l chatapi.Line) error {
	if !isNews(l) {
		return nil
	}
	browsers, err := subscribers(tx)
	for _, b := range browsers {
		err = errors.Join(err, tx.Enqueue(PushJob{Line: id, Session: b.Session}, pushDelay))
	}
	return err
}

// Push does a job, unless its line has been seen or settled, or its browser has signed out.
func (a API) Push(ctx context.Context, job PushJob) error {
	tx := a.Channel.DB.Read(ctx)
	l, lineErr := chatlines.ByID(tx, job.Line)
	browsers, listErr := subscribers(tx)
	seen, seenErr := tx.ChannelNote(people.Local.Channel, seenNote)
	key, keyErr := tx.ChannelNote(people.Local.Channel, keyNote)
	i := slices.IndexFunc(browsers, func(b subscriber) bool { return b.Session == job.Session })
	if err := cmp.Or(lineErr, listErr, seenErr, keyErr); err != nil || i < 0 || l == nil || !isNews(*l) || l.Revision <= number(seen) {
		return err
	}
	browser := browsers[i].Push
	setup, err := a.Router.Agents.Setup()
	if err == nil {
		payload, _ := json.Marshal(notificationOf(browser.Language, *l)) // Plain values always encode.
		err = webpush.Send(ctx, &http.Client{Transport: webclient.New(setup.Settings.Web()).Transport()}, webpush.Key(key), browser.Subscription, payload)
	}
	if err == nil || ctx.Err() != nil {
		return err
	}
	a.Router.Log.Warn("a notification did not reach a browser's push service", "error", err)
	return a.Channel.DB.Update(ctx, func(tx *store.Tx) error {
		switch {
		case errors.Is(err, webpush.ErrGone):
			return dropSubscription(tx, browsers[i])
		case errors.Is(err, webpush.ErrRefused), job.Tries+1 == maxPushTries:
			return nil
		}
		return tx.Enqueue(PushJob{job.Line, job.Session, job.Tries + 1}, pushRetry<<job.Tries)
	})
}

func notificationOf(words lang.Lang, l chatapi.Line) notification {
	n := notification{Title: "ohmo", Body: clip.Line(chatmd.Words(chatmd.Tree(l.Text)), 200), Tag: "answer"}
	if len(l.Files) > 0 {
		n.Body = clip.Line(l.Files[0].Name, 200)
	}
	if len(l.Buttons) > 0 {
		n.Title, n.Tag = words.T("ohmo is asking you"), strconv.FormatInt(l.ID, 10)
	}
	return n
}
