package gateway

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/testing/pgtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
	public "github.com/ohmo-dev/ohmo/workspace"
)

// Most of the gateway is tested from outside, in internal/e2e. These tests need
// to shorten its waits, or to look at its goroutines.

const owner = 1001

type suite struct{ *testing.M }

func (s suite) Run() int { return pgtest.Main(s.M) }

func TestMain(m *testing.M) { goleak.VerifyTestMain(suite{m}) }

type fixture struct {
	tg        *telegramtest.Server
	model     *modeltest.Server
	workspace config.Workspace
}

// onBoth runs a test on each database in turn.
func onBoth(t *testing.T, test func(t *testing.T, f fixture)) {
	t.Run("sqlite", func(t *testing.T) { test(t, newFixture(t, "")) })
	t.Run("postgres", func(t *testing.T) { test(t, newFixture(t, pgtest.URL(t))) })
}

// newFixture scrubs the environment, and points it at stand-ins.
func newFixture(t testing.TB, databaseURL string) fixture {
	home, proxy := t.TempDir(), loopback.Proxy(t)
	f := fixture{telegramtest.New(t), modeltest.New(t), config.Workspace{Dir: filepath.Join(home, ".ohmo")}}
	wanted := append(f.model.Environ(), "HOME="+home, "PATH=/usr/bin:/bin", "OHMO_DATABASE_URL="+databaseURL,
		"OHMO_OWNER=telegram:1001", "OHMO_HTTP_LISTEN=127.0.0.1:0", "HTTP_PROXY="+proxy.URL, "HTTPS_PROXY="+proxy.URL,
		"TELEGRAM_BOT_TOKEN="+f.tg.Token, "TELEGRAM_API_BASE_URL="+f.tg.URL)
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		t.Setenv(name, "")
	}
	for _, pair := range wanted {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	return f
}

func (f fixture) start(t testing.TB, timing timing, chats ...channels.Channel) (stop func()) {
	for _, chat := range chats {
		t.Setenv("OHMO_OWNER", chat.Name()+":1001")
	}
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := run(ctx, Options{Workspace: public.Workspace(f.workspace), Channels: chats, Log: t.Output()}, timing); err != nil {
			t.Error(err)
		}
	}()
	stop = func() {
		cancel()
		<-done
	}
	t.Cleanup(stop)
	return stop
}

func TestAnUnansweredRequestIsDeniedInTheEnd(t *testing.T) {
	onBoth(t, func(t *testing.T, f fixture) {
		f.model.Queue(modeltest.Use("bash", `{"command": "touch late"}`), modeltest.Say("Still here."))
		f.start(t, timing{now: time.Now, approvalLifetime: time.Second, drain: time.Second})
		f.tg.Say(owner, "do it")
		f.tg.WaitFor(owner, "I took it as denied")
		prompt := f.tg.WaitFor(owner, "Denied, since nobody answered")
		prompt.Version = prompt.Earlier[0]
		if toast := f.tg.Click(owner, prompt, "Allow once").Toast(); !strings.Contains(toast, "already settled") {
			t.Errorf("a late click was told %q", toast)
		}
		f.tg.Say(owner, "hello")
		if result := f.model.Wait(2).LastText("tool"); !strings.HasPrefix(result, "Not run") {
			t.Errorf("the call's result is %q", result)
		}
	})
}

func TestACommandThatOutlastsTheDrainIsReportedAsUnknown(t *testing.T) {
	onBoth(t, func(t *testing.T, f fixture) {
		timing := timing{now: time.Now, approvalLifetime: time.Hour, drain: 50 * time.Millisecond}
		f.model.Queue(modeltest.Use("bash", `{"command": "sleep 300"}`))
		stop := f.start(t, timing)
		f.tg.Say(owner, "sleep")
		f.tg.Click(owner, f.tg.WaitButton(owner, "Allow once"), "Allow once")
		f.tg.WaitFor(owner, "⚙️")
		stop()
		f.start(t, timing)
		if result := f.model.Wait(2).LastText("tool"); !strings.HasPrefix(result, "Outcome unknown") {
			t.Errorf("the call's result is %q", result)
		}
	})
}

func TestAMessageThatAlwaysFailsIsGivenUpAndHoldsUpNoOther(t *testing.T) {
	f := newFixture(t, "")
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	running.Go(func() {
		options := Options{Workspace: public.Workspace(f.workspace), Restart: func() (func(), error) { panic("broken") }}
		if err := Run(ctx, options); err != nil {
			t.Error(err)
		}
	})
	f.tg.Say(owner, "/restart")
	f.tg.Say(owner, "hello")
	f.tg.WaitFor(owner, "That failed.")
	f.tg.WaitFor(owner, "OK.")
}
