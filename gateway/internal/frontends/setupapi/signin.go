package setupapi

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/qrcode"
)

const signInLifetime = 10 * time.Minute

// signIn waits for the owner to confirm something on another site's page. There is one at a
// time, in memory, so a restart only means beginning again.
type signIn struct {
	id     string
	ctx    context.Context
	cancel context.CancelFunc
	// page gets the address to open, and pasted the one at which a browser on another machine ends.
	page, pasted chan string
	// done is closed once the fields below are set.
	done chan struct{}
	err  error
	// bot is set if a chat app's bot was made.
	bot *newBot
}

type signInPage struct {
	ID  string `json:"id"`
	URL string `json:"url"`
	// Code is URL as a QR code: a row of 0 and 1 for each line.
	Code []string `json:"code,omitempty"`
}

// beginSignIn returns when run has a page to show. Its address is empty if none was needed.
func (c *call) beginSignIn(run func(context.Context, *signIn) error) (signInPage, error) {
	s := &signIn{id: rand.Text(), page: make(chan string, 1), pasted: make(chan string, 1), done: make(chan struct{})}
	s.ctx, s.cancel = context.WithTimeout(lang.With(context.Background(), c.Lang), signInLifetime)
	c.replaceSignIn(s)
	go func() {
		defer close(s.done)
		defer s.cancel()
		if s.err = run(s.ctx, s); s.err != nil && s.ctx.Err() != nil {
			s.err = errSignInEnded
		}
	}()
	select {
	case address := <-s.page:
		code, _ := qrcode.Rows(address) // An address that is too long is still a link.
		return signInPage{s.id, address, code}, nil
	case <-s.done:
		return signInPage{ID: s.id}, s.err
	case <-c.ctx.Done():
		s.cancel()
		return signInPage{}, errSignInEnded
	}
}

var errSignInEnded = lang.Errorf("this was not finished in time, or was begun again; start over")

func (a *API) replaceSignIn(next *signIn) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.waiting != nil {
		a.waiting.cancel()
		<-a.waiting.done
	}
	a.waiting = next
}

// Close ends any sign-in.
func (a *API) Close() { a.replaceSignIn(nil) }

// visit shows an address, and returns the one at which the browser ends up.
func (s *signIn) visit(address string, returned <-chan string) (string, error) {
	s.page <- address
	select {
	case end := <-returned:
		return end, nil
	case end := <-s.pasted:
		return end, nil
	case <-s.ctx.Done():
		return "", s.ctx.Err()
	}
}

func (c *call) findSignIn(id string) (*signIn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiting == nil || c.waiting.id != id {
		return nil, errSignInEnded
	}
	return c.waiting, nil
}

type signInState struct {
	Done bool `json:"done"`
}

func (s *signIn) state() (signInState, error) {
	select {
	case <-s.done:
		return signInState{true}, s.err
	default:
		return signInState{}, nil
	}
}

func (c *call) signInState() (signInState, error) {
	s, err := c.findSignIn(c.name())
	if err != nil {
		return signInState{}, err
	}
	return s.state()
}

type pastedAddress struct {
	Address string `json:"address"`
}

func (c *call) pasteAddress(in pastedAddress) (signInState, error) {
	c.hide(in.Address)
	s, err := c.findSignIn(c.name())
	if err != nil {
		return signInState{}, err
	}
	select {
	case s.pasted <- strings.TrimSpace(in.Address):
	default:
	}
	select {
	case <-s.done:
	case <-c.ctx.Done():
	}
	return s.state()
}
