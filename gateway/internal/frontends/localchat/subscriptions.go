package localchat

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/localchat/chatlines"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/web"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/network/webpush"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// subscription is stored with a browser's session, and so ends with it.
type subscription struct {
	webpush.Subscription
	Language lang.Lang `json:"language"`
}

type subscriber struct {
	Session string
	Push    subscription
}

func subscribers(tx *store.Tx) ([]subscriber, error) {
	return store.All(tx, func(s *subscriber) []any { return []any{&s.Session, store.JSON(&s.Push)} },
		`SELECT hash, push FROM console_keys WHERE push IS NOT NULL AND expires_at > $1`, tx.NowMillis())
}

// dropSubscription spares one that has taken its place meanwhile.
func dropSubscription(tx *store.Tx, s subscriber) error {
	return tx.Exec(`UPDATE console_keys SET push = NULL WHERE hash = $1 AND push = $2`, s.Session, store.JSON(&s.Push))
}

// pushKey answers with the key that a browser subscribes with, which it makes on first use.
func (a API) pushKey(w http.ResponseWriter, r *http.Request) {
	var answer struct {
		Key string `json:"key"`
	}
	err := a.Channel.DB.Update(r.Context(), func(tx *store.Tx) error {
		if err := chatlines.Lock(tx); err != nil {
			return err
		}
		stored, err := tx.ChannelNote(people.Local.Channel, keyNote)
		key := webpush.Key(stored)
		if key == "" && err == nil {
			key = webpush.NewKey()
			err = tx.SetChannelNote(people.Local.Channel, keyNote, string(key))
		}
		if err == nil {
			answer.Key, err = key.Public()
		}
		return err
	})
	web.Answer(w, answer, err)
}

func (a API) subscribe(w http.ResponseWriter, r *http.Request) {
	s := subscription{Language: lang.From(r.Context())}
	if !web.Read(w, r, 8<<10, &s.Subscription) {
		return
	}
	if err := s.Check(); err != nil {
		web.Fail(w, http.StatusUnprocessableEntity, err.Error())
		return
	}
	var signedIn bool
	err := a.Channel.DB.Update(r.Context(), func(tx *store.Tx) error {
		// A browser that has signed in again brings the same subscription, and must be notified once.
		browsers, err := subscribers(tx)
		for _, b := range browsers {
			if b.Push.Endpoint == s.Endpoint {
				err = errors.Join(err, dropSubscription(tx, b))
			}
		}
		if err == nil {
			signedIn, err = tx.Changed(`UPDATE console_keys SET push = $2 WHERE hash = $1`, web.SessionOf(r), store.JSON(&s))
		}
		return err
	})
	if !signedIn && err == nil {
		web.Fail(w, http.StatusUnprocessableEntity, "only a browser's session can take notifications, and not the token in run.json")
		return
	}
	web.Answer(w, struct{}{}, err)
}

func (a API) unsubscribe(w http.ResponseWriter, r *http.Request) {
	web.Answer(w, struct{}{}, a.Channel.DB.Update(r.Context(), func(tx *store.Tx) error {
		return tx.Exec(`UPDATE console_keys SET push = NULL WHERE hash = $1`, web.SessionOf(r))
	}))
}

// seen records that the owner has looked at the chat up to a revision, so that no browser is notified of that.
func (a API) seen(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Revision int64 `json:"revision"`
	}
	if web.Read(w, r, 1<<10, &body) {
		web.Answer(w, struct{}{}, a.Channel.DB.Update(r.Context(), func(tx *store.Tx) error {
			latest, err := chatlines.Revision(tx)
			return errors.Join(err, tx.SetChannelNote(people.Local.Channel, seenNote, strconv.FormatInt(min(body.Revision, latest), 10)))
		}))
	}
}
