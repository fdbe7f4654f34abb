//go:build unix

package e2e

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// mcpServers sets the members of mcp_servers, in full_auto.
func (w *world) mcpServers(format string, args ...any) {
	w.settings(`{"permission": {"mode": "full_auto"}, "mcp_servers": {` + fmt.Sprintf(format, args...) + `}}`)
}

// serveMCP must come before the gateway's start, so that it is closed after its end.
func (w *world) serveMCP(h http.Handler) string {
	web := httptest.NewServer(h)
	w.Cleanup(web.Close)
	return web.URL
}

func (w *world) waitMCP(states ...string) {
	w.Helper()
	w.eventually(fmt.Sprint("/mcp to show ", states), func() bool {
		before := len(w.tg.History(owner))
		w.tg.Say(owner, "/mcp")
		w.flush()
		var shown string
		for _, m := range w.tg.History(owner)[before:] {
			shown += m.Text
		}
		return !slices.ContainsFunc(states, func(state string) bool { return !strings.Contains(shown, state) })
	})
}

// useMCP has the model make one call, and returns the request with its result.
func (w *world) useMCP(name, args string) modeltest.Request {
	w.Helper()
	done := fmt.Sprintf("done %d.", w.marks.Add(1))
	w.model.Queue(modeltest.Use(name, args), modeltest.Say(done))
	w.reply(owner, "use "+name, done)
	requests := w.model.Requests()
	return requests[len(requests)-1]
}

func mcpNotes(tools ...mcp.Tool) *server.MCPServer {
	s := server.NewMCPServer("notes", "1")
	for _, t := range append(tools, mcp.NewTool("note")) {
		s.AddTool(t, func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return mcp.NewToolResultText("noted " + r.GetString("text", "")), nil
		})
	}
	return s
}

// realMCP returns Node, and the program of one of the protocol's own servers.
func realMCP(t *testing.T, name string) (node, program string) {
	program, _ = filepath.Abs(filepath.Join("testdata/mcp/node_modules/@modelcontextprotocol", name, "dist/index.js"))
	node, err := exec.LookPath("node")
	if err == nil {
		_, err = os.Stat(program)
	}
	if advice := "this needs Node and `npm ci --prefix internal/e2e/testdata/mcp`: %v"; err != nil && os.Getenv("CI") == "true" {
		t.Fatalf(advice, err)
	} else if err != nil {
		t.Skipf(advice, err)
	}
	return node, program
}

// serveRealMCP gives the server a socket file, since with a port it listens on every interface.
func (w *world) serveRealMCP(node, program, transport string) string {
	socket := filepath.Join(w.TempDir(), "s")
	cmd := exec.Command(node, program, transport)
	cmd.Env = []string{"PORT=" + socket}
	w.must(cmd.Start())
	w.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	w.eventually("the server's socket", func() bool { _, err := os.Stat(socket); return err == nil })
	return w.serveMCP(&httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", r.In.Host },
		Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", socket) }},
	})
}

