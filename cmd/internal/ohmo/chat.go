package ohmo

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/chatapi"
	"github.com/ohmo-dev/ohmo/internal/network/backoff"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// chatURL's host is never resolved, since the transport leads to the gateway.
const chatURL = "http://gateway" + chatapi.Path

// chatClient uses the chat routes of the gateway's API.
type chatClient struct {
	api http.RoundTripper
	// workspace is the gateway's folder.
	workspace string
}

// retryTimeout is long enough for the gateway to restart.
const retryTimeout = 30 * time.Second

// call tries again while the gateway is away. Every route is safe to repeat.
func call[T any](ctx context.Context, c chatClient, path string, body any) (answer T, err error) {
	method := http.MethodGet
	var content []byte
	if body != nil {
		method = http.MethodPost
		content, _ = json.Marshal(body) // The API's types always encode.
	}
	for deadline := time.Now().Add(retryTimeout); ; {
		req, err := http.NewRequestWithContext(ctx, method, chatURL+path, bytes.NewReader(content))
		if err != nil {
			return answer, err
		}
		res, err := c.api.RoundTrip(req)
		if err == nil {
			var failure struct{ Error string }
			if res.StatusCode == http.StatusOK {
				return answer, errors.Join(json.NewDecoder(res.Body).Decode(&answer), res.Body.Close())
			}
			_ = errors.Join(json.NewDecoder(res.Body).Decode(&failure), res.Body.Close()) // The status is enough to go on.
			if err = errors.New(cmp.Or(failure.Error, res.Status)); res.StatusCode != http.StatusServiceUnavailable {
				return answer, err
			}
		}
		if time.Now().After(deadline) {
			return answer, err
		}
		if err := backoff.Sleep(ctx, 250*time.Millisecond); err != nil {
			return answer, err
		}
	}
}

func (c chatClient) send(ctx context.Context, text string) error {
	_, err := call[struct{}](ctx, c, "/messages", chatapi.Post{ID: rand.Text(), Text: text})
	return err
}

func (c chatClient) click(ctx context.Context, data string) error {
	_, err := call[struct{}](ctx, c, "/clicks", chatapi.Click{Data: data})
	return err
}

// next waits for a change since last, or returns the latest page if last is nil.
func (c chatClient) next(ctx context.Context, last *chatapi.Update) (chatapi.Update, error) {
	if last == nil {
		return call[chatapi.Update](ctx, c, "/?tools=true", nil)
	}
	return call[chatapi.Update](ctx, c, fmt.Sprintf("/?tools=true&after=%d&busy=%t", last.Revision, last.Busy), nil)
}

func (c chatClient) before(ctx context.Context, line int64) (chatapi.Update, error) {
	return call[chatapi.Update](ctx, c, fmt.Sprintf("/?tools=true&before=%d", line), nil)
}

// print sends one message and prints the answers. It denies every request, since nobody is there to decide.
func (c chatClient) print(ctx context.Context, text string, out, errOut io.Writer) error {
	u, err := c.next(ctx, nil)
	if err == nil {
		err = c.send(ctx, text)
	}
	shown := map[int64]bool{}
	var lastBefore int64
	for _, l := range u.Lines {
		lastBefore = l.ID
	}
	for u.Busy = true; err == nil && u.Busy; {
		if u, err = c.next(ctx, &u); err != nil {
			break
		}
		for _, l := range u.Lines {
			if l.Preview || l.From != "agent" || shown[l.ID] || l.ID <= lastBefore {
				continue
			}
			to := out
			if shown[l.ID] = true; l.Silent || len(l.Buttons) > 0 {
				to = errOut
			}
			fmt.Fprintln(to, md.Visible(textOf(l)))
			if len(l.Buttons) > 0 {
				if token, _, _ := strings.Cut(l.Buttons[0][0].Data, ":"); token != "memo" {
					fmt.Fprintln(errOut, "Denied, since -p cannot ask. Run `ohmo` to be asked, or allow it in permission.allowed_tools.")
					u.Busy, err = true, errors.Join(err, c.click(ctx, token+":deny"))
				}
			}
		}
	}
	if err == nil && !strings.HasPrefix(text, "/") && u.State == "asleep" {
		// A script that is told of a failure must not have the work done later after all.
		return errors.Join(errors.New("the model is down, and -p does not wait for it, so the message was cancelled"), c.send(ctx, "/stop"))
	}
	if err == nil && !strings.HasPrefix(text, "/") && u.Ending != harness.Answered && u.Ending != harness.Posted {
		err = errors.New("the turn ended without an answer")
	}
	return err
}

// textOf is a line's text, with its files named.
func textOf(l chatapi.Line) string {
	for _, f := range l.Files {
		l.Text = strings.TrimSpace(l.Text + "\n[A file: " + f.Name + ", kept in the workspace as outbox/local/" + f.ID + "]")
	}
	return l.Text
}
