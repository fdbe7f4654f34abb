// Package claude uses the user's own claude program as a model. Each step is one
// headless run that is given the whole conversation, can do nothing, and ends
// with the model's first message.
package claude

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

var errSilent = errors.New("the claude program went silent")

// Client is a [model.Provider].
type Client struct {
	endpoint settings.Endpoint
	// stall is the longest time without a line of output.
	stall time.Duration
}

// New returns a client. The program is looked for at each step, so it may be
// installed later.
func New(e settings.Endpoint) *Client { return &Client{endpoint: e, stall: 5 * time.Minute} }

// Info implements [model.Provider].
func (c *Client) Info() model.Info { return c.endpoint.Info() }

// Close does nothing: no process outlives its step.
func (c *Client) Close() {}

// Check asks for a few tokens, since nothing else shows that a login still works.
func (c *Client) Check(ctx context.Context) error {
	_, err := c.Stream(ctx, model.Request{Messages: []model.Message{{Role: model.User, Text: "Say OK."}}}, nil)
	return err
}

// Stream implements [model.Provider].
func (c *Client) Stream(ctx context.Context, req model.Request, onDelta func(model.Delta)) (model.Response, error) {
	l := lang.From(ctx)
	program, err := exec.LookPath("claude")
	if err != nil {
		return model.Response{}, &model.Error{Kind: model.Unauthorized, Err: err, Advice: l.T(
			"The `claude` program is not on my PATH; install Claude Code, run `ohmo auth claude-login` and restart the gateway.")}
	}
	watched, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	run, err := c.start(watched, program, req)
	if err != nil {
		return model.Response{}, cmp.Or[error](ctx.Err(), &model.Error{Kind: model.Unavailable, Err: err, Advice: l.T(
			"I could not start the `claude` program; check that it runs in a terminal.")})
	}
	defer run.end()
	silence := time.AfterFunc(c.stall, func() { cancel(errSilent) })
	defer silence.Stop()
	answer := &answer{onDelta: onDelta, onStart: run.removeFiles, wantsTools: len(req.Tools) > 0}
	if err = answer.read(run.output, func() { silence.Reset(c.stall) }); err == nil {
		return answer.response(), nil
	}
	err = cmp.Or(context.Cause(watched), err)
	run.end()
	if ctx.Err() != nil {
		return model.Response{}, ctx.Err()
	}
	return model.Response{}, c.explain(l, err, run.stderr.String())
}
