//go:build unix

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

const conformanceScenarios = 26

// unsupportedScenarios has the reason for each that ohmo does not pass.
var unsupportedScenarios = map[string]string{
	"auth/cross-app-access-complete-flow": "it needs an ID token from a company's single sign-on, to which ohmo does not sign in",
}

// scenario is one of the suite's servers, which runs until the test lets its client end.
type scenario struct {
	name, url string
	Given     struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
		Key    string `json:"private_key_pem"`
	}
}

// waitingClient is the command that the suite runs for each scenario. It hands the scenario to the test, and waits for that.
const waitingClient = `exec 3< ended
name=$(echo "$MCP_CONFORMANCE_SCENARIO" | tr / _)
printf '%s\n%s\n%s' "$MCP_CONFORMANCE_SCENARIO" "$1" "$MCP_CONFORMANCE_CONTEXT" > "$name.new"
mv "$name.new" "$name.scenario"
exec cat <&3`

// TestMCPConformance does what a user would with each server of the protocol's own suite: adds it, logs in and calls a tool from a chat.
func TestMCPConformance(t *testing.T) {
	w := onSQLite(t)
	scenarios, finish := w.startConformance()
	w.fullAuto()
	for _, s := range scenarios {
		if w.addScenario(s); strings.HasPrefix(s.name, "auth/") && !strings.Contains(s.name, "client-credentials") {
			equal(w, s.name+" logged in", w.browserLogin(s.server(), false) == nil, s.name != "auth/resource-mismatch")
		}
	}
	g := w.start()
	for _, s := range scenarios { // A turn waits only a few seconds for a server that is still connecting.
		if s.name != "auth/resource-mismatch" && s.name != "auth/scope-retry-limit" {
			g.waitOutput(`is connected" server=` + s.server() + " ")
		}
	}
	w.useScenarios(scenarios)
	g.stop()

	passed := 0
	for name, faults := range finish() {
		if reason, expected := unsupportedScenarios[name]; expected != (len(faults) > 0) {
			t.Errorf("%s: %q", name, faults)
		} else if expected {
			t.Logf("%s is not passed: %s", name, reason)
		} else {
			passed++
		}
	}
	equal(w, "the scenarios passed", passed, conformanceScenarios-len(unsupportedScenarios))
}

// server is a name short enough to stand whole in those of its tools.
func (s scenario) server() string {
	name := strings.TrimPrefix(s.name, "auth/")
	return strings.Trim(name[max(0, len(name)-20):], "-")
}

func (w *world) addScenario(s scenario) {
	oauth := map[string]any{"client_id": s.Given.ID, "client_secret": s.Given.Secret, "client_credentials": strings.Contains(s.name, "client-credentials")}
	if s.Given.Key != "" {
		w.write("client.pem", s.Given.Key)
		oauth["private_key_file"] = "~/client.pem"
	}
	if s.name == "auth/basic-cimd" {
		oauth["client_metadata_url"] = "https://conformance-test.local/client-metadata.json" // This scenario only compares it.
	}
	entry, err := json.Marshal(map[string]any{"url": s.url, "oauth": oauth})
	w.must(err)
	w.contains(s.name, firstOf(w.ohmo("mcp", "add", s.server(), string(entry))), "Saved")
}

func (w *world) useScenarios(scenarios []scenario) {
	var calls []modeltest.Reply
	var results []string
	call := func(s scenario, tool, result string) {
		calls, results = append(calls, modeltest.Use("mcp__"+s.server()+"__"+tool, `{"a": 2, "b": 3}`)), append(results, result)
	}
	for _, s := range scenarios {
		switch s.name {
		case "initialize", "auth/resource-mismatch", "auth/scope-retry-limit": // They have no tool to call.
		case "tools_call":
			call(s, "add_numbers", "The sum of 2 and 3 is 5")
		case "sse-retry":
			call(s, "test_reconnection", "Reconnection test completed successfully")
		case "elicitation-sep1034-client-defaults":
			w.model.Queue(modeltest.Use("mcp__"+s.server()+"__test_client_elicitation_defaults", "{}"), modeltest.Say("The form is sent."))
			w.tg.Say(owner, "fill in the form")
			w.tg.Click(owner, w.prompt(owner, "John Doe"), "Skip the rest")
			w.tg.WaitFor(owner, "The form is sent.")
		case "auth/scope-step-up":
			w.contains(s.name, w.useMCP("mcp__scope-step-up__test-tool", "{}").LastText("tool"), "did not take the call", "mcp:write", "ohmo mcp login scope-step-up")
			w.must(w.browserLogin(s.server(), false))
			fallthrough
		default:
			call(s, "test-tool", "test")
		}
	}
	w.playTurn(owner, "use the others", calls...)
	requests := w.model.Requests()
	for i, r := range requests[len(requests)-len(calls):] {
		equal(w, fmt.Sprint("the result of ", calls[i].Calls), r.LastText("tool"), results[i])
	}
}

