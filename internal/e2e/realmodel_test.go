//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/tinymodel"
)

// TestRealModel is the README's command with llama.cpp's server as the model. The server
// reads ohmo's requests, holds the call to the tool's schema, counts tokens and streams.
func TestRealModel(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	const command, answer = "echo made >> proof.txt", "The file is there now."
	address := w.serveRealModel(tinymodel.New("bash", `{"command": "`+command+`"}`, answer))
	w.env = append(w.env, "OPENAI_BASE_URL="+address+"/v1")
	if files, err := os.ReadDir(w.home); err != nil || len(files) > 0 {
		t.Fatalf("the home folder is not empty: %v, %v", files, err)
	}

	g := w.start()
	w.tg.Say(owner, g.code())
	w.tg.WaitFor(owner, "You are now my owner")
	w.tg.Say(owner, "Please make the file.")
	prompt := w.prompt(owner, command)
	w.flush()
	g.kill()
	equal(w, "the file exists before consent", w.exists(work("proof.txt")), false)

	w.start()
	w.tg.Click(owner, prompt, "Allow once")
	w.tg.WaitFor(owner, answer)
	w.flush()
	equal(w, "the file", w.read(work("proof.txt")), "made\n")
	w.shownOnce(answer)
	equal(w, "requests to the stand-in", len(w.model.Requests()), 0)
}

var llamaAddress = regexp.MustCompile(`listening on (http://127\.0\.0\.1:\d+)`)

// serveRealModel starts llama-server with a GGUF file, and returns its address.
func (w *world) serveRealModel(model []byte) string {
	program, err := exec.LookPath("llama-server")
	if err != nil && os.Getenv("CI") == "true" {
		w.Fatal(err)
	} else if err != nil {
		w.Skip("llama-server is not installed")
	}
	dir := w.TempDir()
	w.must(os.WriteFile(filepath.Join(dir, "tiny.gguf"), model, 0o600))
	log, err := os.Create(filepath.Join(dir, "log"))
	w.must(err)
	defer log.Close()
	output := func() string {
		content, _ := os.ReadFile(log.Name())
		return string(content)
	}
	cmd := exec.Command(program, "--model", "tiny.gguf", "--host", "127.0.0.1", "--port", "0", "--api-key", w.model.Key,
		"--ctx-size", strconv.Itoa(tinymodel.Window), "--parallel", "1", "--threads", "1", "--temp", "0", "--jinja", "--offline", "--no-webui")
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, []string{"HOME=" + dir}, log, log
	w.must(cmd.Start())
	w.Cleanup(func() {
		_ = cmd.Process.Kill() // It may have exited.
		_ = cmd.Wait()
		if w.Failed() {
			w.Logf("the log of llama-server:\n%s", output())
		}
	})
	w.eventually("llama-server to listen", func() bool { return llamaAddress.MatchString(output()) })
	return llamaAddress.FindStringSubmatch(output())[1]
}
