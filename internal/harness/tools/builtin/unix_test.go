//go:build unix

package builtin_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"
)

func TestPipesAndDevicesAreRefusedWithoutBlocking(t *testing.T) {
	p := newPlace(t, nil)
	must(t, syscall.Mkfifo(p.path("pipe"), 0o600))
	p.wantError("read_file", args{"path": "pipe"}, "not a regular file")
	p.wantError("read_file", args{"path": "/dev/null"}, "not a regular file")
	p.wantError("write_file", args{"path": "pipe", "content": "a"}, "not a regular file")
	p.want("grep", args{"pattern": "a"}, "(no matches)")
}

func TestBashMergesStreamsAndNamesTheStatus(t *testing.T) {
	p := newPlace(t, map[string]string{"sub/a": ""})
	p.want("bash", args{"command": "pwd; cat; printf 'a\\xff'", "cwd": "sub"}, p.path("sub")+"\na\uFFFD")
	p.want("bash", args{"command": "true & wait"}, "(no output)")
	got, err := p.run(t.Context(), "bash", args{"command": "echo a; echo b >&2; echo c; exit 3"})
	if got != "a\nb\nc\n" || err == nil || !strings.Contains(err.Error(), "exit status 3") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestBashSeesOnlyTheGivenEnvironment(t *testing.T) {
	t.Setenv("PARENT_ONLY", "leaked")
	const profile = "FROM_PROFILE=leaked"
	p := newPlace(t, map[string]string{"../.bashrc": profile, "../.profile": profile})
	p.env.Environ = append(p.env.Environ, "GIVEN=yes", "BASH_ENV="+p.path("../.bashrc"), "SSH_CLIENT=a 1 2")
	line := args{"command": `echo "$GIVEN,$PARENT_ONLY,$FROM_PROFILE"`}
	p.want("bash", line, "yes,,\n")
	p.env.Environ = nil
	p.want("bash", line, ",,\n")
}

func TestBashFallsBackToSh(t *testing.T) {
	p := newPlace(t, nil)
	p.env.Environ = []string{"PATH=" + p.env.Dir}
	p.want("bash", args{"command": "echo $0"}, "/bin/sh\n")
}

func TestBashKeepsBothEndsOfHugeOutput(t *testing.T) {
	p := newPlace(t, nil)
	got, err := p.run(t.Context(), "bash", args{"command": "echo first; yes '🙂 whole line' | head -n 1000000; echo last"})
	must(t, err)
	rest := strings.ReplaceAll(got, "🙂 whole line\n", "")
	omitted := len("first\nlast\n") + 1000000*len("🙂 whole line\n") - (len(got) - len(rest) + len("first\nlast\n"))
	if len(got) > 2<<20+100 || rest != "first\n["+strconv.Itoa(omitted)+" bytes of output left out]\nlast\n" {
		t.Errorf("%d bytes, and apart from whole lines: %.200q", len(got), rest)
	}
	got, err = p.run(t.Context(), "bash", args{"command": "printf x; yes 🙂 | head -n 1000000 | tr -d '\\n'; printf x"})
	if err != nil || len(got) > 2<<20+100 || strings.ContainsRune(got, utf8.RuneError) {
		t.Errorf("one huge line: %d bytes, %v, or a broken character", len(got), err)
	}
}

// witness is a FIFO that every process of a command holds open, so that its end
// shows that they are all dead.
type witness struct {
	t      *testing.T
	opened chan *os.File
}

const holdWitness = "exec 9>witness; echo started; echo >&9; "

func newWitness(p place) witness {
	must(p.t, syscall.Mkfifo(p.path("witness"), 0o600))
	w := witness{p.t, make(chan *os.File, 1)}
	go func() {
		file, _ := os.Open(p.path("witness")) // A nil file fails the reads.
		w.opened <- file
	}()
	return w
}

func (w witness) waitForStart() {
	file := <-w.opened
	if _, err := bufio.NewReader(file).ReadByte(); err != nil {
		w.t.Error(err)
	}
	w.opened <- file
}

func (w witness) waitForAllToEnd() {
	w.t.Helper()
	file := <-w.opened
	defer file.Close()
	_ = file.SetReadDeadline(time.Now().Add(30 * time.Second)) // Not every system has deadlines for FIFOs.
	if _, err := io.ReadAll(file); err != nil {
		w.t.Errorf("a process is still running: %v", err)
	}
}

func TestBashTimeoutEndsTheWholeGroup(t *testing.T) {
	t.Parallel()
	p := newPlace(t, nil)
	w := newWitness(p)
	got, err := p.run(t.Context(), "bash", args{"command": holdWitness + "trap '' TERM; sleep 900 & sleep 900", "timeout_seconds": 2})
	if got != "started\n" || err == nil || !strings.Contains(err.Error(), "timed out after 2 s") {
		t.Errorf("got %q, %v", got, err)
	}
	w.waitForAllToEnd()
}

func TestBashEndsWithItsContext(t *testing.T) {
	p := newPlace(t, nil)
	w := newWitness(p)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		w.waitForStart()
		cancel()
	}()
	if got, err := p.run(ctx, "bash", args{"command": holdWitness + "sleep 900 & sleep 900"}); got != "started\n" || !errors.Is(err, context.Canceled) {
		t.Errorf("got %q, %v", got, err)
	}
	w.waitForAllToEnd()
}

func TestBackgroundChildNeitherHangsNorOutlivesTheCall(t *testing.T) {
	p := newPlace(t, nil)
	w := newWitness(p)
	p.want("bash", args{"command": holdWitness + "sleep 900 &"}, "started\n")
	w.waitForAllToEnd()
}

func TestChildOutsideTheGroupDoesNotHangTheCall(t *testing.T) {
	t.Parallel()
	p := newPlace(t, nil)
	got, err := p.run(t.Context(), "bash", args{"command": "set -m; sleep 900 & echo $!"})
	must(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(got))
	must(t, err)
	must(t, syscall.Kill(pid, syscall.SIGKILL))
}

func TestGroupDiesWithAKilledParent(t *testing.T) {
	if dir := os.Getenv("BUILTIN_TEST_PARENT_IN"); dir != "" {
		p := newPlace(t, nil)
		p.want("bash", args{"command": holdWitness + "sleep 900 & sleep 900", "cwd": dir}, "to be killed first")
		return
	}
	p := newPlace(t, nil)
	w := newWitness(p)
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = []string{"BUILTIN_TEST_PARENT_IN=" + p.env.Dir, "TMPDIR=" + p.env.Dir}
	must(t, parent.Start())
	w.waitForStart()
	must(t, parent.Process.Kill())
	_ = parent.Wait() // It reports the kill.
	w.waitForAllToEnd()
}
