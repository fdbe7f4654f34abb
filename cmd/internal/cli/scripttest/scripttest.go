// Package scripttest runs a program's testscript files, each in an empty home
// from which only the stand-ins can be reached.
package scripttest

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ohmo-dev/ohmo/cmd/internal/oh/sessionfile"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// Commands are a script's own commands, by name.
type Commands = map[string]func(ts *testscript.TestScript, not bool, args []string)

// Extras is what a program adds to one script.
type Extras struct {
	Env      []string
	Commands Commands
	// Programs is a folder to put first in the PATH.
	Programs string
	// Finish runs at the script's end, with its environment.
	Finish func(environ []string)
}

// Run runs testdata/*.txtar.
func Run(t *testing.T, prepare func(*testing.T) Extras) {
	scripts, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(scripts) == 0 {
		t.Fatal("no scripts", err)
	}
	for _, script := range scripts {
		t.Run(filepath.Base(script), func(t *testing.T) {
			t.Parallel()
			model, extras := modeltest.New(t), prepare(t)
			all := commands(model)
			maps.Copy(all, extras.Commands)
			testscript.Run(t, testscript.Params{Files: []string{script}, Setup: setUp(t, model, extras), Cmds: all})
		})
	}
}

// setUp gives a script an empty home, and the folder project to work in.
func setUp(t *testing.T, model *modeltest.Server, extras Extras) func(*testscript.Env) error {
	proxy := loopback.Proxy(t).URL
	return func(env *testscript.Env) error {
		work, err := filepath.EvalSymlinks(env.WorkDir)
		if err != nil {
			return err
		}
		own, _, _ := strings.Cut(env.Getenv("PATH"), ":")
		env.Cd = filepath.Join(work, "project")
		env.Vars = append(env.Vars, "HOME="+work+"/home", "PATH="+cmp.Or(extras.Programs, own)+":/usr/bin:/bin", "HTTP_PROXY="+proxy, "HTTPS_PROXY="+proxy, "GORACE=atexit_sleep_ms=0",
			"URL="+model.BaseURL, "KEY="+model.Key, "OH="+work+"/home/.openharness", "PROJ="+sessionfile.Project(env.Cd))
		env.Vars = slices.Concat(env.Vars, model.Environ(), extras.Env)
		if extras.Finish != nil {
			env.Defer(func() { extras.Finish(env.Vars) })
		}
		return os.MkdirAll(env.Cd, 0o700)
	}
}

func commands(model *modeltest.Server) Commands {
	return Commands{
		// say PIECE… and use TOOL JSON queue the model's replies, and refuse queues a failure.
		"say": func(_ *testscript.TestScript, _ bool, args []string) { model.Queue(modeltest.Say(args...)) },
		"use": func(_ *testscript.TestScript, _ bool, args []string) {
			model.Queue(modeltest.Use(args[0], json.RawMessage(args[1])))
		},
		"refuse": func(*testscript.TestScript, bool, []string) {
			model.Queue(modeltest.Fail(401, "invalid_api_key", "Incorrect API key"))
		},
		// sent TEXT checks the body of the model's last request.
		"sent": func(ts *testscript.TestScript, not bool, args []string) {
			body := ""
			if requests := model.Requests(); len(requests) > 0 {
				body = requests[len(requests)-1].Body
			}
			if strings.Contains(body, args[0]) == not {
				ts.Fatalf("the last request ends: %s", body[max(len(body)-1500, 0):])
			}
		},
		// predicted FILE checks a dry run's JSON against the model's last request.
		"predicted": func(ts *testscript.TestScript, _ bool, args []string) {
			requests := model.Requests()
			checkPrediction(ts, ts.ReadFile(args[0]), requests[len(requests)-1])
		},
		// tree prints the path and the hash of each file in a folder.
		"tree": func(ts *testscript.TestScript, _ bool, args []string) {
			ts.Check(filepath.WalkDir(ts.MkAbs(args[0]), func(path string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					fmt.Fprintf(ts.Stdout(), "%s %x\n", path, sha256.Sum256([]byte(ts.ReadFile(path))))
				}
				return err
			}))
		},
		// exits STATUS COMMAND… is exec, for one exit status.
		"exits": func(ts *testscript.TestScript, _ bool, args []string) {
			status := 0
			if exit, ok := ts.Exec(args[1], args[2:]...).(*exec.ExitError); ok { //nolint:errorlint // It is not wrapped.
				status = exit.ExitCode()
			}
			if strconv.Itoa(status) != args[0] {
				ts.Fatalf("the exit status is %d", status)
			}
		},
	}
}

func checkPrediction(ts *testscript.TestScript, report string, request modeltest.Request) {
	var predicted struct {
		System string `json:"system_prompt"`
		Tools  []struct {
			Name     string
			Deferred bool
		}
	}
	var sent struct {
		Tools []struct{ Function struct{ Name string } }
	}
	ts.Check(errors.Join(json.Unmarshal([]byte(report), &predicted), json.Unmarshal([]byte(request.Body), &sent)))
	var want, got []string
	for _, t := range predicted.Tools {
		if !t.Deferred {
			want = append(want, t.Name)
		}
	}
	for _, t := range sent.Tools {
		got = append(got, t.Function.Name)
	}
	if system := request.Text("system"); system != predicted.System || !slices.Equal(want, got) {
		ts.Fatalf("predicted %v and:\n%s\n\nsent %v and:\n%s", want, predicted.System, got, system)
	}
}
