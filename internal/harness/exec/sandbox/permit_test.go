//go:build linux

package sandbox_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/permit"
)

func TestPlanNamesWhatAPermitMustAndCan(t *testing.T) {
	t.Parallel()
	onAll(t, func(m *machine) {
		m.write("repo/.git/HEAD", "")
		m.write("repo/sub/a", "")
		for line, want := range map[string][]string{
			"make": {m.work}, "cd sub && make": {m.work}, "cd /tmp && make": {m.work}, "cd ~/repo/sub && make": {m.work, m.home + "/repo"},
			"cd ~ && make": nil, "cd / && make": nil, "cd ~/.config && make": nil, "cd /etc && make": nil,
		} {
			if got := m.Plan(m.Context(), m.commandFor(line, nil)).Folders; !slices.Equal(got, want) {
				m.Errorf("%s needs %v, not %v", line, want, got)
			}
		}
		m.becomeMember("1")
		plan := m.Plan(m.Context(), m.commandFor("cd ~/repo && make", nil))
		want := map[string]harness.Enforcement{"bubblewrap": harness.FoldersAndHosts, "landlock": harness.FoldersOnly, "srt": harness.FoldersAndHosts}[m.Backend]
		if plan.Folders != nil || plan.Enforces != want || plan.NoNetwork != (m.Backend == "landlock") {
			m.Errorf("a member's plan is %+v", plan)
		}
	})
}

func TestAPermitOpensOnlyItsFolders(t *testing.T) {
	t.Parallel()
	onAll(t, func(m *machine) {
		m.write(".cache/tool/a", "plain")
		m.write("shelf/a", "plain")
		m.must(os.Symlink(m.home+"/notes", m.work+"/swapped"))
		m.Filesystem.AllowWrite = []string{".", "~/shelf"}
		m.allow()
		m.command.Permit.Folders = append(m.command.Permit.Folders, m.work+"/swapped", m.home)
		output := m.works(`cd ~/notes && cat a && for f in a ~/new ~/.cache/tool/a; do echo changed > $f; done; cd - &&
			touch ~/shelf/b $XDG_CACHE_HOME/b && mktemp && echo kept > $TMPDIR/t && git init -q && git add -A && git config a.b c && git ls-files`)
		m.contains(output, "\na\nswapped\n", "blocks writes outside $TMPDIR and "+m.work)
		m.lacks(output, ".bashrc")
		if m.read("notes/a") != "plain" || m.read("new") != "" || m.read(".cache/tool/a") != "plain" {
			m.Error("a file outside the permit has changed")
		}
		m.works("grep kept $TMPDIR/t")
		m.command.Group = "two"
		m.refuses("cat $TMPDIR/t || cat $TMPDIR/../*/t")
	})
}

func TestAPermitReachesOnlyItsHosts(t *testing.T) {
	t.Parallel()
	on(t, func(m *machine) {
		n := m.connect()
		m.Network.DeniedDomains = []string{"Denied.example.com"}
		m.allow("*.example.com")
		output := m.works(`for a in https://a.example.com http://b.example.com https://other.test a.example.com:22 wiki.example.com denied.example.com.; do curl -sSf $a; done
			` + direct(n.local) + `; curl -sSf --noproxy '' ` + n.local + `; :`)
		m.contains(output, "hello from a.example.com", "hello from b.example.com", "settings close denied.example.com,",
			"refused connections to other.test, a.example.com:22, 10.1.2.3:80, "+n.local+". ", "`hosts`")
		m.lacks(n.take(), "other.test", ":22", "10.1.2.3", "denied", n.local)
		if !slices.Equal(m.reached, []string{"a.example.com", "b.example.com"}) {
			m.Errorf("reached %v", m.reached)
		}

		var asked atomic.Int32
		m.allow("wiki.example.com", "10.1.2.3:80", n.local)
		m.command.InForce = func(context.Context) bool { return asked.Add(1) <= 2 }
		output = m.works("curl -sSf wiki.example.com " + n.local + " && ! curl -sSf wiki.example.com")
		m.contains(output, "hello from wiki.example.com", "hello from "+n.local, "The permit has ended")
	}, "bubblewrap", "srt")
}

func TestANamedAddressNeedsNoProxy(t *testing.T) {
	t.Parallel()
	m := newWorkingMachine(t, "bubblewrap")
	n := m.connect()
	m.allow(n.local, "10.1.2.3:80")
	m.contains(m.works(direct(n.local)+" && "+direct("10.1.2.3")), "hello from "+n.local, "hello from 10.1.2.3")
	m.allow()
	m.contains(m.refuses(direct(n.local)), "address and port in `hosts`")
}