// startConformance returns the scenarios that ohmo supports, and a function that ends the suite and returns each scenario's faults.
func (w *world) startConformance() (scenarios []scenario, finish func() map[string][]string) {
	_, suite := realMCP(w.T, "conformance")
	node, dir := recentNode(w.T), w.path("suite")
	w.write("suite/client.sh", waitingClient)
	w.must(syscall.Mkfifo(filepath.Join(dir, "ended"), 0o600))
	ended, err := os.OpenFile(filepath.Join(dir, "ended"), os.O_RDWR, 0)
	w.must(err)
	cmd := exec.CommandContext(w.Context(), node, suite, "client", "--suite", "all", "--command", "sh client.sh", "--timeout", "900000", "--output-dir", "results")
	cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/bin:/bin"}
	w.must(cmd.Start())
	w.Cleanup(func() { _, _ = ended.Close(), cmd.Wait() }) // Both fail if finish has run.

	var files []string
	w.eventually("the suite's servers", func() bool {
		files, _ = filepath.Glob(filepath.Join(dir, "*.scenario"))
		return len(files) == conformanceScenarios
	})
	var names []string
	for _, file := range files {
		lines := strings.SplitN(w.read("suite/"+filepath.Base(file)), "\n", 3)
		s := scenario{name: lines[0], url: lines[1]}
		w.must(json.Unmarshal([]byte(cmp.Or(lines[2], "{}")), &s.Given))
		if names = append(names, s.name); unsupportedScenarios[s.name] == "" {
			scenarios = append(scenarios, s)
		}
	}
	return scenarios, func() map[string][]string {
		w.must(ended.Close())
		_ = cmd.Wait() // It exits 1 for the unsupported scenarios.
		faults := map[string][]string{}
		for _, name := range names {
			faults[name] = w.conformanceFaults(name)
		}
		return faults
	}
}

// conformanceFaults returns the checks that failed or warned, which is what the suite itself counts.
func (w *world) conformanceFaults(name string) (faults []string) {
	files, _ := filepath.Glob(w.path("suite/results/" + name + "-2*/checks.json"))
	if len(files) != 1 {
		return []string{"the suite saved no result"}
	}
	var checks []struct {
		ID, Status, Description, ErrorMessage string
		Details                               json.RawMessage
	}
	content, err := os.ReadFile(files[0])
	w.must(cmp.Or(err, json.Unmarshal(content, &checks)))
	succeeded := false
	for _, c := range checks {
		// A busy machine can reconnect late, but never early.
		if late := c.ID == "client-sse-retry-timing" && strings.Contains(string(c.Details), `"slightlyLate": true`); late {
			w.Logf("%s: %s", name, c.ErrorMessage)
		} else if c.Status == "FAILURE" || c.Status == "WARNING" {
			faults = append(faults, fmt.Sprint(c.ID, ": ", cmp.Or(c.ErrorMessage, c.Description)))
		}
		succeeded = succeeded || c.Status == "SUCCESS"
	}
	if !succeeded {
		faults = append(faults, "no check succeeded")
	}
	return faults
}

// recentNode returns the first Node on PATH that can run the suite.
func recentNode(t *testing.T) string {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if node := filepath.Join(dir, "node"); exec.Command(node, "-e", "process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)").Run() == nil {
			return node
		}
	}
	if os.Getenv("CI") == "true" {
		t.Fatal("this needs Node 22 or later")
	}
	t.Skip("this needs Node 22 or later")
	return ""
}
