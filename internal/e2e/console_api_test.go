//go:build unix

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/ohmo-dev/ohmo/internal/testing/pgtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// link runs `ohmo web`.
func (w *world) link() string {
	w.Helper()
	out, err := w.command("web").Output()
	w.must(err)
	return strings.TrimSpace(string(out))
}

// caller uses one gateway's API.
type caller struct {
	w                   *world
	address             string
	token, host, origin string
}

// startWithAPI starts a gateway, and returns a caller that has not signed in.
func (w *world) startWithAPI() caller {
	w.start().waitOutput("is running")
	return caller{w: w, address: w.address()}
}

// expect makes a request, checks the answer's status and returns its body.
func (c caller) expect(status int, method, path, body string) string {
	c.w.Helper()
	req, err := http.NewRequest(method, c.address+"/api/v1/"+path, strings.NewReader(body))
	c.w.must(err)
	req.Host, req.Header = c.host, http.Header{"Authorization": {"Bearer " + c.token}, "Connection": {"close"}, "Expect": {"100-continue"}}
	if c.origin != "" {
		req.Header.Set("Origin", c.origin)
	}
	client := loopback.Client()
	// So a body that is refused unread is not sent into a closed connection.
	client.Transport.(*http.Transport).ExpectContinueTimeout = patience
	res, err := client.Do(req)
	c.w.must(err)
	defer res.Body.Close()
	answer, err := io.ReadAll(res.Body)
	c.w.must(err)
	if res.StatusCode != status {
		c.w.Errorf("%s %s answered %d, want %d: %s", method, path, res.StatusCode, status, answer)
	}
	c.w.contains("the policy", res.Header.Get("Content-Security-Policy"), "default-src 'none'")
	return string(answer)
}

func signInWith(link string) string {
	_, code, _ := strings.Cut(link, "#code=")
	return fmt.Sprintf(`{"code": %q}`, code)
}

func (c caller) signedIn(link string) caller {
	c.w.Helper()
	var session struct{ Token string }
	c.w.must(json.Unmarshal([]byte(c.expect(200, "POST", "session", signInWith(link))), &session))
	c.token = session.Token
	return c
}

var consoleRoutes = []string{
	"status", "overview", "health", "chat", "approvals", "conversations", "memory", "persona", "schedules", "tasks", "autopilot", "people", "spend", "deliveries", "browser",
}

func TestALinkSignsInOnceAndOnEveryReplica(t *testing.T) {
	pgtest.Both(t, func(t *testing.T, url string) {
		w := newWorld(t, url).configure("")
		first := w.startWithAPI()
		second, link := first, w.link()
		if url != "" {
			second = w.startWithAPI()
		}
		first = first.signedIn(link)
		second.expect(401, "POST", "session", signInWith(link))
		w.ask(member)
		for _, route := range append(consoleRoutes, "conversations/1", "memory?q=question") {
			second.token = ""
			second.expect(401, "GET", route, "")
			second.token = first.token
			w.lacks(route, second.expect(200, "GET", route, ""), w.secrets...)
		}
		second.expect(200, "DELETE", "session", "")
		first.expect(401, "GET", "overview", "")

		// A link is no session, and both end on request.
		first, link = first.signedIn(w.link()), w.link()
		_, second.token, _ = strings.Cut(link, "#code=")
		second.expect(401, "GET", "overview", "")
		w.contains("the command", firstOf(w.ohmo("web", "--sign-out")), "signed out")
		first.expect(401, "GET", "overview", "")
		first.expect(401, "POST", "session", signInWith(link))
	})
}

