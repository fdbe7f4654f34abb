package web

import (
	"fmt"
	"math"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	sessionPath = "/api/v1/session"

	// LinkLifetime is how long a sign-in link may go unused.
	LinkLifetime    = 10 * time.Minute
	sessionLifetime = 30 * 24 * time.Hour

	// One address may fail so often in each window, and so many addresses may fail at all.
	maxFailures   = 10
	maxAddresses  = 4096
	failureWindow = time.Minute
)

// NewLink returns a link that signs one browser in. Its secret is in the fragment,
// which browsers do not send, so it reaches no proxy's log and no preview spends it.
func NewLink(tx *store.Tx, origin string) (string, error) {
	code, err := addKey(tx, signInLink, LinkLifetime)
	return origin + "/#code=" + code, err
}

type session struct {
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
}

func (g *Guard) signIn(w http.ResponseWriter, r *http.Request) {
	address, _, _ := net.SplitHostPort(r.RemoteAddr) // Those with none share a count.
	if wait := g.attempts.begin(address, g.DB.Now()); wait > 0 {
		w.Header().Set("Retry-After", fmt.Sprint(math.Ceil(wait.Seconds())))
		Fail(w, http.StatusTooManyRequests, "too many sign-ins have failed; wait a minute")
		return
	}
	var body struct {
		Code string `json:"code"`
	}
	if !Read(w, r, 1<<10, &body) {
		return
	}
	var s session
	err := g.DB.Update(r.Context(), func(tx *store.Tx) error {
		s = session{ExpiresAt: tx.Now().Add(sessionLifetime)}
		valid, err := spendKey(tx, signInLink, body.Code)
		if !valid {
			return err
		}
		if s.Token, err = addKey(tx, browserSession, sessionLifetime); err != nil {
			return err
		}
		return tx.Audit(store.Audit{Event: store.SignedIn, Detail: "from " + address})
	})
	if err == nil && s.Token == "" {
		Fail(w, http.StatusUnauthorized, lang.From(r.Context()).T("this link has been used, or has expired; run `ohmo web` for a new one"))
		return
	}
	g.attempts.forgive(address)
	Answer(w, s, err)
}

func (g *Guard) signOut(w http.ResponseWriter, r *http.Request) {
	Answer(w, struct{}{}, g.DB.Update(r.Context(), func(tx *store.Tx) error {
		_, err := spendKey(tx, browserSession, Bearer(r))
		return err
	}))
}

// attempts counts each sign-in as failed from its start, so that many at once gain nothing.
type attempts struct {
	mu     sync.Mutex
	until  time.Time
	counts map[string]int
}

// begin returns how long an address must wait, or 0.
func (a *attempts) begin(address string, now time.Time) time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !now.Before(a.until) {
		a.until, a.counts = now.Add(failureWindow), map[string]int{}
	}
	if a.counts[address] >= maxFailures || len(a.counts) >= maxAddresses {
		return a.until.Sub(now)
	}
	a.counts[address]++
	return 0
}

func (a *attempts) forgive(address string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.counts[address] = max(0, a.counts[address]-1)
}
