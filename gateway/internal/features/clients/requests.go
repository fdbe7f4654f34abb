package clients

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

const (
	// Lease is how long a client counts as waiting after its replica last said so.
	Lease = 30 * time.Second
	// grace is how long an answer waits for a client that has hung up, since it may be about to repeat its request.
	grace = 5 * time.Second
	// keptFor is how long a thread can be continued, and a repeat recognised.
	keptFor = 30 * 24 * time.Hour
)

// ErrClosed means that a request's answer has been given already, to a client or to the person's chat.
var ErrClosed = errors.New("this request has been taken before, and its answer went to the client that waited for it or to the person's chat")

// Request is one message of a client's, from its arrival until someone has its answer.
type Request struct {
	ID, Person, Thread string
	waitsUntil         int64
}

func (r *Request) fields() []any { return []any{&r.ID, &r.Person, &r.Thread, &r.waitsUntil} }

const selectRequests = `SELECT id, person_id, thread, waits_until FROM client_requests WHERE `

// unanswered selects the requests that still take replies.
const unanswered = `waits_until > 0 AND exchange = ''`

// Address is that of its conversation. Each thread is a chat of its own.
func (r Request) Address() channels.Address {
	return channels.Address{Channel: people.API, Chat: r.Person, Thread: r.Thread}
}

// Arrival describes a request by hashes, each of which covers its token too.
type Arrival struct {
	Person string
	// Digest is the same for a repeat. With Once, a repeat is never taken anew, even after the answer.
	Digest string
	Once   bool
	// History has the exchanges that it goes on from, latest first.
	History []string
}

// RecentExchanges is how many of them are compared.
const RecentExchanges = 8

func joined(exchanges []string) string {
	return strings.Join(exchanges[:min(len(exchanges), RecentExchanges)], "")
}

// Open returns the open request that a repeats, or else a new one. known means that its conversation has what came before it.
func Open(tx *store.Tx, a Arrival) (r Request, known bool, _ error) {
	same, err := repeated(tx, a)
	if err != nil {
		return r, false, err
	} else if same != nil {
		return *same, false, Wait(tx, *same, Lease)
	}
	var thread *string
	if len(a.History) > 0 {
		// A thread goes on only once from an exchange. An edit of the latest message, or a second try at it, starts another.
		// A client may have dropped the oldest exchanges since its last request.
		thread, err = store.First(tx, store.Column[string], `UPDATE client_requests SET exchange = 'followed', earlier = '' WHERE exchange = $1 AND id =
			(SELECT id FROM client_requests WHERE exchange = $1 AND earlier LIKE $2 ORDER BY length(earlier), created_at DESC LIMIT 1) RETURNING thread`,
			a.History[0], joined(a.History[1:])+"%")
	}
	if err != nil {
		return r, false, err
	}
	r = Request{ID: rand.Text(), Person: a.Person}
	r.Thread = *cmp.Or(thread, &r.ID)
	err = tx.Exec(`INSERT INTO client_requests (id, person_id, thread, digest, waits_until, exchange, earlier, created_at) VALUES ($1, $2, $3, $4, $5, '', $6, $7)`,
		r.ID, r.Person, r.Thread, a.Digest, tx.Now().Add(Lease).UnixMilli(), joined(a.History), tx.NowMillis())
	return r, thread != nil, errors.Join(err, tx.Enqueue(forwardJob{r.ID}, Lease))
}

// repeated returns the request that a repeats, or nil. One whose client had been given up opens again while its turn
// is still at work, since that turn would otherwise run twice.
func repeated(tx *store.Tx, a Arrival) (*Request, error) {
	same, err := store.First(tx, (*Request).fields, selectRequests+`digest = $1 AND (exchange = '' OR $2) ORDER BY created_at DESC LIMIT 1`+tx.ForUpdate(), a.Digest, a.Once)
	if same == nil || same.waitsUntil > 0 {
		return same, err
	}
	c, err := ConversationOf(tx, *same)
	if c != nil && (c.State == store.Running || c.State == store.Asleep) {
		err = tx.Exec(`UPDATE client_requests SET waits_until = $2 WHERE id = $1 AND exchange = ''`, same.ID, tx.Now().Add(Lease).UnixMilli())
		return same, errors.Join(err, tx.Enqueue(forwardJob{same.ID}, Lease))
	}
	if a.Once {
		return same, err
	}
	return nil, err
}

