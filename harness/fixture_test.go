package harness_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/tool"
)

var (
	errCrash  = errors.New("crash")
	errParked = errors.New("parked")
)

// fixture is an agent with a scripted model, a transcript in memory and a user
// who decides between runs.
type fixture struct {
	agent harness.Agent
	info  model.Info

	script   func(req model.Request) (model.Response, error)
	requests []model.Request

	entries []harness.Entry
	// crash is asked before and after each append whether the process dies there.
	crash func() bool

	asked     []harness.Request
	decisions map[string]*harness.Decision

	mu  sync.Mutex
	ran []string
}

type textArgs struct {
	Text string `json:"text"`
}

func newFixture(t *testing.T, mode permission.Mode) *fixture {
	b := &fixture{decisions: map[string]*harness.Decision{}, crash: func() bool { return false }}
	b.entries = []harness.Entry{{Kind: harness.UserEntry, Text: "go"}}
	echo := func(name string, readOnly bool) tool.Tool {
		return tool.New(name, "Echo.", func(_ context.Context, _ tool.Env, a textArgs) (tool.Action, error) {
			return tool.Action{Summary: name, ReadOnly: readOnly, Run: func(context.Context) (string, error) {
				b.mu.Lock()
				defer b.mu.Unlock()
				if b.ran = append(b.ran, name+" "+a.Text); a.Text == "panic" {
					panic("boom")
				}
				return a.Text, nil
			}}, nil
		})
	}
	b.agent = harness.Agent{
		Model: b, Tools: []tool.Tool{echo("look", true), echo("change", false)}, Dir: t.TempDir(),
		Policy: permission.Policy{Rules: permission.Rules{Mode: mode}, Home: t.TempDir()},
	}
	return b
}

func call(name, text string) model.Call {
	return model.Call{Name: name, Args: `{"text": "` + text + `"}`}
}

// steps scripts a message of calls for each step, and then an answer. It goes by
// the request alone, as it must when steps are repeated.
func (b *fixture) steps(steps ...[]model.Call) {
	b.script = func(req model.Request) (model.Response, error) {
		done := len(slices.DeleteFunc(slices.Clone(req.Messages), func(m model.Message) bool { return m.Role != model.Assistant }))
		if done < len(steps) {
			return model.Response{Calls: steps[done]}, nil
		}
		return model.Response{Text: "Done."}, nil
	}
}

func (b *fixture) run(ctx context.Context) error {
	return b.agent.Run(ctx, harness.Session{Transcript: b, Approver: b})
}

func (b *fixture) finish(t *testing.T) harness.Entry {
	t.Helper()
	if err := b.run(t.Context()); err != nil {
		t.Fatal(err)
	}
	return b.entries[len(b.entries)-1]
}

// say runs a further turn.
func (b *fixture) say(t *testing.T, text string) harness.Entry {
	t.Helper()
	b.entries = append(b.entries, harness.Entry{Kind: harness.UserEntry, Text: text})
	return b.finish(t)
}

// shown joins all the text of a request.
func shown(req model.Request) string {
	var text strings.Builder
	for _, m := range req.Messages {
		text.WriteString(m.Text + "\n")
		for _, c := range m.Calls {
			text.WriteString(c.Args + "\n")
		}
	}
	return text.String()
}

func (b *fixture) lastShown() string { return shown(b.requests[len(b.requests)-1]) }

func (b *fixture) count(kind harness.Kind) int {
	return len(slices.DeleteFunc(slices.Clone(b.entries), func(e harness.Entry) bool { return e.Kind != kind }))
}

func (b *fixture) results() (results []harness.Entry) {
	return slices.DeleteFunc(slices.Clone(b.entries), func(e harness.Entry) bool { return e.Kind != harness.ResultEntry })
}

func (b *fixture) decide(choice harness.Choice) harness.Request {
	req := b.asked[len(b.asked)-1]
	b.decisions[req.Call.ID] = &harness.Decision{Choice: choice, Fingerprint: req.Fingerprint}
	return req
}

func (b *fixture) Info() model.Info { return b.info }

func (b *fixture) Stream(_ context.Context, req model.Request, _ func(model.Delta)) (model.Response, error) {
	b.requests = append(b.requests, req)
	return b.script(req)
}

func (b *fixture) Entries(context.Context) ([]harness.Entry, error) {
	return slices.Clone(b.entries), nil
}

func (b *fixture) Steer(context.Context) ([]harness.Entry, error) { return nil, nil }

func (b *fixture) Append(_ context.Context, entries ...harness.Entry) error {
	if b.crash() {
		return errCrash
	}
	if b.entries = append(b.entries, entries...); b.crash() {
		return errCrash
	}
	return nil
}

func (b *fixture) Decision(_ context.Context, callID string) (*harness.Decision, error) {
	return b.decisions[callID], nil
}

func (b *fixture) Granted(context.Context, []permission.Grant) (bool, error) { return false, nil }

func (b *fixture) Ask(_ context.Context, req harness.Request) (harness.Decision, error) {
	b.asked = append(b.asked, req)
	return harness.Decision{}, errParked
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want it to contain %q", got, want)
	}
}

func wantNoText(t *testing.T, got, unwanted string) {
	t.Helper()
	if strings.Contains(got, unwanted) {
		t.Errorf("%q is in %.2000q", unwanted, got)
	}
}
