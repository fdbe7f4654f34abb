package harness

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/clip"
	"github.com/ohmo-dev/ohmo/internal/lang"
	"github.com/ohmo-dev/ohmo/internal/md"
)

const (
	maxTries     = 4
	firstBackoff = time.Second
	// maxWait is the longest Retry-After to sit out in silence.
	maxWait = time.Minute
)

// callModel stores the model's next message, or a notice of why there is none.
func (r *run) callModel(ctx context.Context) error {
	reply, err := r.requestWithRetries(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if mayBeAnImage(err) && r.history.showsImages() {
		return r.append(ctx, Entry{Kind: SetAsideEntry, Text: lang.From(ctx).T(
			"The model refused a request with a picture in it, so I am going on without the pictures so far. A smaller one may work.")})
	}
	if err != nil {
		return r.append(ctx, notice(ModelFailed, r.explain(lang.From(ctx), err)))
	}
	entry := Entry{
		Kind: AssistantEntry, Text: clip.Valid(strings.TrimSpace(reply.Text)),
		Calls: r.history.withUniqueIDs(reply.Calls), Opaque: reply.Opaque, Usage: reply.Usage,
	}
	var results []Entry
	switch {
	case len(entry.Calls) == 0 && reply.Cut:
		entry.Ending = CutShort
	case len(entry.Calls) == 0:
		entry.Ending = Answered
	case reply.Cut:
		// Arguments may parse and still be only the start of what was meant.
		for _, call := range entry.Calls {
			results = append(results, result(call, NotRun, "Not run: your message was cut off at the output limit. Work in smaller steps."))
		}
	}
	return r.append(ctx, append([]Entry{entry}, results...)...)
}

func mayBeAnImage(err error) bool {
	failure, ok := errors.AsType[*model.Error](err)
	return ok && (failure.Kind == model.Refused || failure.Kind == model.TooLong)
}

func (r *run) requestWithRetries(ctx context.Context) (model.Response, error) {
	req := model.Request{System: r.System, Messages: r.history.messages()}
	for _, t := range r.Tools {
		req.Tools = append(req.Tools, t.Declaration())
	}
	for try := 1; ; try++ {
		reply, err := r.request(ctx, req)
		if err == nil || ctx.Err() != nil {
			return reply, err
		}
		if r.Observer.ModelError != nil {
			r.Observer.ModelError(err)
		}
		failure, ok := errors.AsType[*model.Error](err)
		if !ok || !failure.Passing() || try == maxTries || failure.RetryAfter > maxWait {
			return reply, err
		}
		backoff := firstBackoff << (try - 1)
		select {
		case <-time.After(max(failure.RetryAfter, backoff/2+rand.N(backoff/2))):
		case <-ctx.Done():
			return reply, ctx.Err()
		}
	}
}

func (r *run) request(ctx context.Context, req model.Request) (model.Response, error) {
	var soFar strings.Builder
	reply, err := r.Model.Stream(ctx, req, func(delta model.Delta) {
		if r.Observer.Text != nil && delta.Text != "" {
			soFar.WriteString(delta.Text)
			r.Observer.Text(soFar.String())
		}
	})
	if err == nil && strings.TrimSpace(reply.Text) == "" && len(reply.Calls) == 0 {
		advice := lang.From(ctx).T("The model sent an empty reply several times; send a message to try again.")
		return reply, &model.Error{Kind: model.Unavailable, Advice: advice}
	}
	return reply, err
}

// explain words a failure for the user, who must also learn what the turn had
// changed by then.
func (r *run) explain(l lang.Lang, err error) string {
	text := l.T("The model could not be asked (%v); send a message to try again.", err)
	if failure, ok := errors.AsType[*model.Error](err); ok {
		text = failure.Advice
	}
	var ran []string
	for _, e := range r.history.turn() {
		if e.Kind == StartEntry {
			ran = append(ran, md.Code(e.Text))
		}
	}
	const most = 5
	if len(ran) > most {
		ran = append(ran[:most], l.T("and %d more", len(ran)-most))
	}
	if len(ran) > 0 {
		text += " " + l.T("Before that, these actions ran: %s.", strings.Join(ran, "; "))
	}
	return r.redact(text)
}

func (r *run) spent(model.Spend) {}