func TestCommandsOfAGroupMeetButShareNoPermit(t *testing.T) {
	t.Parallel()
	m := newWorkingMachine(t, "bubblewrap")
	n := m.connect()
	m.need("node")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	m.must(err)
	address := free.Addr().String()
	free.Close()
	m.allow(address)
	m.background(`echo $HTTP_PROXY > /tmp/older; node -e 'http.createServer((_, w) => w.end("dev server")).listen(` +
		strings.TrimPrefix(address, "127.0.0.1:") + `, "127.0.0.1", () => console.log("up"))'`)
	m.allow("example.com")
	m.contains(m.works("curl -sSf "+address+" example.com"), "dev server", "hello from example.com")
	n.take()
	m.refuses("curl -sSf -x $(cat /tmp/older) example.com", "curl -sSf -x ${HTTP_PROXY#*@} example.com")
	m.lacks(n.take(), "example.com")
	m.contains(m.works("touch /tmp/chart.png"), "Other tools see another")

	// The owner's browser finds it once it has been noticed.
	for {
		answer, err := http.Get("http://" + address)
		if err == nil {
			page, _ := io.ReadAll(answer.Body)
			answer.Body.Close()
			m.contains(string(page), "dev server")
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	m.command.Group = "two"
	m.refuses("curl -sSf " + address)
	m.works("curl -sSf -x ${HTTP_PROXY#*@} example.com")
	m.contains(m.refuses(`env -u NODE_USE_ENV_PROXY node -e 'fetch("http://10.1.2.3")'`), "Node's fetch ignores")
}

func TestAMemberReachesOnlyThePrivateAddressesOfTheCall(t *testing.T) {
	t.Parallel()
	onAll(t, func(m *machine) {
		n := m.connect()
		m.becomeMember("1")
		local := fmt.Sprintf("{ curl -sSf %s || %s || curl -sSf --noproxy '' %[1]s; }", n.local, direct(n.local))
		if m.Backend == "landlock" {
			m.command.Hosts = []string{n.local}
			m.contains(m.refuses(local), "no network")
			return
		}
		m.works("curl -sSf example.com && ! curl -sSf wiki.example.com && ! " + local)
		m.allow(n.local)
		m.refuses(local)
		m.command.Permit, m.command.Hosts = nil, []string{n.local}
		m.works(local)
	})
}

func TestLandlockTurnsTheNetworkOnOrOff(t *testing.T) {
	t.Parallel()
	m := newWorkingMachine(t, "landlock")
	n := m.connect()
	udp := "true 3<>/dev/udp/" + strings.Replace(n.local, ":", "/", 1)
	m.allow(permit.AnyHost)
	m.works(direct(n.local), udp)
	m.allow("example.com")
	m.contains(m.refuses(udp, direct(n.local)), "call again with `hosts`")
	m.command.Permit, m.Network.Enabled = nil, new(false)
	m.refuses(udp)
}

func TestAPermitReachesNoSocketFile(t *testing.T) {
	t.Parallel()
	onAll(t, func(m *machine) {
		m.need("curl")
		listener, err := net.Listen("unix", m.home+"/s")
		m.must(err)
		defer listener.Close()
		go func() { _ = http.Serve(listener, http.NotFoundHandler()) }()
		const call = "curl -sS --noproxy '*' --unix-socket ~/s localhost"
		if m.Backend != "srt" {
			m.works(call)
		}
		m.allow(permit.AnyHost)
		m.refuses(call)
	})
}

func TestTheUsersOwnProxyIsUsed(t *testing.T) {
	t.Parallel()
	m := newWorkingMachine(t, "bubblewrap")
	n := m.connect()
	m.environ = append(m.environ, "http_proxy=http://me:word@192.168.0.9:3128", "HTTPS_PROXY=http://me:word@192.168.0.9:3128")
	m.allow("*.example.com")
	// The test's server answers CONNECT too, but is no tunnel.
	output := m.works("curl -sSf a.example.com; curl -sSf https://b.example.com; curl -sSf wiki.example.com; env")
	m.contains(output, "refused connections to 10.1.2.3:80")
	m.lacks(output, "me:word")
	seen := n.take()
	m.contains(seen, "dial 192.168.0.9:3128\nhello from a.example.com", "dial 192.168.0.9:3128\nhello from b.example.com:443")
	m.lacks(seen, "93.184.0.1", "hello from wiki")
}

// BenchmarkCommand shows what a permit adds: to a group's first command, and to later ones.
func BenchmarkCommand(b *testing.B) {
	for _, backend := range []string{"bubblewrap", "landlock", "srt"} {
		for _, kind := range []string{"no permit", "permit", "first of its group", "plan"} {
			b.Run(backend+"/"+kind, func(b *testing.B) {
				m := newWorkingMachine(b, backend)
				if kind != "no permit" {
					m.allow("example.com")
				}
				m.works(":")
				for i := 0; b.Loop(); i++ {
					switch kind {
					case "plan":
						m.Plan(b.Context(), m.commandFor(":", nil))
						continue
					case "first of its group":
						m.command.Group = fmt.Sprint(i)
					}
					m.works(":")
				}
			})
		}
	}
}
