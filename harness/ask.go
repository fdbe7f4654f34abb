package harness

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/internal/network/backoff"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	maxTries     = 4
	firstBackoff = time.Second
	// maxWait is the longest Retry-After that is waited out without telling the user.
	maxWait = time.Minute
)

var errEmptyReply = errors.New("the reply was empty")

// model returns the model in use: the first that has not been passed over.
func (r *run) model() model.Provider {
	if n := min(len(r.outages), len(r.Fallbacks)); n > 0 {
		return r.Fallbacks[n-1]
	}
	return r.Model
}

// fallBack passes over the model in use, if err is an outage and there is another.
func (r *run) fallBack(err error) bool {
	failure, ok := errors.AsType[*model.Error](err)
	if !ok || failure.Kind == model.Refused || failure.Kind == model.TooLong || len(r.outages) > len(r.Fallbacks) {
		return false
	}
	r.outages, r.noSummary = append(r.outages, failure), nil
	return len(r.outages) <= len(r.Fallbacks)
}

// tries returns how often to try the model in use. It is 2 while a fallback remains, and 1 if
// another model gave the last reply, so that a known outage delays little.
func (r *run) tries() int {
	if len(r.outages) >= len(r.Fallbacks) {
		return maxTries
	}
	if last := r.history.lastProfile(); last != "" && last != r.model().Info().Profile {
		return 1
	}
	return 2
}

// askWithRetries retries temporary failures with a growing delay. An empty reply counts as one,
// unless the provider has said why it is empty.
func (r *run) askWithRetries(ctx context.Context, purpose string, req model.Request, onText func(soFar string)) (model.Response, error) {
	for try := 1; ; try++ {
		var soFar strings.Builder
		reply, err := r.ask(ctx, purpose, req, func(delta model.Delta) {
			if onText != nil && delta.Text != "" {
				soFar.WriteString(delta.Text)
				onText(soFar.String())
			}
		})
		if err == nil && isEmpty(reply) && reply.Cut && !reply.Declined {
			return reply, &model.Error{Kind: model.Unavailable, Err: errEmptyReply, Advice: lang.From(ctx).T(
				"The model reached the limit on its reply before it had said anything; lower its effort with /effort, or raise `max_tokens` in settings.json.")}
		}
		if err == nil && isEmpty(reply) && !reply.Declined {
			err = &model.Error{Kind: model.Unavailable, Err: errEmptyReply, Advice: lang.From(ctx).T("The model sent an empty reply several times; send a message to try again.")}
		}
		if err == nil || ctx.Err() != nil {
			return reply, err
		}
		if r.Observer.ModelError != nil {
			r.Observer.ModelError(err)
		}
		failure, ok := errors.AsType[*model.Error](err)
		if !ok || !failure.Passing() || try >= r.tries() || failure.RetryAfter > maxWait {
			return reply, err
		}
		wait := backoff.Delay(firstBackoff, maxWait, try)
		if err := backoff.Sleep(ctx, max(failure.RetryAfter, wait/2+rand.N(wait/2))); err != nil {
			return reply, err
		}
	}
}

// ask makes one request and accounts for it. One that broke off after it had
// begun is paid for too, so its usage is estimated.
func (r *run) ask(ctx context.Context, purpose string, req model.Request, onDelta func(model.Delta)) (model.Response, error) {
	var streamed strings.Builder
	began := time.Now()
	begin := sync.OnceFunc(func() {
		if r.Observer.FirstToken != nil {
			r.Observer.FirstToken(time.Since(began))
		}
	})
	reply, err := r.model().Stream(ctx, req, func(delta model.Delta) {
		begin()
		streamed.WriteString(delta.Text + delta.Reasoning)
		onDelta(delta)
	})
	if err == nil || streamed.Len() > 0 {
		begin() // An answer of calls alone streams nothing.
		spend := r.model().Info().Spend(purpose, reply.Usage)
		if spend.Usage == (model.Usage{}) {
			spend.Usage = estimateUsage(req, model.Message{Text: streamed.String(), Calls: reply.Calls})
		}
		r.spent(spend)
	}
	return reply, err
}

// Forecaster is a [Meter] that hears, before each Admit, the most that the step's call may use.
type Forecaster interface {
	Expect(most model.Spend)
}

func (r *run) admit(ctx context.Context) error {
	if r.Meter == nil {
		return nil
	}
	if f, ok := r.Meter.(Forecaster); ok {
		info := r.model().Info()
		f.Expect(info.Spend("turn", model.Usage{Input: r.estimator().total(r.history.view()), Output: info.MaxOutput}))
	}
	return r.Meter.Admit(ctx)
}

func (r *run) spent(spend model.Spend) {
	if r.Meter != nil {
		r.Meter.Spent(spend)
	}
}

func kindOf(err error) model.Failure {
	if failure, ok := errors.AsType[*model.Error](err); ok {
		return failure.Kind
	}
	return ""
}

func isEmpty(reply model.Response) bool {
	return strings.TrimSpace(reply.Text) == "" && len(reply.Calls) == 0
}
