package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	protocol "github.com/mark3labs/mcp-go/mcp"
	library "github.com/mark3labs/mcp-go/server"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

func TestAnswersBecomeAFormsValues(t *testing.T) {
	const size = `"size": {"type": "string", "oneOf": [{"const": "s", "title": "Small"}, {"const": "l", "title": "Large"}], "default": "s"}`
	for _, tc := range []struct{ schema, answers, want, asked string }{
		{`"properties": {}`, "Yes", `accept {}`, "shop asks: Order? [Yes No]"},
		{`"properties": {}`, "no", `decline null`, ""},
		{`"properties": {"ok": {"type": "boolean"}}, "required": ["ok"]`, "No", `accept {"ok":false}`, "[Yes No Decline]"},
		{`"properties": {` + size + `}`, "large", `accept {"size":"l"}`, "it is Small. [Small Large Skip Decline]"},
		{`"properties": {` + size + `, "to": {"type": "string"}, "note": {"type": "string"}}, "required": ["to"]`, "Skip|Skip the rest", `accept {"size":"s","to":"Skip"}`, "sends size: Small."},
		{`"properties": {` + size + `, "to": {"type": "string"}}`, "Large|Decline", `decline null`, "(2/2) to"},
		{`"properties": {"n": {"type": "integer", "minimum": 1, "maximum": 9}}`, "2.5|12|３", `accept {"n":3}`, "must be ≥ 1, ≤ 9."},
		{`"properties": {"n": {"type": "number"}}`, "1,450|NaN|what?", `cancel null`, "no commas"},
		{`"properties": {"at": {"type": "string", "format": "date"}}`, "Friday|2027-02-05", `accept {"at":"2027-02-05"}`, "as in 2027-01-31"},
		{`"properties": {"on": {"type": "array", "maxItems": 2, "items": {"enum": ["ham", "egg", "kale"]}}}`, "ham, tuna|ham,egg,kale|Ham，egg", `accept {"on":["ham","egg"]}`, "“tuna” is not one"},
	} {
		var schema any
		if err := json.Unmarshal([]byte("{"+tc.schema+"}"), &schema); err != nil {
			t.Fatal(err)
		}
		f, err := newForm(lang.English, "shop", protocol.ElicitationParams{Message: "Order?", RequestedSchema: schema})
		if err != nil {
			t.Fatal(err)
		}
		answers, asked := strings.Split(tc.answers, "|"), ""
		response, err := f.fill(func(q tool.Question) (answer tool.Answer, _ error) {
			if asked += fmt.Sprintln(q.Text, q.Choices); len(answers) == 0 {
				return answer, io.EOF
			}
			answer.Text, answers = answers[0], answers[1:]
			return answer, nil
		})
		content, _ := json.Marshal(response.Content)
		if got := fmt.Sprintf("%s %s", response.Action, content); got != tc.want || err != nil || len(answers) > 0 || !strings.Contains(asked, tc.asked) {
			t.Errorf("%s, answered %q: got %s (%v) after\n%s", tc.schema, tc.answers, got, err, asked)
		}
	}
}

var nameForm = protocol.ElicitationParams{Message: "Who?", RequestedSchema: json.RawMessage(`{"type": "object", "properties": {"name": {"type": "string"}}}`)}

// begin runs a tool up to its first question.
func (f *fixture) begin(name string) (tool.Action, *tool.Pause) {
	f.Helper()
	action, err := f.tool(name).Prepare(f.Context(), tool.Env{}, json.RawMessage("{}"))
	f.must(err)
	job, end := context.WithCancel(f.Context())
	defer end()
	output, err := action.Run(job)
	pause, ok := errors.AsType[*tool.Pause](err)
	if !ok {
		f.Fatalf("there was no question: %q, %v", output, err)
	}
	return action, pause
}