func TestTheAPIRefusesOtherSitesAndBadInput(t *testing.T) {
	w := onSQLite(t)
	w.contains("the command with no gateway", firstOf(w.ohmo("web")), "ohmo gateway start")
	w.env = append(w.env, "OHMO_HTTP_PUBLIC_URL=https://ohmo.test")
	c := w.startWithAPI()
	link := w.link()
	w.contains("the link", link, "https://ohmo.test/#code=")
	c = c.signedIn(link)

	for _, from := range []struct {
		host, origin string
		status       int
	}{
		{"ohmo.test", "https://ohmo.test", 200},
		{"", "https://ohmo.test", 200},
		{"localhost:8000", "http://localhost:8000", 200},
		{"rebound.test", "http://rebound.test", 421},
		{"ohmo.test.rebound.test", "", 421},
		{"", "https://other.test", 403},
		{"localhost:8000", "http://localhost:8001", 403},
	} {
		c := c
		c.host, c.origin = from.host, from.origin
		c.expect(from.status, "POST", "chat/clicks", `{"data": "none"}`)
	}

	w.contains("a large note", c.expect(413, "POST", "memory/notes", strings.Repeat(" ", 1<<20+1)), "1048576 bytes")
	c.expect(413, "POST", "session", strings.Repeat(" ", 1<<10+1))
	c.expect(400, "POST", "chat/messages", `{"text": "`+strings.Repeat("x", 1<<20+1)+`"}`)
	c.expect(400, "POST", "memory/notes", `{"text": 7}`)
	c.expect(400, "GET", "spend?days=-1", "")
	c.expect(422, "POST", "memory/notes", `{"text": " "}`)
	c.expect(404, "GET", "conversations/none", "")
	c.expect(404, "PUT", "persona/gateway.json", `{"text": "{}"}`)
	w.contains("an unknown route", c.expect(404, "GET", "people/a/b", ""), `"error"`)

	var note struct{ ID, Version int }
	w.must(json.Unmarshal([]byte(c.expect(200, "POST", "memory/notes", `{"text": "first"}`)), &note))
	for _, status := range []int{200, 409} {
		c.expect(status, "PUT", fmt.Sprint("memory/notes/", note.ID), fmt.Sprintf(`{"version": %d, "text": "edit %d"}`, note.Version, status))
	}
	w.contains("the note", c.expect(200, "GET", "memory", ""), "edit 200")
}

func TestTheAgentCannotSignItselfIn(t *testing.T) {
	w := onSQLite(t)
	w.fullAuto()
	w.write(".config/chromium/storage", "a browser's session")
	w.must(os.Symlink(binary, w.path("alias")))
	w.model.Queue(bash(binary+" web"), bash(w.path("alias")+" web"), modeltest.Use("read_file", `{"path": "~/.config/chromium/storage"}`), modeltest.Say("I could not."))
	w.start()
	w.reply(owner, "sign in", "I could not.")
	w.contains("the command", w.result(2), "only the user may do")
	w.contains("the command under another name", w.result(3), "may not sign itself in")
	w.lacks("a browser's profile", w.result(4), "a browser's session")
}

func TestALongConversationIsPagedInWholeTurns(t *testing.T) {
	w := onSQLite(t)
	c := w.startWithAPI().signedIn(w.link())
	const turns = 23
	for range turns {
		w.ask(owner)
	}
	left := turns
	for path := "conversations/1"; left > 0 && !w.Failed(); {
		var page struct {
			Earlier int
			Turns   []struct{ Events []struct{ Text string } }
		}
		w.must(json.Unmarshal([]byte(c.expect(200, "GET", path, "")), &page))
		equal(w, "turns on a page", len(page.Turns), min(left, 20))
		for _, turn := range slices.Backward(page.Turns) {
			equal(w, "a turn", fmt.Sprint(turn.Events), fmt.Sprintf("[{question %d.} {answer %[1]d.}]", left))
			left--
		}
		equal(w, "there is an earlier page", page.Earlier > 0, left > 0)
		path = fmt.Sprint("conversations/1?before=", page.Earlier)
	}
	w.contains("the turn that a search leads to", c.expect(200, "GET", "conversations/1?before=2", ""), "answer 1.")
}

func TestARestoreBringsBackNoSession(t *testing.T) {
	w := onSQLite(t)
	c := w.startWithAPI().signedIn(w.link())
	w.ask(owner)
	w.ohmo("backup", w.path("copy.zip"))
	other := newWorld(t, "")
	if out, ok := other.ohmo("restore", w.path("copy.zip")); !ok {
		t.Fatal(out)
	}
	c.address = other.startWithAPI().address
	c.expect(401, "GET", "overview", "")
}

func TestOnlyATerminalIsGreetedWithALink(t *testing.T) {
	w := onSQLite(t)
	g := w.start()
	g.waitOutput("Console:")
	g.stop()
	w.lacks("a log", g.output(), "#code=")

	cmd := w.command("gateway", "run")
	terminal, err := pty.Start(cmd)
	w.must(err)
	defer terminal.Close()
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }() // Both can only say that it has ended.
	lines := bufio.NewScanner(terminal)
	for lines.Scan() && !strings.Contains(lines.Text(), "Console:") {
	}
	caller{w: w, address: w.address()}.signedIn(lines.Text())
}
