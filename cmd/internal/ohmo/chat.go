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

	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// chatClient uses the chat routes of the gateway's API.
type chatClient struct {
	api http.RoundTripper
	// workspace is the gateway's folder.
	workspace string
}

type chatLine struct {
	ID      int64  `json:"id"`
	From    string `json:"from"`
	Text    string `json:"text"`
	Buttons [][]struct {
		Label string `json:"label"`
		Data  string `json:"data"`
	} `json:"buttons"`
	Files []struct {
		ID   string `json:"id"`
		Name string `json:"name"`
	} `json:"files"`
	Call *struct {
		Title   string `json:"title"`
		Running bool   `json:"running"`
		Failed  bool   `json:"failed"`
	} `json:"call"`
	Preview bool `json:"preview"`
	Silent  bool `json:"silent"`
	Deleted bool `json:"deleted"`
}

type chatUpdate struct {
	Revision int64      `json:"revision"`
	Lines    []chatLine `json:"lines"`
	Earlier  int64      `json:"earlier"`
	State    string     `json:"state"`
	Busy     bool       `json:"busy"`
	Ending   string     `json:"ending"`

	Model    string            `json:"model"`
	NoModel  string            `json:"no_model"`
	Mode     string            `json:"mode"`
	Dir      string            `json:"dir"`
	Cost     string            `json:"cost"`
	Tokens   int               `json:"tokens"`
	Window   int               `json:"window"`
	Commands []backend.Command `json:"commands"`
}

type chatChoices struct {
	Models   []string `json:"models"`
	Sessions []struct {
		Number int64     `json:"number"`
		Title  string    `json:"title"`
		Ended  time.Time `json:"ended"`
	} `json:"sessions"`
}

// patience allows for a restart of the gateway.
const patience = 30 * time.Second

// call tries again while the gateway is away. Every route is safe to repeat.
func call[T any](ctx context.Context, c chatClient, path string, body map[string]string) (answer T, err error) {
	method := http.MethodGet
	var content []byte
	if body != nil {
		method = http.MethodPost
		content, _ = json.Marshal(body) // Strings cannot fail.
	}
	for deadline := time.Now().Add(patience); ; {
		req, err := http.NewRequestWithContext(ctx, method, "http://gateway/api/v1/chat"+path, bytes.NewReader(content))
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
		select {
		case <-time.After(250 * time.Millisecond):
		case <-ctx.Done():
			return answer, ctx.Err()
		}
	}
}

func (c chatClient) send(ctx context.Context, text string) error {
	_, err := call[struct{}](ctx, c, "/messages", map[string]string{"id": rand.Text(), "text": text})
	return err
}

func (c chatClient) click(ctx context.Context, data string) error {
	_, err := call[struct{}](ctx, c, "/clicks", map[string]string{"data": data})
	return err
}

// next waits for a change since last, or returns the latest page if last is nil.
func (c chatClient) next(ctx context.Context, last *chatUpdate) (chatUpdate, error) {
	if last == nil {
		return call[chatUpdate](ctx, c, "/?tools=true", nil)
	}
	return call[chatUpdate](ctx, c, fmt.Sprintf("/?tools=true&after=%d&busy=%t", last.Revision, last.Busy), nil)
}

func (c chatClient) before(ctx context.Context, line int64) (chatUpdate, error) {
	return call[chatUpdate](ctx, c, fmt.Sprintf("/?tools=true&before=%d", line), nil)
}

// print has one message answered. Nobody is there to agree to anything, so each request is denied.
func (c chatClient) print(ctx context.Context, text string, out, aside io.Writer) error {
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
				to = aside
			}
			fmt.Fprintln(to, md.Visible(l.describe()))
			if len(l.Buttons) > 0 {
				if token, _, _ := strings.Cut(l.Buttons[0][0].Data, ":"); token != "memo" {
					fmt.Fprintln(aside, "Denied, since -p cannot ask. Run `ohmo` to be asked, or allow it in permission.allowed_tools.")
					u.Busy, err = true, errors.Join(err, c.click(ctx, token+":deny"))
				}
			}
		}
	}
	if err == nil && !strings.HasPrefix(text, "/") && u.State == "asleep" {
		// A script that is told of a failure must not have the work done later after all.
		return errors.Join(errors.New("the model is down, and -p does not wait for it, so the message was cancelled"), c.send(ctx, "/stop"))
	}
	if err == nil && !strings.HasPrefix(text, "/") && u.Ending != "answered" && u.Ending != "posted" {
		err = errors.New("the turn ended without an answer")
	}
	return err
}

func (l chatLine) describe() string {
	for _, f := range l.Files {
		l.Text = strings.TrimSpace(l.Text + "\n[A file: " + f.Name + ", kept in the workspace as outbox/local/" + f.ID + "]")
	}
	return l.Text
}
