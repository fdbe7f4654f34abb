//go:build unix

package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ohmo-dev/ohmo/cmd/internal/cli/scripttest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

func TestScripts(t *testing.T) {
	scripttest.Run(t, func(t *testing.T) scripttest.Extras {
		telegram, program := telegramtest.New(t), filepath.Join(t.TempDir(), "ohmo")
		telegram.Patience = patience
		self, err := os.Executable()
		if err := errors.Join(err, os.Symlink(self, program)); err != nil {
			t.Fatal(err)
		}
		return scripttest.Extras{
			Programs: filepath.Dir(program),
			Env:      []string{"OHMO_TEST_MAIN=1", "OHMO_HTTP_LISTEN=127.0.0.1:0", "TELEGRAM_API_BASE_URL=" + telegram.URL, "TOKEN=" + telegram.Token, "PROGRAMS=" + filepath.Dir(program)},
			Commands: scripttest.Commands{
				"ohmo": func(ts *testscript.TestScript, _ bool, args []string) { ts.Check(ts.Exec("ohmo", args...)) },
				// chat USER TEXT ANSWER opens a chat on Telegram, writes any text and waits for any answer.
				"chat": func(ts *testscript.TestScript, _ bool, args []string) {
					user, err := strconv.ParseInt(args[0], 10, 64)
					ts.Check(err)
					if telegram.Open(user); args[1] != "" {
						telegram.Say(user, args[1])
					}
					if args[2] != "" {
						telegram.WaitFor(user, args[2])
					}
				},
			},
			Finish: func(environ []string) {
				stop := exec.Command(program, "gateway", "stop")
				stop.Env = environ
				if out, err := stop.CombinedOutput(); err != nil {
					t.Errorf("%v: %s", err, out)
				}
			},
		}
	})
}
