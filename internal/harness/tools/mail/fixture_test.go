package mail

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/accounts"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/testing/daemon"
	"github.com/ohmo-dev/ohmo/internal/testing/mailtest"
)

func TestMain(m *testing.M) {
	// Every name leads to the tests' own servers.
	dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		_, port, _ := net.SplitHostPort(address)
		return new(net.Dialer).DialContext(ctx, network, "127.0.0.1:"+port)
	}
	code := m.Run()
	daemon.StopAll()
	os.Exit(code)
}

type fixture struct {
	*testing.T
	box   *mailtest.Mailbox
	tool  *Tool
	dir   string
	calls int
}

func newFixture(t *testing.T) *fixture {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	f := &fixture{T: t, box: mailtest.New(t), dir: dir}
	f.must(err)
	roots = mailtest.Roots()
	user := accounts.User{Vault: vault.Open(t.TempDir()), Program: "ohmo", Turn: "1.1", Zone: func() *time.Location { return time.UTC }}
	f.tool = New(user, filepath.Join(dir, "saved"))
	f.change(func(*vault.Account) {})
	return f
}

// change stores the account with a change.
func (f *fixture) change(edit func(*vault.Account)) vault.Account {
	account := f.box.Account()
	edit(&account)
	f.must(f.tool.user.Vault.SetAccount(account))
	return account
}

// asNetEase makes it an account whose server is known not to search.
func (f *fixture) asNetEase() vault.Account {
	return f.change(func(a *vault.Account) {
		a.IMAP = "imaps://" + strings.Replace(f.box.TLS, "127.0.0.1", "imap.163.com", 1)
	})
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
	resolve := func(path string) (string, error) { return filepath.Join(f.dir, path), nil }
	return f.tool.Prepare(f.Context(), tool.Env{Call: fmt.Sprint("call_", f.calls), Resolve: resolve}, raw)
}

func (f *fixture) action(a args) tool.Action {
	f.Helper()
	action, err := f.prepare(a)
	f.must(err)
	return action
}

func (f *fixture) run(a args) string {
	f.Helper()
	text, err := f.action(a).Run(f.Context())
	f.must(err)
	return text
}

func (f *fixture) fails(a args, wanted ...string) {
	f.Helper()
	action, err := f.prepare(a)
	if err == nil {
		_, err = action.Run(f.Context())
	}
	f.has(fmt.Sprint(err), wanted...)
}

var idInText = regexp.MustCompile(`id "([^"]+)"`)

func (f *fixture) idOf(subject string) string {
	f.Helper()
	found := idInText.FindStringSubmatch(f.run(args{Action: "search", Subject: subject}))
	if found == nil {
		f.Fatalf("no mail is about %q", subject)
	}
	return found[1]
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

func (f *fixture) counts(wanted map[string]int) {
	f.Helper()
	for folder, n := range wanted {
		if got := len(f.box.In(folder)); got != n {
			f.Errorf("%s has %d messages, want %d", folder, got, n)
		}
	}
}

func letter(subject, more string) string {
	return fmt.Sprintf("From: Ann <ann@work.example>\nSubject: %s\nMessage-ID: <%s@work.example>\n%s", subject, accounts.Tag(8, subject), more)
}
