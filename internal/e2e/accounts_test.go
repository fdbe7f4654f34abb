//go:build unix

package e2e

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/testing/caldavtest"
	"github.com/ohmo-dev/ohmo/internal/testing/mailtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// These find the first id in a result of the mail and the calendar tool.
var (
	mailID  = regexp.MustCompile(`id "([^"]+)"`)
	eventID = regexp.MustCompile(`id (\d{8}\.\w+)`)
)

// withMail gives the owner a mailbox, or with "--person" and an account someone else.
func (w *world) withMail(flags ...string) *mailtest.Mailbox {
	w.Helper()
	box := mailtest.New(w.T)
	w.addAccount(mailtest.Password, append(box.Arguments(), flags...))
	return box
}

// withCalendar is withMail for a calendar.
func (w *world) withCalendar(flags ...string) *caldavtest.Calendar {
	w.Helper()
	server := caldavtest.New(w.T)
	w.addAccount(caldavtest.Password, append(server.Arguments(), flags...))
	return server
}

// addAccount also has the test fail if the password ever reaches the log or the model.
func (w *world) addAccount(password string, args []string) {
	w.Helper()
	if out, ok := w.withInput(password+"\r\n", args...); !ok {
		w.Fatal(out)
	}
	w.secrets = append(w.secrets, password)
	w.Cleanup(func() {
		for _, r := range w.model.Requests() {
			w.lacks("a request to the model", r.Body, password)
		}
	})
}

func (w *world) withInput(input string, args ...string) (output string, ok bool) {
	cmd := w.command(args...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	return string(out), err == nil
}

// startCall has the model make one call for a user. result waits for the turn's end.
func (w *world) startCall(user int64, tool, args string) (result func() string) {
	answer, next := fmt.Sprintf("finished %d.", w.marks.Add(1)), len(w.model.Requests())+2
	w.model.Queue(modeltest.Use(tool, args), modeltest.Say(answer))
	w.tg.Say(user, "use "+tool)
	return func() string {
		w.Helper()
		w.tg.WaitFor(user, answer)
		return w.result(next)
	}
}

// called returns the result of a call that does not ask.
func (w *world) called(user int64, tool, args string) string {
	w.Helper()
	return w.startCall(user, tool, args)()
}

func (w *world) firstMatch(pattern *regexp.Regexp, text string) string {
	w.Helper()
	found := pattern.FindStringSubmatch(text)
	if found == nil {
		w.Fatalf("%s is not in:\n%s", pattern, text)
	}
	return found[1]
}