// Wait records that a client waits for so much longer.
func Wait(tx *store.Tx, r Request, longer time.Duration) error {
	open, err := tx.Changed(`UPDATE client_requests SET waits_until = $2 WHERE id = $1 AND `+unanswered, r.ID, tx.Now().Add(longer).UnixMilli())
	if !open && err == nil {
		return ErrClosed
	}
	return err
}

// Abandon records that a client has hung up.
func Abandon(tx *store.Tx, r Request) error {
	if err := Wait(tx, r, grace); err != nil {
		return err
	}
	return tx.Enqueue(forwardJob{r.ID}, grace)
}

// Reply is one message in answer to a request.
type Reply struct {
	Text string
	// Interim marks what is said on the way to the answer.
	Interim bool
}

// Replies returns those of an open request, in order.
func Replies(tx *store.Tx, r Request) ([]Reply, error) {
	return store.All(tx, func(r *Reply) []any { return []any{&r.Text, &r.Interim} }, `SELECT text, interim FROM client_replies WHERE request_id = $1 ORDER BY id`, r.ID)
}

// Close returns a request's replies, and keeps none. What its conversation says from now on goes to the person's chat.
func (s *Service) Close(tx *store.Tx, r Request) ([]Reply, error) {
	if open, err := tx.Changed(`UPDATE client_requests SET waits_until = 0 WHERE id = $1 AND waits_until > 0`, r.ID); !open {
		return nil, cmp.Or(err, ErrClosed)
	}
	replies, err := Replies(tx, r)
	c, findErr := ConversationOf(tx, r)
	if c == nil || c.State == store.Idle {
		tx.AfterCommit(func() { _ = os.RemoveAll(s.folderOf(r)) }) // Pruning takes what is left.
	}
	return replies, cmp.Or(err, findErr, tx.Exec(`DELETE FROM client_replies WHERE request_id = $1`, r.ID))
}

// Answer locks a request whose client is about to be answered, and records the exchange that its replies make, so that
// the next request can follow it. It takes no more replies, but they are forwarded unless [Service.Close] follows.
func Answer(tx *store.Tx, r Request, exchangeOf func([]Reply) string) error {
	if err := Wait(tx, r, Lease); err != nil {
		return err
	}
	replies, err := Replies(tx, r)
	return errors.Join(err, tx.Exec(`UPDATE client_requests SET exchange = $2 WHERE id = $1`, r.ID, exchangeOf(replies)))
}

// ConversationOf returns a request's conversation without locking it, or nil if it has none.
func ConversationOf(tx *store.Tx, r Request) (*store.Conversation, error) {
	return tx.PeekConversation(store.DefaultRoute(r.Person, r.Address(), false, false))
}

// forwardJob sends a request's replies to the person's chat, if no client waits for them any more.
type forwardJob struct {
	Request string `json:"request"`
}

// Kind implements [jobs.Job].
func (forwardJob) Kind() string { return "forward" }

func (s *Service) forward(ctx context.Context, job forwardJob) error {
	return s.db.Update(ctx, func(tx *store.Tx) error {
		r, err := store.First(tx, (*Request).fields, selectRequests+`id = $1 AND waits_until > 0`+tx.ForUpdate(), job.Request)
		if r == nil {
			return err
		}
		if left := time.UnixMilli(r.waitsUntil).Sub(tx.Now()); left > 0 {
			return tx.Enqueue(job, left)
		}
		replies, err := s.Close(tx, *r)
		for _, reply := range replies {
			if !reply.Interim {
				err = errors.Join(err, s.outbox.Say(tx, store.Target{To: r.Address()}, reply.Text))
			}
		}
		return err
	})
}

func prune(tx *store.Tx) error {
	return tx.Exec(`DELETE FROM client_requests WHERE waits_until = 0 AND created_at < $1`, tx.Now().Add(-keptFor).UnixMilli())
}
