//go:build unix

package mcp

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

// script is a server with a banner, a malformed tool, and a child that ignores it.
const script = `sleep 300 >/dev/null 2>&1 & echo $! >> children
echo "Starting up"
while read -r line; do
	id=${line#*'"id":'}; id=${id%%,*}
	answer() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }
	case $line in
	*'"initialize"'*) answer '{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"sh","version":"1"}}';;
	*tools/list*) answer '{"tools":[{"name":7},{"name":"do","inputSchema":true}]}';;
	*crash*) echo ran >> ledger; echo "bad key $MCP_AUTH_TOKEN" >&2; exit 3;;
	*flood*) cat /dev/zero;;
	*tools/call*) answer '{"isError":true,"content":[{"type":"hologram"},{"type":"text","text":"in '"$COLOUR"'"}]}';;
	esac
done`

func (f *fixture) lines(name string) []string {
	content, _ := os.ReadFile(filepath.Join(f.dir, name))
	return strings.Fields(string(content))
}

func (f *fixture) gone(pids ...string) {
	f.Helper()
	for _, pid := range pids {
		n, err := strconv.Atoi(pid)
		f.must(err)
		f.eventually("process "+pid+" to end", func() bool {
			stat, _ := os.ReadFile("/proc/" + pid + "/stat")
			return syscall.Kill(n, 0) != nil || strings.Contains(string(stat), ") Z ")
		})
	}
}

func TestAProgramThatCrashesOrFloodsCostsOneCall(t *testing.T) {
	f := newFixture(t)
	entry := settings.MCPServer{Type: "stdio", Command: "sh", Args: []string{"-c", script}, Dir: f.dir, Env: map[string]string{"COLOUR": "red"}}
	f.start(entry)
	f.has(f.call("mcp__s__do", "{}"), `"hologram" is left out`, "in red", "Error: the tool reports that it failed")
	f.has(f.call("mcp_auth", `{"server_name": "s", "mode": "env", "key": "NODE_OPTIONS", "value": "x"}`), "named like a credential")
	f.has(f.call("mcp_auth", `{"server_name": "s", "mode": "env", "value": "s3cret-of-the-program"}`), "now: connected")
	f.has(f.call("mcp__s__do", `{"what": "crash"}`), "exit status 3", "bad key [redacted]", "not sent again")
	f.has(f.call("mcp__s__do", `{"what": "flood"}`), "over 16 MB")
	f.has(f.call("mcp__s__do", "{}"), "in red")
	if runs := f.lines("ledger"); len(runs) != 1 {
		t.Errorf("the call that crashed ran %d times", len(runs))
	}
	launches := len(f.lines("children"))
	f.start(entry)
	if len(f.lines("children")) != launches {
		t.Error("an unchanged entry was started again")
	}
	entry.Env = map[string]string{"COLOUR": "blue"}
	f.start(entry)
	f.has(f.call("mcp__s__do", "{}"), "in blue")
	f.Sync(Config{})
	f.gone(f.lines("children")...)
}

func TestAProgramThatNeverAnswersDelaysNoClosing(t *testing.T) {
	f := newFixture(t)
	f.set(settings.MCPServer{Type: "stdio", Command: "sh", Args: []string{"-c", "echo $$ > pid; exec sleep 300"}, Dir: f.dir})
	f.Start(nil)
	f.eventually("its start", func() bool { return len(f.lines("pid")) == 1 })
	f.has(string(f.Statuses()[0].State), "connecting")
	f.Close()
	f.gone(f.lines("pid")...)
}

func TestAnOutageIsOfferedUntilItHasBeenReported(t *testing.T) {
	f, offers := newFixture(t), make(chan Status, 100)
	f.set(settings.MCPServer{Type: "stdio", Command: "sh", Args: []string{"-c", "echo $$ >> launches"}, Dir: f.dir})
	f.Start(func(s Status) bool {
		offers <- s
		return len(offers) == 2
	})
	f.eventually("further launches", func() bool { return len(f.lines("launches")) > failuresToReport+3 })
	if len(offers) != 2 {
		t.Errorf("it was offered %d times, want 2", len(offers))
	}
}
