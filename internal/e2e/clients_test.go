package e2e

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

// TestClients drives the interfaces for other programs with each protocol's official library.
func TestClients(t *testing.T) {
	t.Parallel()
	t.Run("openai", func(t *testing.T) { onBoth(t, testOpenAIClient) })
	t.Run("openai_consent", func(t *testing.T) { testOpenAIConsent(onSQLite(t)) })
	t.Run("acp", func(t *testing.T) { testACPClient(onSQLite(t)) })
	t.Run("mcp", func(t *testing.T) { testMCPClient(onSQLite(t)) })
}

// client is a script of testdata/mcp/clients at work.
type client struct {
	w     *world
	cmd   *exec.Cmd
	lines *json.Decoder
}

// printed is one line of a client's output.
type printed struct {
	Piece, Text, Refusal string
	Tokens               int
}

func (w *world) client(script string, args ...string) client {
	node, _ := realMCP(w.T, "server-everything")
	path, err := filepath.Abs(filepath.Join("testdata/mcp/clients", script))
	w.must(err)
	cmd := exec.CommandContext(w.Context(), node, append([]string{path}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = w.home, w.env, os.Stderr
	out, err := cmd.StdoutPipe()
	w.must(err)
	w.must(cmd.Start())
	w.Cleanup(func() { _ = cmd.Wait() }) // It may have been killed.
	return client{w, cmd, json.NewDecoder(out)}
}

func (c client) next() (line printed) {
	c.w.Helper()
	c.w.must(c.lines.Decode(&line))
	return line
}

// result skips the pieces of a stream.
func (c client) result() (line printed) {
	c.w.Helper()
	for line = c.next(); line.Piece != ""; line = c.next() {
	}
	return line
}

func (w *world) addToken(args ...string) string {
	out, _ := w.ohmo(append([]string{"token", "add"}, args...)...)
	return strings.TrimSpace(out)
}

// complete takes the request's further members, and its messages, which alternate from the user's.
func (w *world) complete(token, more string, texts ...string) client {
	var messages []string
	for i, text := range texts {
		if !strings.HasPrefix(text, "[{") {
			text = fmt.Sprintf("%q", text)
		}
		messages = append(messages, fmt.Sprintf(`{"role": %q, "content": %s}`, []string{"user", "assistant"}[i%2], text))
	}
	return w.client("openai.mjs", w.address()+"/v1", token, fmt.Sprintf(`{"model": "ohmo", %s "messages": [%s]}`, more, strings.Join(messages, ",")))
}

func testOpenAIClient(w *world) {
	w.start()
	w.tg.Say(owner, "/memory add The spare key is in the blue tin.")
	w.ask(owner)
	w.ask(member)
	owners, members := w.addToken("kitchen"), w.addToken("laptop", "--person", fmt.Sprint("telegram:", member))
	equal(w, "the models", w.client("openai.mjs", w.address()+"/v1", owners).result().Text, "ohmo")
	last := func() modeltest.Request { return w.model.Wait(len(w.model.Requests())) }

	w.model.Queue(modeltest.Use("glob", `{"pattern": "*.marker"}`), modeltest.Say("In the tin."))
	if answer := w.complete(owners, "", "Where is the spare key?").result(); answer.Text != "In the tin." || answer.Tokens == 0 {
		w.Fatalf("got %+v", answer)
	}
	w.contains("the owner's request", last().Body, "blue tin")

	// The next request goes on in the same conversation, and its text arrives as the model writes it.
	hold := w.model.Hold(1)
	w.model.Queue(modeltest.Reply{Pieces: []string{"It is the blue one, on the shelf ", "by the door."}}.Held(hold))
	stream := w.complete(owners, `"stream": true, "stream_options": {"include_usage": true},`, "Where is the spare key?", "In the tin.\n", "Which?")
	w.contains("the first piece", stream.next().Piece, "It is the")
	hold.Release()
	if answer := stream.result(); answer.Text != "It is the blue one, on the shelf by the door." || answer.Tokens == 0 {
		w.Fatalf("got %+v", answer)
	}
	w.contains("the next request", last().Body, "*.marker")

	// A history that the agent has not had is told to it, and a member's token has a member's memory.
	parts := `[{"type": "text", "text": "The spare key?"}, {"type": "image_url", "image_url": {"url": "%s"}}]`
	w.complete(members, "", "Where is the spare key?", "In the tin.", fmt.Sprintf(parts, "data:image/png;base64,"+w.pictureInBase64())).result()
	w.contains("the member's request", last().Body, "assistant: In the tin.", "a member")
	w.lacks("the member's request", last().Body, "blue tin", "*.marker")
	equal(w, "pictures", len(last().Last().Images), 1)
	w.lacks("the owner's chat", w.everShown(owner), "In the tin", "by the door")

	w.contains("an address", w.complete(owners, "", fmt.Sprintf(parts, "https://pictures.example/a.png")).result().Refusal, "BadRequestError", "base64")
	w.ohmo("token", "revoke", "kitchen")
	w.contains("a revoked token", w.complete(owners, "", "hi").result().Refusal, "AuthenticationError", "ohmo token add")
	w.ohmo("people", "remove", fmt.Sprint("telegram:", member))
	w.ohmo("people", "admit", fmt.Sprint("telegram:", member))
	status, _ := w.getWith("/v1/models", members)
	equal(w, "the token of a member who was removed", status, 401)
}

func testOpenAIConsent(w *world) {
	g := w.start()
	w.ask(owner)
	token := w.addToken("kitchen")
	status, _ := w.getWith("/api/v1/approvals", token)
	equal(w, "a person's token in the console", status, 401)

	w.model.Queue(bash("echo x >> once"), modeltest.Say("It is written."))
	waiting := w.complete(token, `"stream": true,`, "write it")
	w.contains("the stream", waiting.next().Piece, "asked in your chat")
	prompt := w.prompt(owner, "echo x >> once")
	w.tg.Click(owner, prompt, "Allow once")
	w.contains("the answer", waiting.result().Text, "It is written.")

	// A program cannot consent, and when it hangs up, its message is answered in the chat, even across a restart.
	w.model.Queue(bash("echo y >> once"), modeltest.Say("That is only text."), modeltest.Say("Written again."))
	waiting = w.complete(token, `"stream": true,`, "write more")
	waiting.next()
	prompt = w.prompt(owner, "echo y >> once")
	equal(w, "a command", w.complete(token, "", "/approve").result().Text, "That is only text.")
	w.must(waiting.cmd.Process.Kill())
	equal(w, "the file", w.read(work("once")), "x\n")
	w.tg.Click(owner, prompt, "Allow once")
	g.stop()
	w.start()
	w.tg.WaitFor(owner, "Written again.")
	equal(w, "the file", w.read(work("once")), "x\ny\n")
}

func testMCPClient(w *world) {
	call := func(tool, arguments string) client { return w.client("mcp.mjs", binary, tool, arguments) }
	w.contains("with no gateway", call("memory_search", `{"query": "key"}`).result().Refusal, "ohmo gateway start")
	g := w.start()
	w.tg.Say(owner, "/memory add The spare key is in the blue tin.")
	w.ask(owner)
	w.contains("the search", call("memory_search", `{"query": "spare key"}`).result().Text, "blue tin")
	call("message_owner", `{"text": "The build is *green*."}`).result()
	w.contains("the notice", w.tg.WaitFor(owner, "build-bot").Text, "The build is *green*.")

	asking := call("ask_owner", `{"question": "Deploy now?", "choices": ["Go ahead", "Wait"]}`)
	question := w.tg.WaitButton(owner, "Go ahead")
	g.stop()
	w.start()
	w.tg.Click(owner, question, "Go ahead")
	equal(w, "the choice", asking.result().Text, "The user answered: Go ahead")
	w.contains("a second click", w.tg.Click(owner, question, "Wait").Toast(), "no such open question")

	id := regexp.MustCompile(`"\w+"`).FindString(call("ask_owner", `{"question": "Which region?", "wait_seconds": 0}`).result().Text)
	w.tg.Say(owner, "Frankfurt", telegramtest.ReplyTo(w.tg.WaitFor(owner, "Which region?")))
	equal(w, "the reply", call("await_answer", `{"id": `+id+`}`).result().Text, "The user answered: Frankfurt")
	w.lacks("the next request", w.ask(owner).Body, "Frankfurt")
}

func (w *world) pictureInBase64() string {
	var picture bytes.Buffer
	w.must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	return base64.StdEncoding.EncodeToString(picture.Bytes())
}

func testACPClient(w *world) {
	node, everything := realMCP(w.T, "server-everything")
	oh := filepath.Join(w.TempDir(), "oh")
	build := exec.Command("go", "build", "-ldflags=-w", "-o", oh, "../../cmd/oh")
	build.Stderr = os.Stderr
	w.must(build.Run())
	w.write("project/add.go", "package add\n\nfunc Add(a, b int) int { return a - b }\n")
	edit := modeltest.Use("edit_file", `{"path": "add.go", "old_str": "a - b", "new_str": "a + b"}`)
	w.model.Queue(edit, modeltest.Reply{Pieces: []string{"Fixed ", "it."}}, bash("touch denied"), modeltest.Say("As you wish."), bash("touch cancelled"), bash("touch cancelled"),
		modeltest.Use("write_file", `{"path": "new.txt", "content": "fresh"}`), modeltest.Use("mcp__my_tools__echo", `{"message": "ping"}`), modeltest.Say("Made."))
	say := func(text, choose string) string {
		return fmt.Sprintf(`{"method": "prompt", "choose": %q, "prompt": [{"type": "text", "text": %q}]}`, choose, text)
	}
	editor := w.client("acp.mjs", oh, w.path("project"), "["+strings.Join([]string{
		`{"method": "new", "cwd": "project"}`,
		fmt.Sprintf(`{"method": "new", "mcpServers": [{"name": "my tools", "command": %q, "args": [%q], "env": []}]}`, node, everything),
		fmt.Sprintf(`{"method": "prompt", "choose": "allow_once", "prompt": [{"type": "text", "text": "Fix"}, {"type": "image", "mimeType": "image/png", "data": %q},
			{"type": "resource", "resource": {"uri": "file:///a%%20b.go#L3", "text": "unsaved text"}}]}`, w.pictureInBase64()),
		say("Touch it.", "reject_once"), say("Touch another.", ""), say("Try again.", "interrupt"),
		`{"method": "setMode", "modeId": "full_auto"}`, say("Make one.", ""), say("/cost", ""),
		`{"method": "list"}`, `{"method": "load"}`,
	}, ",")+"]")
	w.contains("a relative folder", editor.next().Refusal, "-32602", "absolute")
	w.contains("the session", editor.next().Text, `"currentModeId":"default"`)
	w.contains("the edit", editor.next().Text, `"name":"compact"`, `"kind":"edit"`, `"type":"diff"`, `"oldText":"package add\n\nfunc Add(a, b int) int { return a - b }\n"`,
		`return a + b }\n"`, `"name":"Allow for this task"`, `"status":"completed"`, "it.", `"stopReason":"end_turn"`)
	w.contains("the first request", w.model.Wait(1).Last().Text, "/a b.go#L3", "unsaved text")
	equal(w, "its pictures", len(w.model.Wait(1).Last().Images), 1)
	w.contains("the denial", editor.next().Text, "touch denied", `"status":"failed"`, "As you wish.")
	w.contains("the cancelled request", editor.next().Text, `"stopReason":"cancelled"`)
	w.contains("the cancelled prompt", editor.next().Text, `"stopReason":"cancelled"`)
	editor.next()
	unasked := editor.next().Text
	w.contains("full auto", unasked, `"newText":"fresh`, "Echo: ping", "Made.")
	w.lacks("full auto", unasked, "optionId")
	w.contains("a command", editor.next().Text, "agent_message_chunk", "$")
	w.contains("the list", editor.next().Text, `"title":"Fix`)
	w.contains("the history", editor.next().Text, "user_message_chunk", "Touch it.", "Fixed it.", "Made.")
	w.contains("the file", w.read("project/add.go"), "a + b")
	equal(w, "a command ran without consent", w.exists("project/denied") || w.exists("project/cancelled"), false)
}
