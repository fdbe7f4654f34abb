package mcp

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	// answerPatience is how long a server's question waits for the user.
	answerPatience = 30 * time.Minute
	// keepPaused is how long what came of a paused call is kept for a late answer.
	keepPaused = 24 * time.Hour
)

// exchange is one call of a tool, which stays in flight while the user is asked a question. It is
// the only state that a restart loses, and the harness then reports the outcome as unknown.
type exchange struct {
	server *server
	lang   lang.Lang
	// caller is the working folder, which tells one person's calls from another's.
	caller    string
	ctx       context.Context
	cancel    context.CancelFunc
	questions chan question
	// asking is held while one of the server's forms is being filled in. It guards forms.
	asking sync.Mutex
	forms  int
	// unsent means that the last form was cancelled.
	unsent atomic.Bool

	// done is closed once result and err are set.
	done   chan struct{}
	result json.RawMessage
	err    error

	mu sync.Mutex
	// waiting is set while the user has a question.
	waiting bool
	// notes tell the model what became of each form.
	notes []string
	// limit ends the call at the server's timeout, and stands still while the user is asked.
	limit *time.Timer
}

type question struct {
	tool.Question
	// answer has room for one, so that a late answer blocks nobody.
	answer chan tool.Answer
}

// pausedCall is what a [tool.Pause]'s token stands for.
type pausedCall struct {
	*exchange
	answer chan<- tool.Answer
	expiry *time.Timer
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	return x
}

// callTool is fetch for a request during which the server may ask the user something.
func (p *Pool) callTool(ctx context.Context, env tool.Env, server string, do request) (string, error) {
	s, err := p.find(server)
	if err != nil {
		return "", err
	}
	x := &exchange{server: s, lang: lang.From(ctx), caller: env.Dir, questions: make(chan question), done: make(chan struct{})}
	x.ctx, x.cancel = context.WithCancel(context.WithValue(context.WithoutCancel(ctx), exchangeKey{}, x))
	go func() {
		defer x.cancel()
		defer close(x.done)
		x.result, x.err = s.call(x.ctx, do)
	}()
	return x.await(ctx, env)
}

// resume gives a paused call its answer. A token works once.
func (p *Pool) resume(ctx context.Context, env tool.Env, token string, answer tool.Answer) (string, error) {
	found, ok := p.paused.LoadAndDelete(token)
	if !ok {
		return "", tool.ErrLost
	}
	call := found.(*pausedCall)
	call.expiry.Stop()
	call.answer <- answer
	text, err := call.await(ctx, env)
	if _, asksMore := errors.AsType[*tool.Pause](err); !asksMore && answer.Text != "" && call.unsent.Load() {
		// It may have been meant for the agent, and must not be lost.
		text += "\n[The server did not get the user's last message: " + answer.Text + "]"
	}
	return text, err
}

// await returns the call's result, or a pause for its next question.
func (x *exchange) await(ctx context.Context, env tool.Env) (string, error) {
	defer context.AfterFunc(ctx, x.cancel)()
	select {
	case q := <-x.questions:
		token, paused := rand.Text(), &x.server.pool.paused
		paused.Store(token, &pausedCall{x, q.answer, time.AfterFunc(keepPaused, func() { paused.Delete(token) })})
		return "", &tool.Pause{Question: q.Question, Token: token}
	case <-x.done:
	}
	// The end of the call also ends any form, which must first leave its note.
	x.asking.Lock()
	defer x.asking.Unlock()
	text, err := renderResult(env, x.result, x.err)
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, note := range x.notes {
		text += "\n[" + note + "]"
	}
	return text, err
}

var errNoAnswer = errors.New("the user's answer did not come in time")

// ask waits for the user's answer to a question.
func (x *exchange) ask(c *connection, asked tool.Question) (tool.Answer, error) {
	x.setWaiting(true)
	defer x.setWaiting(false)
	patience := time.NewTimer(answerPatience)
	defer patience.Stop()
	q := question{asked, make(chan tool.Answer, 1)}
	for questions := x.questions; ; {
		select {
		case questions <- q:
			questions = nil
			continue
		case answer := <-q.answer:
			return answer, nil
		case <-patience.C:
		case <-x.ctx.Done():
		case <-c.open.Done():
		}
		return tool.Answer{}, errNoAnswer
	}
}

func (x *exchange) setWaiting(waiting bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.waiting = waiting; waiting {
		x.limit.Stop()
	} else {
		x.limit.Reset(x.server.timeout())
	}
}

func (x *exchange) isWaiting() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.waiting
}

func (x *exchange) note(text string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.notes = append(x.notes, text)
}
