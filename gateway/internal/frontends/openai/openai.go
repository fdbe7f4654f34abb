// Package openai serves the agent as a model of OpenAI's chat completions API.
package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/clients"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/web"
	"github.com/ohmo-dev/ohmo/gateway/internal/router"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	modelName = "ohmo"
	// checkEvery is for a turn on another replica, and for the changes that post nothing.
	checkEvery = 250 * time.Millisecond
	// longestPause is how long a request waits for consent, or for a model that is down. The answer then goes to the chat.
	longestPause = 2 * time.Minute
	unavailable  = "the gateway cannot reach its database or its disk, or is stopping; try again"
	// interrupted does not say to try again, since that would run the message twice once it has been answered.
	interrupted = "the gateway is stopping, or cannot reach its database; it has taken the message, and the answer will go to the person's chat"
)

// API is the routes.
type API struct {
	Router  *router.Router
	Clients *clients.Service
	Guard   *web.Guard
	// Accept runs a change, unless the gateway is stopping.
	Accept func(func() error) error
}

// Routes returns the handler to mount at /v1. It checks its own callers.
func (a API) Routes() http.Handler {
	mux := chi.NewRouter()
	mux.Use(a.Guard.CheckOrigin(fail))
	noRoute := func(w http.ResponseWriter, _ *http.Request) {
		fail(w, http.StatusNotFound, "ohmo serves only GET /v1/models and POST /v1/chat/completions")
	}
	mux.NotFound(noRoute)
	mux.MethodNotAllowed(noRoute)
	only := model{ID: modelName, Object: "model", OwnedBy: modelName}
	mux.Get("/models", a.forPerson(func(w http.ResponseWriter, _ *http.Request, _ store.Person) {
		respond(w, http.StatusOK, modelList{"list", []model{only}})
	}))
	mux.Get("/models/"+modelName, a.forPerson(func(w http.ResponseWriter, _ *http.Request, _ store.Person) { respond(w, http.StatusOK, only) }))
	mux.Post("/chat/completions", a.forPerson(a.complete))
	return mux
}

type model struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	OwnedBy string `json:"owned_by"`
}

type modelList struct {
	Object string  `json:"object"`
	Data   []model `json:"data"`
}

func (a API) update(ctx context.Context, change func(*store.Tx) error) error {
	return a.Accept(func() error { return a.Router.DB.Update(ctx, change) })
}

// forPerson takes a person's token, or one of the console's for the owner.
func (a API) forPerson(serve func(http.ResponseWriter, *http.Request, store.Person)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		p, err := a.Clients.HolderOf(a.Router.DB.Read(r.Context()), web.Bearer(r))
		isOwner, guardErr := a.Guard.Holds(r.Context(), web.Bearer(r))
		if err = cmp.Or(err, guardErr); isOwner {
			p = new(store.Person)
			err = a.update(r.Context(), func(tx *store.Tx) (err error) {
				*p, err = a.Router.People.Owner(tx)
				return err
			})
		}
		switch {
		case err != nil:
			fail(w, http.StatusServiceUnavailable, unavailable)
		case p == nil:
			w.Header().Set("WWW-Authenticate", "Bearer")
			fail(w, http.StatusUnauthorized, "give a token from `ohmo token add` as the API key")
		default:
			serve(w, r, *p)
		}
	}
}

func (a API) complete(w http.ResponseWriter, r *http.Request, p store.Person) {
	var asked completionRequest
	var q question
	body, err := io.ReadAll(web.Body(w, r, maxBodyBytes))
	if errors.As(err, new(*http.MaxBytesError)) {
		fail(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("the body may have at most %d bytes", maxBodyBytes))
		return
	}
	if err = cmp.Or(err, json.Unmarshal(body, &asked)); err == nil {
		q, err = asked.question()
	}
	if err != nil {
		fail(w, http.StatusBadRequest, err.Error())
		return
	}
	key, client := r.Header.Get("Idempotency-Key"), clients.Digest(p.ID, web.Bearer(r))
	arrival := clients.Arrival{Person: p.ID, Digest: clients.Digest(client, string(body)), History: q.history(client), Once: key != ""}
	if arrival.Once {
		arrival.Digest = clients.Digest(client, key, q.text) // Another question under a used key must not be dropped.
	}
	c := &call{API: a, person: p, client: client, question: q}
	if err := c.accept(r.Context(), arrival); err != nil {
		status, reason := explain(err)
		fail(w, status, reason)
		return
	}
	defer c.stopWatching()
	c.response = response{w: w, streams: asked.Stream, withUsage: asked.StreamOptions.IncludeUsage}
	c.head = completion{ID: "chatcmpl-" + c.request.ID, Created: a.Router.DB.Now().Unix(), Model: cmp.Or(clip.Line(asked.Model, 100), modelName)}
	c.begin()
	if err := c.await(r.Context()); errors.Is(err, errReplaced) {
		c.fail(http.StatusConflict, err.Error())
	} else if err != nil {
		// If this fails too, the lease runs out.
		_ = a.Router.DB.Update(context.WithoutCancel(r.Context()), func(tx *store.Tx) error { return clients.Abandon(tx, c.request) })
		status, reason := explain(err)
		if status == http.StatusServiceUnavailable {
			reason = interrupted
		}
		c.fail(status, reason)
	}
}

var errReplaced = errors.New("the same request has arrived again, and that one gets the answer")

