package setupapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/web"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

const (
	maxBodyBytes = 256 << 10
	// requestTimeout is under the minute for which the page waits, so that it hears the reason.
	requestTimeout = 50 * time.Second
	// minHidden keeps a secret of a few letters from garbling every message.
	minHidden = 4
)

// call is one request.
type call struct {
	*API
	lang.Lang
	ctx     context.Context
	request *http.Request
	// hidden are secrets that the gateway may not know, such as a key that has just been typed.
	hidden []string
	// restart, if set, is called once the answer has been sent.
	restart func()
}

// unavailable is a failure of the database. Any other error is a refusal, and is shown.
type unavailable struct{ error }

func serve[Out any](a *API, handle func(*call) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
		defer cancel()
		c := &call{API: a, Lang: lang.From(ctx), ctx: ctx, request: r}
		out, err := handle(c)
		switch {
		case errors.As(err, new(unavailable)):
			web.Unavailable(w)
		case err != nil:
			web.Fail(w, http.StatusUnprocessableEntity, c.explain(err))
		default:
			send(w, out)
		}
		if c.restart != nil {
			c.restart()
		}
	}
}

// serveWith is serve for a route with a body.
func serveWith[In, Out any](a *API, handle func(*call, In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var in In
		if web.Read(w, r, maxBodyBytes, &in) {
			serve(a, func(c *call) (Out, error) { return handle(c, in) })(w, r)
		}
	}
}

// send returns only when the whole answer has left, since a restart closes the connection.
func send[T any](w http.ResponseWriter, body T) {
	encoded, _ := json.Marshal(body) // The API's own types cannot fail.
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Content-Length", strconv.Itoa(len(encoded)))
	_, _ = w.Write(encoded) // The client has gone.
	_ = http.NewResponseController(w).Flush()
}

// name is the name in the path.
func (c *call) name() string {
	name := chi.URLParam(c.request, "name")
	// The router leaves the escapes of a path that Go would have escaped otherwise.
	if plain, err := url.PathUnescape(name); err == nil && c.request.URL.RawPath != "" {
		return plain
	}
	return name
}

// hide keeps secrets out of the answer, also as an address or a quotation would spell them.
func (c *call) hide(secrets ...string) {
	for _, s := range secrets {
		if s = strings.TrimSpace(s); len(s) >= minHidden {
			c.hidden = append(c.hidden, s, url.QueryEscape(s), url.PathEscape(s), strings.Trim(strconv.Quote(s), `"`))
		}
	}
	slices.SortFunc(c.hidden, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

// show prepares text that a file or a service has had a part in.
func (c *call) show(text string) string {
	for _, secret := range c.hidden {
		text = strings.ReplaceAll(text, secret, redact.Mask)
	}
	return c.Secrets.Remove(text)
}

func (c *call) explain(err error) string {
	if err == nil {
		return ""
	}
	return c.show(c.Explain(err))
}

// saved is the answer to a change.
type saved struct {
	Text string `json:"text"`
	// Next is what the owner should do elsewhere now.
	Next string `json:"next,omitempty"`
	// Restarting is set if the gateway now restarts. It is back when /start answers with another value.
	Restarting string `json:"restarting,omitempty"`
}

// apply saves a change, and has the gateway follow it.
func (c *call) apply(text string, save func() error) (saved, error) {
	outcome, err := c.Apply(save)
	if err != nil {
		return saved{}, err
	}
	c.Log.Info("the console changed the configuration", "route", chi.RouteContext(c.ctx).RoutePattern())
	s := saved{Text: c.show(text)}
	if c.restart = outcome.Restart; c.restart != nil {
		s.Restarting = c.start
	} else if outcome.ByHand {
		s.Text += " " + c.T("It applies once you have restarted the gateway.")
	}
	return s, nil
}

// asOwner changes the owner's rows.
func (c *call) asOwner(change func(*store.Tx, store.Person) error) error {
	if err := c.Update(c.ctx, func(tx *store.Tx) error {
		owner, err := c.People.Owner(tx)
		if err != nil {
			return err
		}
		tx.ActFor(owner.ID)
		return change(tx, owner)
	}); err != nil {
		return unavailable{err}
	}
	return nil
}