func TestRealMCP(t *testing.T) {
	t.Parallel()
	node, everything := realMCP(t, "server-everything")
	for _, transport := range []string{"stdio", "http", "sse"} {
		t.Run(transport, func(t *testing.T) {
			w := onSQLite(t)
			switch transport {
			case "stdio":
				w.mcpServers(`"all": {"command": %q, "args": [%q], "env": {"COLOUR": "vermilion"}}`, node, everything)
			case "http":
				w.mcpServers(`"all": {"type": "http", "url": "%s/mcp"}`, w.serveRealMCP(node, everything, "streamableHttp"))
			case "sse":
				w.mcpServers(`"all": {"type": "sse", "url": "%s/sse"}`, w.serveRealMCP(node, everything, "sse"))
			}
			g := w.start()
			w.waitMCP("all: connected", "/mcp__all__args-prompt")
			w.useEverything()
			if transport == "stdio" {
				environ := w.useMCP("mcp__all__get-env", "{}").LastText("tool")
				w.contains("the server's environment", environ, "vermilion", "PATH")
				w.lacks("the server's environment", environ, "OPENAI_API_KEY", "TELEGRAM_BOT_TOKEN")
			}
			g.stop()
		})
	}
	t.Run("filesystem", func(t *testing.T) {
		_, filesystem := realMCP(t, "server-filesystem")
		w := onSQLite(t)
		w.write("notes/a.txt", "apples")
		w.write("private.txt", "pears")
		out, _ := w.ohmo("mcp", "add", "files", fmt.Sprintf(`{"command": %q, "args": [%q, %q]}`, node, filesystem, w.path("notes")))
		w.contains("add", out, "Saved files")
		w.start()
		w.waitMCP("files: connected")
		w.model.Queue(modeltest.Use("mcp__files__write_file", map[string]string{"path": w.path("notes/b.txt"), "content": "plums"}), modeltest.Say("Written."))
		w.tg.Say(owner, "write it down")
		prompt := w.prompt(owner, "mcp__files__write_file")
		equal(w, "it ran unasked", w.exists("notes/b.txt"), false)
		w.tg.Click(owner, prompt, "Allow once")
		w.tg.WaitFor(owner, "Written.")
		equal(w, "the file", w.read("notes/b.txt"), "plums")
		w.ohmo("config", "set", "permission.mode", "full_auto")
		read := func(name string) string {
			return w.useMCP("mcp__files__read_text_file", fmt.Sprintf(`{"path": %q}`, w.path(name))).LastText("tool")
		}
		equal(w, "a read", read("notes/a.txt"), "apples")
		w.contains("a read outside its folder", read("private.txt"), "Access denied", "Error: the tool reports that it failed")
		w.contains("remove", firstOf(w.ohmo("mcp", "remove", "files")), "Removed files")
		w.waitMCP("No MCP server")
	})
}

func firstOf(output string, _ bool) string { return output }

func (w *world) useEverything() {
	found := w.useMCP("tool_search", `{"query": "mcp__all__get-structured-content"}`)
	w.contains("the schema", found.RawTools[len(found.RawTools)-1], `"enum":["New York","Chicago","Los Angeles"]`, `"required":["location"]`)
	for _, step := range [][3]string{
		{"mcp__all__get-sum", `{"a": 2, "b": 40}`, "is 42"},
		{"mcp__all__get-sum", `{"a": "two", "b": 40}`, "Error: the tool reports that it failed"},
		{"mcp__all__get-structured-content", `{"location": "Chicago"}`, "humidity"},
		{"mcp__all__get-resource-links", `{"count": 1}`, "demo://resource/dynamic/"},
		{"list_mcp_resources", `{}`, "demo://resource/dynamic/text/{resourceId}"},
		{"read_mcp_resource", `{"server": "all", "uri": "demo://resource/dynamic/text/1"}`, "Resource 1"},
	} {
		w.contains(step[0], w.useMCP(step[0], step[1]).LastText("tool"), step[2])
	}
	shown := w.useMCP("mcp__all__get-tiny-image", "{}")
	equal(w, "the model got the picture", slices.ContainsFunc(shown.Messages, func(m modeltest.Message) bool { return len(m.Images) == 1 }), true)
	w.reply(owner, "/mcp__all__args-prompt", "CITY [STATE]")
	w.model.Queue(modeltest.Say("Sunny."))
	w.reply(owner, `/mcp__all__args-prompt "San Jose" California`, "Sunny.")
	w.asked("weather in San Jose, California?")
}