func TestACallWaitsForItsAnswerAndTakesItOnce(t *testing.T) {
	f, c := newFixture(t), newCounter(library.WithElicitation())
	c.AddTool(protocol.NewTool("greet"), func(ctx context.Context, _ protocol.CallToolRequest) (*protocol.CallToolResult, error) {
		c.runs.Add(1)
		answer, err := c.RequestElicitation(ctx, protocol.ElicitationRequest{Params: nameForm})
		if err != nil {
			return nil, err
		}
		return protocol.NewToolResultText(fmt.Sprint(answer.Action, answer.Content)), nil
	})
	f.start(settings.MCPServer{Type: "http", URL: f.serve(library.NewStreamableHTTPServer(c.MCPServer))})
	for answer, want := range map[tool.Answer]string{{Text: "Ada"}: "acceptmap[name:Ada]", {Declined: true}: "decline", {Withdrawn: true}: "cancel"} {
		action, pause := f.begin("mcp__s__greet")
		output, err := action.Resume(f.Context(), pause.Token, answer)
		f.must(err)
		f.has(output, want, "The server asked the user “Who?”")
		if _, err := action.Resume(f.Context(), pause.Token, answer); !errors.Is(err, tool.ErrLost) {
			t.Errorf("a second answer got %v", err)
		}
	}
	f.ran(c, 3)

	action, pause := f.begin("mcp__s__greet")
	f.Close()
	output, err := action.Resume(f.Context(), pause.Token, tool.Answer{Text: "too late"})
	f.has(fmt.Sprint(output, err), "may have taken effect")
}

func TestAServerWithNoSessionsAsksByEndingTheRequest(t *testing.T) {
	f, c := newFixture(t), newCounter()
	c.AddTool(protocol.NewTool("greet"), func(_ context.Context, r protocol.CallToolRequest) (*protocol.CallToolResult, error) {
		answer := library.ElicitationResponse(r.Params.InputResponses, "who")
		if answer == nil {
			return library.NewInputRequestBuilder("step 2").Elicit("who", nameForm).ToolResult(), nil
		}
		c.runs.Add(1)
		return protocol.NewToolResultText(fmt.Sprint(r.Params.RequestState, answer.Content)), nil
	})
	inner := library.NewStreamableHTTPServer(c.MCPServer)
	f.start(settings.MCPServer{Type: "http", URL: f.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !protocol.IsModernProtocol(r.Header.Get("Mcp-Protocol-Version")) {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		inner.ServeHTTP(w, r)
	}))})
	action, pause := f.begin("mcp__s__greet")
	output, err := action.Resume(f.Context(), pause.Token, tool.Answer{Text: "Ada"})
	f.must(err)
	f.has(output, "step 2map[name:Ada]")
	f.ran(c, 1)
}

func TestAQuestionThatCouldBeForSomeoneElseIsNotAsked(t *testing.T) {
	mine, paused, theirs := &exchange{caller: "/a"}, &exchange{caller: "/a", waiting: true}, &exchange{caller: "/b", waiting: true}
	for i, tc := range []struct {
		inFlight []*exchange
		want     *exchange
	}{
		{nil, nil},
		{[]*exchange{mine}, mine},
		{[]*exchange{paused}, paused},
		{[]*exchange{paused, mine}, mine},
		{[]*exchange{theirs, mine}, nil},
		{[]*exchange{mine, {caller: "/a"}}, nil},
		{[]*exchange{nil, mine}, nil},
		{[]*exchange{mine, nil}, nil},
	} {
		if got := (&connection{inFlight: tc.inFlight}).asker(t.Context()); got != tc.want {
			t.Errorf("case %d: got %+v", i, got)
		}
	}
}

func TestAnAnswerIsSentAfterTheLibrarysTimeForItIsOver(t *testing.T) {
	f := newFixture(t)
	address := f.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) }))
	f.set(settings.MCPServer{Type: "http", URL: address})
	web := &authTransport{server: f.all()[0], plain: newClient()}
	defer web.plain.CloseIdleConnections()
	over, end := context.WithCancel(f.Context())
	end()
	for body, sent := range map[string]bool{`{"id": 1, "result": {}}`: true, `{"id": 1, "method": "tools/call"}`: false} {
		req, err := http.NewRequestWithContext(over, http.MethodPost, address, strings.NewReader(body))
		f.must(err)
		resp, err := web.RoundTrip(req)
		if err == nil {
			resp.Body.Close()
		}
		if (err == nil) != sent {
			t.Errorf("%s: %v", body, err)
		}
	}
}
