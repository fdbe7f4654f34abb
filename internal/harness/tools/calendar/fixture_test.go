package calendar

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/accounts"
	"github.com/ohmo-dev/ohmo/internal/harness/undo"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/testing/caldavtest"
	"github.com/ohmo-dev/ohmo/internal/testing/daemon"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

func TestMain(m *testing.M) {
	newHTTPClient = loopback.Client
	code := m.Run()
	daemon.StopAll()
	os.Exit(code)
}

// fixture is a user in Berlin, on Monday, 1 March 2027.
type fixture struct {
	*testing.T
	server   *caldavtest.Calendar
	tool     *Tool
	calls    int
	receipts []json.RawMessage
}

func withoutAccount(t *testing.T) *fixture {
	berlin, err := time.LoadLocation("Europe/Berlin")
	f := &fixture{T: t, tool: New(accounts.User{Vault: vault.Open(t.TempDir()), Program: "ohmo", Turn: "1.1", Zone: func() *time.Location { return berlin }})}
	f.must(err)
	f.tool.now = func() time.Time { return time.Date(2027, 3, 1, 9, 58, 0, 0, berlin) }
	return f
}

func newFixture(t *testing.T) *fixture {
	f := withoutAccount(t)
	f.server = caldavtest.New(t)
	f.must(f.tool.user.Vault.SetAccount(f.server.Account()))
	return f
}

// addFeed serves a file.
func (f *fixture) addFeed(name string, serve http.HandlerFunc) {
	server := httptest.NewServer(serve)
	f.Cleanup(server.Close)
	f.must(f.tool.user.Vault.SetAccount(vault.Account{Kind: vault.Calendar, Name: name, Feed: server.URL + "/private-4f9a.ics"}))
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) prepare(a args) (tool.Action, error) {
	f.calls++
	raw, _ := json.Marshal(a)
	return f.tool.Prepare(f.Context(), tool.Env{Call: fmt.Sprint("call_", f.calls)}, raw)
}

func (f *fixture) keep(action tool.Action) {
	if action.Receipt != nil {
		receipt, err := json.Marshal(action.Receipt)
		f.must(err)
		f.receipts = append(f.receipts, receipt)
	}
}

func (f *fixture) try(a args) (string, error) {
	action, err := f.prepare(a)
	if err != nil {
		return "", err
	}
	defer f.keep(action)
	return action.Run(f.Context())
}

func (f *fixture) run(a args) string {
	f.Helper()
	text, err := f.try(a)
	f.must(err)
	return text
}

func (f *fixture) fails(a args, wanted ...string) {
	f.Helper()
	text, err := f.try(a)
	f.has(fmt.Sprint(text, "\nError: ", err), wanted...)
}

func (f *fixture) undo() undo.Reversal {
	f.Helper()
	reversal := f.tool.Reverse(f.Context(), f.receipts)
	f.must(reversal.Run(f.Context()))
	return reversal
}

var (
	idInText = regexp.MustCompile(`id (\d+\.\w+)`)
	listed   = regexp.MustCompile(`(?m)^- (.*) \(id `)
)

func (f *fixture) idOn(day string) string {
	f.Helper()
	found := idInText.FindStringSubmatch(f.run(args{Action: "agenda", From: day, To: day}))
	if found == nil {
		f.Fatalf("nothing is on %s", day)
	}
	return found[1]
}

// agenda lists the spring's events, a line each, without their year.
func (f *fixture) agenda() string {
	f.Helper()
	var lines []string
	for _, found := range listed.FindAllStringSubmatch(f.run(args{Action: "agenda", To: "2027-05-31"}), -1) {
		lines = append(lines, strings.ReplaceAll(found[1], "2027-", ""))
	}
	return strings.Join(lines, "\n")
}

func (f *fixture) shows(lines ...string) {
	f.Helper()
	if got, want := f.agenda(), strings.Join(lines, "\n"); got != want {
		f.Fatalf("the agenda is\n%s\nwant\n%s", got, want)
	}
}

// has checks that a text holds some parts in their order, and none of those that start with "!".
func (f *fixture) has(text string, parts ...string) {
	f.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if unwanted, not := strings.CutPrefix(part, "!"); not {
			found = !strings.Contains(text, unwanted)
		} else {
			_, rest, found = strings.Cut(rest, part)
		}
		if !found {
			f.Fatalf("%q does not hold for:\n%s", part, text)
		}
	}
}