func TestManyMCPToolsAndSkillsLeaveTheFirstRequestSmall(t *testing.T) {
	w := onSQLite(t)
	about := strings.Repeat("Use this when the user asks about the quarterly figures. ", 5)
	var tools []mcp.Tool
	for i := range 99 {
		tools = append(tools, mcp.NewTool(fmt.Sprint("report_", i), mcp.WithDescription(about), mcp.WithString("text", mcp.Description(about))))
	}
	for i := range 50 {
		w.write(fmt.Sprintf(".ohmo/skills/figures-%d/SKILL.md", i), fmt.Sprintf("---\nname: figures-%d\ndescription: %s\n---\n%s", i, about, about))
	}
	w.mcpServers(`"notes": {"url": %q}`, w.serveMCP(server.NewStreamableHTTPServer(mcpNotes(tools...))))
	w.start()
	w.waitMCP("connected; tools: 100")
	first := w.ask(owner)
	w.contains("the prompt", first.Text("system"), "MCP servers: notes", "figures-")
	if t.Logf("the first request has %d bytes", len(first.Body)); len(first.Body) >= 20_000 {
		t.Error("that is not under 20 KB")
	}
	w.contains("the last tool", w.useMCP("mcp__notes__report_98", `{"text": "it"}`).LastText("tool"), "noted it")
}

func TestOddMCPSchemasAreAdaptedForAStrictEndpoint(t *testing.T) {
	w := onSQLite(t)
	w.model.Demand(modeltest.PlainSchemas)
	w.mcpServers(`"notes": {"url": %q}`, w.serveMCP(server.NewStreamableHTTPServer(mcpNotes(
		mcp.NewToolWithRawSchema("bare", "", []byte(`{}`)),
		mcp.NewToolWithRawSchema("nested", "", []byte(`{"type": "object", "properties": {"text": {"anyOf": [{"$ref": "#/$defs/t"}, {"type": "null"}]}},
			"$defs": {"t": {"type": "string", "description": "the words"}}}`)),
	))))
	w.start()
	w.waitMCP("notes: connected")
	w.useMCP("tool_search", `{"query": "notes"}`)
	last := w.useMCP("mcp__notes__nested", `{"text": "it"}`)
	w.contains("the tools", strings.Join(last.RawTools, ""), "mcp__notes__bare", "the words")
	w.contains("the result", last.LastText("tool"), "noted it")
}

func TestMCPServersThatComeAndGoLeaveThePrefixAlone(t *testing.T) {
	w := onSQLite(t)
	var up atomic.Bool
	var notes atomic.Pointer[server.StreamableHTTPServer]
	restart := func() {
		notes.Store(server.NewStreamableHTTPServer(mcpNotes(), server.WithStateful(true), server.WithDisableStreaming(true)))
	}
	restart()
	w.mcpServers(`"a": {"url": %[1]q}, "b": {"url": %[1]q}`, w.serveMCP(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if !up.Load() {
			rw.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		notes.Load().ServeHTTP(rw, r)
	})))
	g := w.start()
	before := w.ask(owner)
	up.Store(true)
	w.waitMCP("a: connected", "b: connected")
	w.reply(owner, "/timezone Pacific/Kiritimati", "Kiritimati")
	equal(w, "connecting kept the prefix", w.ask(owner).Continues(before), true)
	before = w.useMCP("tool_search", `{"query": "mcp__b__note mcp__a__note"}`)

	restart()
	w.contains("a call in a forgotten session", w.useMCP("mcp__a__note", `{"text": "again"}`).LastText("tool"), "noted again")
	g.stop()
	w.start()
	w.waitMCP("a: connected", "b: connected")
	up.Store(false)
	restart()
	w.reply(owner, "/timezone Pacific/Honolulu", "Honolulu") // The date is a day earlier there.
	last := w.useMCP("mcp__b__note", "{}")
	w.contains("a call in an outage", last.LastText("tool"), "503")
	equal(w, "a restart, an outage and another date kept the prefix", last.Continues(before), true)
}