func explain(err error) (status int, reason string) {
	if errors.Is(err, clients.ErrClosed) {
		return http.StatusConflict, clients.ErrClosed.Error()
	}
	return http.StatusServiceUnavailable, unavailable
}

// call is one request for a completion.
type call struct {
	API
	response
	person store.Person
	// client stands for its token, so that two programs of one person share no thread and no key.
	client   string
	question question
	request  clients.Request
	// from is the first entry that it adds to its conversation.
	from         int64
	watcher      *clients.Watcher
	stopWatching func()
}

// accept gives the question to the router, which takes a repeat once.
func (c *call) accept(ctx context.Context, arrival clients.Arrival) error {
	var known bool
	err := c.update(ctx, func(tx *store.Tx) (err error) {
		if c.request, known, err = clients.Open(tx, arrival); err != nil {
			return err
		}
		conversation, err := clients.ConversationOf(tx, c.request)
		c.from = cmp.Or(conversation, &store.Conversation{}).TurnSeq
		return err
	})
	if err != nil {
		return err
	}
	m := channels.Message{Key: c.request.ID, ID: c.request.ID, In: c.request.Address(), From: channels.Sender{ID: c.person.ID, Name: c.person.Name}, Text: c.question.text}
	if background := c.question.background(); !known && background != "" {
		m.Quote = &channels.Quote{Author: m.From, Text: background}
	}
	for i, f := range c.question.files {
		ref, err := c.Clients.Keep(c.request, i, f.data)
		if err != nil {
			return err
		}
		m.Attachments = append(m.Attachments, channels.Attachment{Kind: f.kind, Name: f.name, Ref: ref, Size: int64(len(f.data))})
	}
	c.watcher, c.stopWatching = c.Clients.Watch(c.request)
	if err = c.Accept(func() error { return c.Router.FromClient(ctx, c.person, m) }); err != nil {
		c.stopWatching()
	}
	return err
}

// await follows the turn until it ends, or has paused for too long, and then answers.
func (c *call) await(ctx context.Context) error {
	check, renew := time.NewTicker(checkEvery), time.NewTicker(clients.Lease/3)
	defer check.Stop()
	defer renew.Stop()
	for ran := c.Router.DB.Now(); ; {
		// Read in this order, a draft is never ahead of the replies before it.
		tx, draft := c.Router.DB.Read(ctx), c.watcher.Draft()
		conversation, err := clients.ConversationOf(tx, c.request)
		replies, repliesErr := clients.Replies(tx, c.request)
		if err := cmp.Or(err, repliesErr); err != nil {
			return err
		}
		if waitIsOver(conversation, ran, tx.Now()) {
			return c.finish(ctx, conversation)
		}
		if conversation.State == store.Running {
			ran = tx.Now()
		}
		c.stream(replies, c.Router.Outbox.Secrets.RemoveSoFar(draft))
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-c.watcher.Replaced:
			return errReplaced
		case <-c.watcher.Changed:
		case <-check.C:
		case <-renew.C:
			c.keepAlive()
			if err := c.update(ctx, func(tx *store.Tx) error { return clients.Wait(tx, c.request, clients.Lease) }); err != nil {
				return err
			}
		}
	}
}

// waitIsOver reports whether a turn has ended or paused for too long. An outage is one pause, however often the model is tried in it.
func waitIsOver(c *store.Conversation, ran, now time.Time) bool {
	if c == nil || c.State == store.Idle {
		return true
	}
	if c.State == store.Asleep && c.Outage != nil && !c.Outage.Since.IsZero() {
		ran = c.Outage.Since
	}
	return now.Sub(ran) > longestPause
}

// finish closes the request only once its answer is written, so that a crash may repeat that in the chat but never loses it.
func (c *call) finish(ctx context.Context, conversation *store.Conversation) error {
	var replies []clients.Reply
	err := c.update(ctx, func(tx *store.Tx) error {
		return clients.Answer(tx, c.request, func(all []clients.Reply) string {
			replies = all
			return exchange(c.client, c.question.text, c.answer(replies))
		})
	})
	if err != nil {
		return err
	}
	var used usage
	entries, _ := c.Router.DB.Read(ctx).Entries(cmp.Or(conversation, &store.Conversation{}).ID, c.from) // The answer matters more than its count.
	for _, e := range entries {
		used.Prompt, used.Completion = used.Prompt+e.Usage.Input, used.Completion+e.Usage.Output
	}
	used.Total = used.Prompt + used.Completion
	if ctx.Err() == nil && c.end(statusOf(conversation, entries), replies, used) == nil {
		// If this fails, the chat gets the answer too.
		_ = c.Router.DB.Update(context.WithoutCancel(ctx), func(tx *store.Tx) error {
			_, err := c.Clients.Close(tx, c.request)
			return err
		})
	}
	return nil
}

// statusOf tells an answer from the notice of a turn that has failed, so that no program takes that for the model's text.
func statusOf(c *store.Conversation, turn []harness.Entry) int {
	if c != nil && c.State == store.Asleep {
		return http.StatusServiceUnavailable
	}
	if len(turn) > 0 {
		switch turn[len(turn)-1].Ending {
		case harness.ModelFailed:
			return http.StatusBadGateway
		case harness.GaveUp, harness.Interrupted:
			return http.StatusInternalServerError
		}
	}
	return http.StatusOK
}
