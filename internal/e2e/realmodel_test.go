//go:build unix

package e2e

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/tinymodel"
)

const realCommand, realAnswer = "echo made >> proof.txt", "The file is there now."

// TestRealModel is the README's command with a real server as the model. The server reads ohmo's
// requests, applies the chat template, finds the call, counts tokens and streams.
func TestRealModel(t *testing.T) {
	t.Parallel()
	for _, server := range []string{"openai", "responses", "anthropic", "ollama"} {
		t.Run(server, func(t *testing.T) {
			t.Parallel()
			w, model := newWorld(t, ""), tinymodel.New("bash", `{"command": "`+realCommand+`"}`, realAnswer)
			w.env = append(w.env, "OPENHARNESS_MAX_TOKENS=256") // This leaves most of the small window to the prompt.
			if server == "ollama" {
				w.talkToRealModel(w.serveOllama(model), "the input length exceeds the context length")
			} else {
				w.talkToRealModel(w.serveLlama(model, server), "exceeds the available context size")
			}
		})
	}
}

func (w *world) talkToRealModel(serverLog func() string, overflow string) {
	if files, err := os.ReadDir(w.home); err != nil || len(files) > 0 {
		w.Fatalf("the home folder is not empty: %v, %v", files, err)
	}
	g := w.start()
	w.tg.Say(owner, g.code())
	w.tg.WaitFor(owner, "You are now my owner")
	w.tg.Say(owner, "Please make the file.")
	prompt := w.prompt(owner, realCommand)
	w.flush()
	g.kill()
	equal(w, "the file exists before consent", w.exists(work("proof.txt")), false)

	g = w.start()
	w.tg.Click(owner, prompt, "Allow once")
	w.tg.WaitFor(owner, realAnswer)
	w.flush()
	equal(w, "the file", w.read(work("proof.txt")), "made\n")
	w.shownOnce(realAnswer)

	answers := 1
	say := func(text string, options ...telegramtest.Option) {
		w.Helper()
		w.tg.Say(owner, text+tinymodel.ResultMark, options...)
		answers++
		w.eventually("the next answer", func() bool {
			return len(slices.DeleteFunc(w.tg.Messages(owner), func(m telegramtest.Message) bool { return m.Text != realAnswer })) == answers
		})
		w.flush()
	}
	say("What is this?", telegramtest.Attaching(picture(8), ""))
	w.tg.WaitFor(owner, "takes no pictures here")
	say("Are you still there?")

	// A new gateway has yet to learn the window, so it is the server that finds a request too long.
	for !strings.Contains(serverLog(), overflow) {
		g.kill()
		g = w.start()
		if say(strings.Repeat("Here is more to read. ", 150)); answers > 12 {
			w.Fatal("the server never refused a request as too long")
		}
	}
	say("And now?")
	w.lacks("the server's log", serverLog(), "truncating input")
	w.lacks("the chat", w.everShown(owner), "tool_call", "read only a part")
	report, _ := w.ohmo("doctor")
	w.contains("the doctor's report", report, "model: ok", fmt.Sprint("its window is ", tinymodel.Window, " tokens, and it takes no pictures"))
	equal(w, "requests to the stand-in", len(w.model.Requests()), 0)
}

func (w *world) serveLlama(model []byte, format string) (log func() string) {
	dir := w.TempDir()
	w.must(os.WriteFile(filepath.Join(dir, "tiny.gguf"), model, 0o600))
	address, log := w.serveModel(dir, nil, "llama-server", "--model", "tiny.gguf", "--host", "127.0.0.1", "--port", "0", "--api-key", w.model.Key,
		"--ctx-size", strconv.Itoa(tinymodel.Window), "--parallel", "1", "--threads", "1", "--temp", "0", "--jinja", "--offline", "--no-webui")
	w.env = append(w.env, "OPENAI_BASE_URL="+address+"/v1")
	if format != "openai" {
		w.env = append(w.env, "OPENHARNESS_API_FORMAT="+format, "OPENHARNESS_BASE_URL="+address, "OPENHARNESS_API_KEY="+w.model.Key)
	}
	return log
}

// serveOllama leaves the server's window at its default, which the first request already passes.
func (w *world) serveOllama(model []byte) (log func() string) {
	env := []string{"OLLAMA_HOST=127.0.0.1:0", "OLLAMA_NO_CLOUD=1", "HTTPS_PROXY=" + loopback.Proxy(w).URL}
	address, log := w.serveModel(w.TempDir(), env, "ollama", "serve")
	post := func(path string, body []byte) {
		res, err := loopback.Client().Post(address+path, "application/json", bytes.NewReader(body))
		w.must(err)
		defer res.Body.Close()
		if said, _ := io.ReadAll(res.Body); res.StatusCode >= http.StatusBadRequest {
			w.Fatalf("%s: %s", path, said)
		}
	}
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256(model))
	post("/api/blobs/"+digest, model)
	post("/api/create", fmt.Appendf(nil, `{"model": "qwen3", "files": {"tiny.gguf": %q}, "template": %s, "parameters": {"temperature": 0, "num_thread": 1}, "stream": false}`,
		digest, loopback.JSON(tinymodel.OllamaTemplate)))
	w.env = append(w.env, "OPENHARNESS_PROFILE=ollama", "OPENHARNESS_BASE_URL="+address+"/v1")
	return log
}

var listening = regexp.MustCompile(`(?i)listening on (?:http://)?(127\.0\.0\.1:\d+)`)

// serveModel starts a server with dir as its home, and returns the address that it reports.
func (w *world) serveModel(dir string, env []string, name string, args ...string) (address string, log func() string) {
	program, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") == "true" {
		w.Fatal(err)
	} else if err != nil {
		w.Skip(name, "is not installed")
	}
	output, err := os.Create(filepath.Join(dir, "log"))
	w.must(err)
	defer output.Close()
	log = func() string {
		content, _ := os.ReadFile(output.Name())
		return string(content)
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, append([]string{"HOME=" + dir}, env...), output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ollama runs the model in a child.
	w.must(cmd.Start())
	w.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // It may have exited.
		_ = cmd.Wait()
		if w.Failed() {
			w.Logf("the log of %s:\n%s", name, log())
		}
	})
	w.eventually(name+" to listen", func() bool { return listening.MatchString(log()) })
	return "http://" + listening.FindStringSubmatch(log())[1], log
}
