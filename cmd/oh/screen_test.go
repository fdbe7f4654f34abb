//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/cmd/internal/tui/tuitest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func TestAPromptAnApprovalAnInterruptAndAResume(t *testing.T) {
	t.Parallel()
	model, home, project, proxy := modeltest.New(t), t.TempDir(), t.TempDir(), loopback.Proxy(t).URL
	start := func() *tuitest.Screen {
		cmd := exec.Command("oh") // TestMain has put this test's binary first in PATH.
		cmd.Dir = project
		cmd.Env = append(model.Environ(), "HOME="+home, "TERM=xterm-256color", "PATH=/usr/bin:/bin", "HTTP_PROXY="+proxy, "HTTPS_PROXY="+proxy, "GORACE=atexit_sleep_ms=0")
		s := tuitest.Start(t, cmd, 80, 24)
		s.Wait("enter send", "default")
		return s
	}
	note := filepath.Join(project, "note.txt")
	thinking, writing := model.Hold(1), model.Hold(1)
	model.Queue(
		modeltest.Reply{Pieces: []string{"Let me see.", " Yes."}, Calls: []modeltest.Call{modeltest.Calling("write_file", map[string]string{"path": "note.txt", "content": "你好\n"})}}.Held(thinking),
		modeltest.Say("It is **saved**. \x1b]0;title\a"),
		modeltest.Say("Once upon a time", " there was more").Held(writing),
		modeltest.Say("It says hello."),
	)

	s := start()
	s.Press("write a note" + tuitest.Enter)
	s.Wait("Let me see.", "Working…")
	s.Press("step ")
	s.Wait("❯ step")
	thinking.Release()
	s.Wait("+你好", "Allow once")
	s.Press("1")
	s.Wait("❯ step 1")
	s.Press("\x15")
	s.Wait("enter choose")
	if _, err := os.Stat(note); err == nil {
		t.Fatal("the file was written without consent")
	}
	s.Press(tuitest.Enter)
	s.Wait("It is saved. <U+001B>]0;title", "enter send")
	if content, err := os.ReadFile(note); string(content) != "你好\n" {
		t.Errorf("the file has %q, %v", content, err)
	}

	s.Resize(200, 50)
	s.Wait(strings.Repeat("─", 200))
	s.Press("tell a story" + tuitest.Enter)
	s.Wait("Once upon a time", "esc interrupt")
	s.Press("\x1b")
	writing.WaitAbandoned()
	s.Wait("enter send", "!there was more")
	s.Press(tuitest.CtrlD)
	s.Finish()

	s = start()
	s.Press(tuitest.CtrlR)
	s.Wait("write a note", "enter pick")
	s.Press(tuitest.Enter)
	s.Wait("It is saved.", "tell a story")
	s.Press("what does it say?" + tuitest.Enter)
	s.Wait("It says hello.")
	if !model.Requests()[3].Contains("write a note") {
		t.Error("the model was not given the earlier session")
	}
	s.Press("/exit" + tuitest.Enter)
	s.Finish()
}

func TestSetupChecksTheKeyAndSavesAWorkingProfile(t *testing.T) {
	t.Parallel()
	model, home, proxy := modeltest.New(t), t.TempDir(), loopback.Proxy(t).URL
	oh := func(args ...string) *exec.Cmd {
		cmd := exec.Command("oh", args...)
		cmd.Dir = home
		cmd.Env = []string{"HOME=" + home, "TERM=xterm-256color", "PATH=/usr/bin:/bin", "HTTP_PROXY=" + proxy, "HTTPS_PROXY=" + proxy, "GORACE=atexit_sleep_ms=0"}
		return cmd
	}
	s := tuitest.Start(t, oh("setup"), 100, 40)
	for _, step := range [][2]string{
		{"Which model service?", "\x1b[F\x1b[A"}, // The last but one is another service.
		{"Its address", model.BaseURL},
		{"Which API does it speak?", ""},
		{"API key", "sk-wrong"},
		{"The model's name", "kiln-1"},
		{"What now?", ""},
		{"Which model service?", ""},
		{"Its address", ""},
		{"Which API does it speak?", ""},
		{"API key", model.Key},
		{"Which model?", ""},
	} {
		s.Answer(step[0], step[1]+tuitest.Enter)
	}
	s.Finish()
	if shown := s.Written(); !strings.Contains(shown, "rejected the key") || strings.Contains(shown, model.Key) {
		t.Errorf("it showed %q", shown)
	}
	if left := s.Text(); !strings.Contains(left, "The model's name kiln-1") || strings.Contains(left, "┃") {
		t.Errorf("each question should leave one line with its answer:\n%s", left)
	}
	model.Queue(modeltest.Say("It works."))
	out, err := oh("-p", "hi").Output()
	if requests := model.Requests(); string(out) != "It works.\n" || requests[len(requests)-1].Model != "kiln-1" {
		t.Errorf("%v: %s", err, out)
	}
}
