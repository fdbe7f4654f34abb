//go:build linux

package sandbox_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/harness"
)

// typist answers each question that a command ends its output with.
type typist struct {
	answers map[string]string
	keys    chan string
}

func (t typist) Write(p []byte) (int, error) {
	for question, answer := range t.answers {
		if strings.HasSuffix(strings.TrimSpace(string(p)), question) {
			t.keys <- answer
		}
	}
	return len(p), nil
}

func (t typist) Keys(ctx context.Context) (string, error) {
	select {
	case keys := <-t.keys:
		return keys, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func TestACommandHasATerminalUnderAPermit(t *testing.T) {
	onEach(t, func(m *machine) {
		m.allow()
		ctx, cancel := context.WithTimeout(m.Context(), time.Minute)
		defer cancel()
		result, err := m.Enforce(ctx, harness.Command{
			Line: `printf '\033[1m10%%\r90%%\033[0m\n'; read -sp 'Password? ' word </dev/tty; echo "${#word} letters"; ` +
				`trap 'echo interrupted; touch ~/notes/b 2>/dev/null || exit 0' INT; printf 'Busy!'; while :; do sleep 0.05; done`,
			Live: typist{map[string]string{"Password?": "密码word\r", "!": "\x03"}, make(chan string, 2)},
			Dir:  m.work, WorkDir: m.work, Environ: m.environ, Policy: m.policy, Permit: m.command.Permit, Group: m.command.Group,
		})
		if want := "10%\n90%\nPassword? 10 letters\nBusy!^Cinterrupted\n"; err != nil || result.Output != want {
			m.Errorf("got %q, %v; want %q", result.Output, err, want)
		}
	})
}