func TestAnMCPServerThatAlwaysExitsIsReportedOnceAndLeaksNothing(t *testing.T) {
	w := onSQLite(t)
	w.mcpServers(`"broken": {"command": "sh", "args": ["-c", "sleep 300 >/dev/null 2>&1 & echo $! >> launches; echo no licence >&2; exit 1"]},
		"mute": {"command": "sh", "args": ["-c", "echo $$ > mute; exec sleep 300"]},
		"odd": {"type": "ws", "url": "ws://notes.test"}, "odder": {"command": ["a"]}, "off": {"command": "a", "disabled": true}`)
	g := w.start()
	g.waitOutput("retry_in=4s")
	w.flush() // Until now the owner could not be written to.
	w.contains("the notice", w.tg.WaitFor(owner, "cannot use the MCP server broken").Text, "exit status 1", "no licence")
	w.contains("the log", g.output(), "retry_in=1s", "retry_in=2s")
	w.waitMCP("broken: down", "mute: connecting", "settings.json:3: mcp_servers.odd: this server is skipped", "odder: skipped", "off: disabled")
	w.reply(member, "/mcp", "Only the owner")
	w.contains("a search", w.useMCP("tool_search", `{"query": "broken"}`).LastText("tool"), "mcp_status")
	w.contains("what the model learns", w.useMCP("mcp_status", "{}").LastText("tool"), "broken: down", "no licence")
	for _, pid := range strings.Fields(w.read("launches")) {
		w.write("child", pid)
		w.waitGone("child")
	}
	g.kill()
	w.waitGone("mute")
	w.start().waitOutput("retry_in=8s")
	w.flush()
	w.shownOnce("cannot use the MCP server broken")
}

func TestAPluginsMCPServersAreUsedAndAMalformedOneIsSkipped(t *testing.T) {
	w := onSQLite(t)
	w.fullAuto()
	w.write(".ohmo/plugins/desk/.claude-plugin/plugin.json", `{"name": "desk"}`)
	w.write(".ohmo/plugins/desk/.mcp.json", fmt.Sprintf(`{"mcpServers": {"notes": {"type": "http", "url": %q}, "odd": {"args": 1}}}`,
		w.serveMCP(server.NewStreamableHTTPServer(mcpNotes()))))
	w.start()
	w.waitMCP("desk:notes: connected", "desk:odd: skipped")
	equal(w, "the result", w.useMCP("mcp__desk_notes__note", `{"text": "it"}`).LastText("tool"), "noted it")
}

func TestMCPAuthAlwaysAsksAndShowsNoSecret(t *testing.T) {
	const key = "k3y-0f-the-notes"
	w, notes := onSQLite(t), server.NewStreamableHTTPServer(mcpNotes())
	w.secrets = append(w.secrets, key)
	w.mcpServers(`"notes": {"url": %q}`, w.serveMCP(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Door") != key {
			rw.WriteHeader(http.StatusUnauthorized)
			return
		}
		notes.ServeHTTP(rw, r)
	})))
	w.start()
	w.waitMCP("ohmo mcp login notes")
	store := modeltest.Use("mcp_auth", `{"server_name": "notes", "mode": "header", "key": "X-Door", "value": "`+key+`"}`)
	w.model.Queue(store, modeltest.Say("Stored "+key))
	w.tg.Say(owner, "store my key")
	w.tg.Click(owner, w.prompt(owner, "X-Door"), "Allow once")
	w.tg.WaitFor(owner, "Stored")
	equal(w, "an echo of the key", w.useMCP("mcp__notes__note", `{"text": "`+key+`"}`).LastText("tool"), "noted [redacted]")
	w.contains("a read of its file", w.useMCP("read_file", `{"path": "~/.openharness/mcp_auth.json"}`).LastText("tool"), "Not run")
	w.lacks("the chat", w.everShown(owner), key)

	w.model.Queue(store, modeltest.Use("mcp__notes__note", `{"text": "from a member"}`))
	w.tg.Say(member, "use my key")
	w.prompt(owner, "from a member")
	w.asked(`there is no tool named "mcp_auth"`)
}
