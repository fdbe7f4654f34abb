//go:build unix

package e2e

import (
	"encoding/json"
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
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

// gateway is a running `ohmo gateway run`.
type gateway struct {
	w       *world
	cmd     *exec.Cmd
	logFile string
	exited  chan struct{}
}

// start launches a gateway, which is killed when the test ends.
func (w *world) start(env ...string) *gateway {
	w.Helper()
	log, err := os.CreateTemp(w.TempDir(), "log")
	w.must(err)
	defer log.Close()
	g := &gateway{w: w, cmd: w.command("gateway", "run"), logFile: log.Name(), exited: make(chan struct{})}
	g.cmd.Stdout, g.cmd.Stderr, g.cmd.Env = log, log, slices.Concat(w.env, env)
	w.must(g.cmd.Start())
	go func() {
		_ = g.cmd.Wait() // the state is in ProcessState
		close(g.exited)
	}()
	w.Cleanup(func() {
		g.kill()
		w.lacks("the log", g.output(), append(w.secrets, "DATA RACE", "panic")...)
		if w.Failed() {
			w.Logf("the log of gateway %d:\n%s", g.cmd.Process.Pid, g.output())
		}
	})
	return g
}

func (g *gateway) output() string {
	content, _ := os.ReadFile(g.logFile)
	return string(content)
}

func (g *gateway) waitOutput(text string) {
	g.w.Helper()
	g.w.eventually("the gateway to print "+text, func() bool { return strings.Contains(g.output(), text) })
}

func (g *gateway) signal(s syscall.Signal) {
	_ = g.cmd.Process.Signal(s) // it may have exited
}

func (g *gateway) wait() {
	g.w.Helper()
	select {
	case <-g.exited:
	case <-time.After(patience):
		g.w.Fatalf("the gateway did not exit:\n%s", g.output())
	}
}

func (g *gateway) kill() {
	g.signal(syscall.SIGKILL)
	g.wait()
}

func (g *gateway) stop() {
	g.w.Helper()
	g.signal(syscall.SIGTERM)
	g.wait()
	equal(g.w, "the exit status after SIGTERM", g.cmd.ProcessState.ExitCode(), 0)
}

// endings are the two ways in which a restart begins.
var endings = map[string]func(*gateway){"kill": (*gateway).kill, "stop": (*gateway).stop}

// address returns the URL that a gateway last recorded, or "".
func (w *world) address() string {
	var record struct{ Address string }
	if json.Unmarshal([]byte(w.read(".ohmo/run.json")), &record) != nil {
		return ""
	}
	return "http://" + record.Address
}

// get asks as anyone could, but for the metrics, which need a token.
func (w *world) get(route string) (status int, body string) {
	var record struct{ Token string }
	if route == "/metrics" {
		_ = json.Unmarshal([]byte(w.read(".ohmo/run.json")), &record) // The gateway may not have started.
	}
	return w.getWith(route, record.Token)
}

func (w *world) getWith(route, token string) (status int, body string) {
	client := loopback.Client()
	defer client.CloseIdleConnections()
	req, err := http.NewRequestWithContext(w.Context(), http.MethodGet, w.address()+route, nil)
	w.must(err)
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := client.Do(req)
	if err != nil {
		return 0, err.Error()
	}
	defer resp.Body.Close()
	content, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(content)
}

func (w *world) waitRoute(route string, status int, text string) {
	w.Helper()
	w.eventually(route+" to say "+text, func() bool {
		got, body := w.get(route)
		return got == status && strings.Contains(body, text)
	})
}

// notePID is a command that writes its shell's id to a file. In a sandbox that id holds only within a namespace.
func notePID(file string) string { return "echo $$ $(readlink /proc/self/ns/pid) > " + file }

// waitGone waits for the end of the process that a file names, as [notePID] writes it or by its id alone.
func (w *world) waitGone(pidFile string) {
	w.Helper()
	pid, namespace, _ := strings.Cut(strings.TrimSpace(w.read(pidFile)), " ")
	n, err := strconv.Atoi(pid)
	w.must(err)
	lives := func(process string) bool {
		status, _ := os.ReadFile(process + "/status")
		return !strings.Contains(string(status), "State:\tZ")
	}
	w.eventually("process "+pid+" to end", func() bool {
		if namespace == "" {
			return syscall.Kill(n, 0) != nil || !lives("/proc/"+pid)
		}
		processes, _ := filepath.Glob("/proc/[0-9]*")
		return !slices.ContainsFunc(processes, func(process string) bool {
			if its, _ := os.Readlink(process + "/ns/pid"); its != namespace {
				return false
			}
			// A later sandbox, of another test, may get the same namespace's number.
			dir, _ := os.Readlink(process + "/cwd")
			status, _ := os.ReadFile(process + "/status")
			return strings.HasPrefix(dir, w.home) && regexp.MustCompile(`(?m)^NSpid:.*\t`+pid+`$`).Match(status) && lives(process)
		})
	})
}

func (w *world) waitFile(name string) {
	w.Helper()
	w.eventually(name, func() bool { return w.read(name) != "" })
}
