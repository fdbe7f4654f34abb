//go:build unix

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ohmo-dev/ohmo/cmd/internal/snapshot"
	"github.com/ohmo-dev/ohmo/internal/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/standin/modeltest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"oh": main, "openh": main, "openharness": main})
}

func TestScripts(t *testing.T) {
	scripts, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(scripts) == 0 {
		t.Fatal("no scripts", err)
	}
	for _, script := range scripts {
		t.Run(filepath.Base(script), func(t *testing.T) {
			t.Parallel()
			model := modeltest.New(t)
			testscript.Run(t, testscript.Params{Files: []string{script}, Setup: setUp(t, model), Cmds: commands(model)})
		})
	}
}

// setUp gives a script an empty home, and the folder project to work in.
func setUp(t *testing.T, model *modeltest.Server) func(*testscript.Env) error {
	proxy := loopback.Proxy(t).URL
	return func(env *testscript.Env) error {
		work, err := filepath.EvalSymlinks(env.WorkDir)
		if err != nil {
			return err
		}
		own, _, _ := strings.Cut(env.Getenv("PATH"), ":")
		env.Cd = filepath.Join(work, "project")
		env.Vars = append(env.Vars, "HOME="+work+"/home", "PATH="+own+":/usr/bin:/bin", "HTTP_PROXY="+proxy, "HTTPS_PROXY="+proxy, "GORACE=atexit_sleep_ms=0",
			"URL="+model.BaseURL, "KEY="+model.Key, "OH="+work+"/home/.openharness", "PROJ="+snapshot.Project(env.Cd))
		env.Vars = append(env.Vars, model.Environ()...)
		return os.MkdirAll(env.Cd, 0o700)
	}
}

func commands(model *modeltest.Server) map[string]func(*testscript.TestScript, bool, []string) {
	return map[string]func(*testscript.TestScript, bool, []string){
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

func TestTheGatewayIsNotLinked(t *testing.T) {
	t.Parallel()
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(out), "ohmo/harness\n") || strings.Contains(string(out), "ohmo/gateway") {
		t.Errorf("%v: oh depends on:\n%s", err, out)
	}
}
