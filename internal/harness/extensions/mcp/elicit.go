package mcp

import (
	"context"
	"errors"
	"slices"

	protocol "github.com/mark3labs/mcp-go/mcp"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// maxForms bounds how often one call may turn to the user.
const maxForms = 10

// track notes a tool's call as in flight on a connection, until the returned function is called.
func (c *connection) track(x *exchange) (done func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inFlight = append(c.inFlight, x)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		i := slices.Index(c.inFlight, x)
		c.inFlight = slices.Delete(c.inFlight, i, i+1)
	}
}

// asker returns the call to which a server's question belongs. A program's questions do not say, and
// everyone shares its connection, so it returns nil if the question could be for someone else.
func (c *connection) asker(ctx context.Context) *exchange {
	if x := exchangeOf(ctx); x != nil {
		return x
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var working []*exchange
	for _, x := range c.inFlight {
		if x == nil || x.caller != c.inFlight[0].caller {
			return nil
		}
		if !x.isWaiting() {
			working = append(working, x)
		}
	}
	if len(working) == 0 {
		working = c.inFlight
	}
	if len(working) != 1 {
		return nil
	}
	return working[0]
}

// Elicit has the user fill in a server's form. It outlasts ctx, which the library ends after 30 seconds.
func (c *connection) Elicit(ctx context.Context, req protocol.ElicitationRequest) (*protocol.ElicitationResult, error) {
	x := c.asker(ctx)
	if x == nil {
		return nil, errors.New("the client cannot tell which user to ask; call one tool at a time")
	}
	x.asking.Lock()
	defer x.asking.Unlock()
	f, err := newForm(x.lang, x.server.name, req.Params)
	if x.forms++; err == nil && x.forms > maxForms {
		err = errors.New("the user has been asked too often in this call")
	}
	if err != nil {
		return nil, err
	}
	response, err := f.fill(func(q tool.Question) (tool.Answer, error) { return x.ask(c, q) })
	outcome := map[protocol.ElicitationResponseAction]string{
		protocol.ElicitationResponseActionAccept:  "they answered",
		protocol.ElicitationResponseActionDecline: "they declined, or could not be asked",
		protocol.ElicitationResponseActionCancel:  "they gave no answer",
	}[response.Action]
	if err != nil {
		outcome = "the call ended before they answered"
	}
	x.unsent.Store(response.Action == protocol.ElicitationResponseActionCancel)
	x.note("The server asked the user “" + clip.Line(req.Params.Message, 200) + "”, and " + outcome + ".")
	return &protocol.ElicitationResult{ElicitationResponse: response}, nil
}
