package bench

import (
	"cmp"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

// process is a gateway that runs apart from its stand-ins, so that it can be measured alone.
type process struct {
	pid   int
	home  string
	chat  *telegramtest.Server
	model *modeltest.Server
}

var built = flag.String("ohmo", "", "measure this `program` in place of a new build")

func buildOhmo(b *testing.B) (binary string) {
	if *built != "" {
		return *built
	}
	binary = filepath.Join(b.TempDir(), "ohmo")
	build := exec.Command("go", "build", "-tags", "goolm", "-o", binary, "../../../cmd/ohmo")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return binary
}

func startProcess(b *testing.B, binary string) process {
	p, proxy := process{home: b.TempDir(), chat: telegramtest.New(b), model: modeltest.New(b)}, loopback.Proxy(b)
	ohmo := func(args ...string) *exec.Cmd {
		cmd := exec.Command(binary, args...)
		cmd.Env = append(p.model.Environ(), "HOME="+p.home, "PATH=/usr/bin:/bin", "OHMO_HTTP_LISTEN=127.0.0.1:0", "OHMO_OWNER=telegram:1",
			"TELEGRAM_BOT_TOKEN="+p.chat.Token, "TELEGRAM_API_BASE_URL="+p.chat.URL, "HTTP_PROXY="+proxy.URL, "HTTPS_PROXY="+proxy.URL)
		return cmd
	}
	gateway := ohmo("gateway", "run")
	set := func(key, value string) error { return ohmo("config", "set", key, value).Run() }
	if err := cmp.Or(set("channel_configs.telegram.allow_from", "*"), set("budget.daily_usd", ampleBudget),
		set("budget.per_member.daily_usd", ampleBudget), gateway.Start()); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = errors.Join(gateway.Process.Kill(), gateway.Wait()) })
	p.pid = gateway.Process.Pid
	return p
}
