package wire_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/wire"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func claude(name string) format { return format{modeltest.Anthropic, name, messagesAPI.connect} }

func TestEffortIsAskedForAsEachGenerationOfClaudeTakesIt(t *testing.T) {
	for _, tc := range [][3]string{
		{"claude-3-5-haiku-20241022", "high", " 0 "},
		{"claude-sonnet-4-20250514", "low", "enabled 1024 "},
		{"claude-haiku-4-5", "xhigh", "enabled 8000 "},
		{"claude-opus-4-5-20251101", "xhigh", "enabled 8000 high"},
		{"claude-sonnet-4-6", "", " 0 "},
		{"claude-sonnet-4-6", "xhigh", "adaptive 0 max"},
		{"claude-opus-4-7", "xhigh", "adaptive 0 xhigh"},
		{"claude-fable-5-2", "", "adaptive 0 "},
		{"MiniMax-M3", "medium", "enabled 4096 "},
	} {
		m, f := newServer(t), claude(tc[0])
		e := f.endpoint(m)
		e.Effort = tc[1]
		ask(t, f.client(t, e, loopback.Client()), hello)
		if r := m.Wait(1); fmt.Sprintf("%s %d %s", r.Thinking, r.Budget, r.Effort) != tc[2] {
			t.Errorf("%q: sent %s", tc, r.Body)
		}
	}
}

func TestABudgetForThinkingWaitsForTheEndOfATurnThatBeganWithout(t *testing.T) {
	m, c := claude("claude-haiku-4-5").standIn(t, modeltest.Use("read", "{}"), modeltest.Say("Done."), work(modeltest.Request{}), modeltest.Use("read", "{}"))
	req := conversation()
	var types []string
	for i := range 5 {
		step(t, c, req)
		if types = append(types, latest(m).Thinking); i == 1 {
			req.Messages = append(req.Messages, user("Again."))
		}
	}
	if !slices.Equal(types, []string{"enabled", "", "enabled", "enabled", "enabled"}) {
		t.Errorf("thinking was %q", types)
	}
}

func TestBreakpointsMarkWhatIsSharedAndTheLastTwoRequests(t *testing.T) {
	m, c := messagesAPI.standIn(t)
	m.Script(work)
	req := conversation()
	for _, want := range []int{3, 4, 4} {
		step(t, c, req)
		if got := latest(m); got.Breakpoints != want || !strings.HasSuffix(got.Body, `"cache_control":{"type":"ephemeral"}}]}]}`+"\n") {
			t.Errorf("sent %s", got.Body)
		}
	}
}

func TestTheLongContextSuffixIsNotPartOfTheName(t *testing.T) {
	for name, beta := range map[string]string{"claude-sonnet-4-5": "context-1m-2025-08-07", "claude-opus-4-6": "", "deepseek-flash": ""} {
		m, c := claude(name + "[1m]").standIn(t)
		if ask(t, c, hello); m.Wait(1).Model != name || m.Wait(1).Header.Get("Anthropic-Beta") != beta {
			t.Errorf("sent %v %s", m.Wait(1).Header, m.Wait(1).Body)
		}
	}
}

func TestACompatibleServiceGetsItsKeyBothWaysAndTheThinkingItDemands(t *testing.T) {
	m, c := claude("deepseek-flash").standIn(t, modeltest.Use("read", "{}"))
	m.Demand(modeltest.Reasoning)
	req := conversation()
	step(t, c, req)
	step(t, c, req)
	if got := m.Wait(2); reasoningSent(got) != 1 || got.Header.Get("X-Api-Key") != m.Key || got.Header.Get("Authorization") != "Bearer "+m.Key {
		t.Errorf("sent %v %s", got.Header, got.Body)
	}
}

func TestAModelThatDoesNotReasonIsNotAskedTo(t *testing.T) {
	m, c := format{modeltest.Responses, "gpt-4.1", responsesAPI.connect}.standIn(t)
	if ask(t, c, hello); m.Wait(1).Effort != "" || m.Refusals() != 0 {
		t.Errorf("sent %s", m.Wait(1).Body)
	}
}

// pieces is what would be sent back of a response.
func pieces(t *testing.T, res model.Response) string {
	t.Helper()
	m := wire.Message{Message: model.Message{Text: res.Text, Calls: res.Calls}}
	if err := json.Unmarshal(res.Opaque.Data, &m.Kept); err != nil {
		t.Fatal(err)
	}
	var list []string
	for _, p := range m.Pieces() {
		if p.Call != nil {
			p.Text = p.Call.Name + p.Call.Args
		}
		list = append(list, string(p.Signed)+p.Text+p.Phase)
	}
	return strings.Join(list, "|")
}

func TestThinkingKeepsItsPlaceAmongTextAndCalls(t *testing.T) {
	res := ask(t, messagesAPI.canned(t, 200, `{"type":"message","stop_reason":"max_tokens","content":[
		{"type":"redacted_thinking","data":"d"},{"type":"text","text":"One."},{"type":"tool_use","id":"a","name":"f","input":{}},
		{"type":"thinking","thinking":"","signature":"s"},{"type":"text","text":"Two."},{"type":"thinking","thinking":"cut"}]}`), hello)
	const want = `{"type":"redacted_thinking","data":"d"}|One.|f{}|{"type":"thinking","thinking":"","signature":"s"}|Two.`
	if got := pieces(t, res); got != want || res.Text != "One.\n\nTwo." {
		t.Errorf("got %q as %s", res.Text, got)
	}
}

func TestPhasesAreKeptAndReasoningThatLedNowhereIsNot(t *testing.T) {
	res := ask(t, responsesAPI.canned(t, 200, `{"object":"response","status":"incomplete","output":[
		{"type":"message","phase":"commentary","content":[{"text":"One."}]},{"type":"message","phase":"final_answer","content":[{"refusal":"No."}]},
		{"type":"reasoning","id":"rs_1","encrypted_content":"e"}]}`), hello)
	if got := pieces(t, res); got != "One.commentary|No.final_answer" || !res.Cut {
		t.Errorf("got %+v as %s", res, got)
	}
}
