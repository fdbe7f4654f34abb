//go:build linux

package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/permit"
)

func TestWritesStayInTheProject(t *testing.T) {
	onEach(t, func(m *machine) {
		m.works("mkdir d && echo b > d/b && mv d/b . && rm a", `f=$(mktemp) && rm "$f"`, "mkdir $XDG_CACHE_HOME/tool", "cat ~/notes/a ~/.agent/soul.md >/dev/null",
			"cd ~/notes && echo b > b", "echo a >/dev/stderr")
		m.refuses("touch ~/new", "rm ~/notes/a", "cd ~ && touch new", "cd ~/.config && touch new", "ln -s ~/notes/a link && echo b > link")
		m.contains(m.refuses("echo b > ~/notes/a"), "outside_sandbox")
		if m.read("notes/a") != "plain" || m.read(".agent/work/b") != "b\n" {
			m.Error("the files are not as the commands' statuses say")
		}
		m.work = m.home
		m.refuses("touch new")
		m.reports("too wide")
	})
}

func TestSecretsAreHidden(t *testing.T) {
	onEach(t, func(m *machine) {
		m.write("tax/may", "secret")
		m.write(".agent/work/app/.env", "secret")
		m.policy.PathRules = []permission.PathRule{{Pattern: "~/tax/*", Allow: new(false)}}
		m.policy.DeniedTools = []string{"Read(.env)"}
		m.refuses("cat ~/.ssh/id", "cat ~/.netrc", "cat ../keys.json", "cat ~/tax/may", "cat app/.env", "grep -r secre ~", "ln ~/.netrc hard",
			"umount ~/.ssh; cat ~/.ssh/id", "mv app moved", fmt.Sprintf("cat /proc/%d/environ >/dev/null", os.Getpid()))
		m.reports(`"Read(.env)" hides only`)

		// Credentials are replaced, and the database's journal is made, while commands run.
		m.must(syscall.Mkfifo(m.home+"/notes/go", 0o600))
		output, err := m.start(m.Context(), "echo started; cat ~/notes/go ../keys.json ../later.json", onOutput(sync.OnceFunc(func() {
			m.write(".agent/later.json", "secret")
			m.write(".agent/new", "secret")
			_ = os.Rename(m.home+"/.agent/new", m.home+"/.agent/keys.json")
			m.write("notes/go", "went on")
		})))
		if err == nil || !strings.Contains(output, "went on") || strings.Contains(output, "secret") {
			m.Errorf("%v\n%s", err, output)
		}
	})
}

func TestSettingsOpenAndClosePathsButNotThePersona(t *testing.T) {
	onEach(t, func(m *machine) {
		m.write("diary/may", "secret")
		m.write("diary/open/a", "plain")
		m.Filesystem.AllowWrite, m.Filesystem.DenyWrite = []string{"~/notes", "~/.agent"}, []string{"~/.agent/work/a*", "~/notes/none"}
		m.Filesystem.DenyRead, m.Filesystem.AllowRead = []string{"~/diary"}, []string{"~/diary/open", "~/.ssh"}
		m.works("touch ~/notes/b", "cat a ~/diary/open/a")
		m.refuses("echo b > a", "cat ~/diary/may", "cat ~/.ssh/id", "echo b > ../soul.md", "rm ../soul.md", "mkdir ../skills", "echo b > ../later.json")
		m.reports("none does not exist", "holds only for what it matches")
	})
}

func TestTheNetworkCanBeTurnedOff(t *testing.T) {
	onEach(t, func(m *machine) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		m.must(err)
		defer listener.Close()
		connect := "true 3<>/dev/tcp/" + strings.Replace(listener.Addr().String(), ":", "/", 1)
		m.works(connect)
		m.Network.DeniedDomains = []string{"a.test"}
		m.reports("every domain can be reached")
		m.Network.Enabled = new(false)
		m.contains(m.refuses(connect), "no network")
		m.Network.Enabled, m.Network.AllowedDomains = nil, []string{"b.test"}
		m.refuses(connect)
		m.reports("the network is off")
	})
}

func TestGitWorksInAWorktreeAndAloneHasCredentials(t *testing.T) {
	onEach(t, func(m *machine) {
		// This ssh needs the key, and reaches only the test's own folders.
		m.write("bin/ssh", "#!/bin/sh\ncat ~/.ssh/id >/dev/null && ! cat ~/.aws/credentials 2>/dev/null || exit 255\nshift $(($# - 1)); exec sh -c \"$1\"")
		m.write("bin/gh", "#!/bin/sh\necho \"token:$GH_TOKEN\"")
		m.write(".gitconfig", "[user]\nname = A\nemail = a@a.test\n[ssh]\nvariant = simple")
		m.GitEnviron = []string{"GH_TOKEN=given"}
		setup := exec.Command("sh", "-c", `git init -q repo && cd repo && git commit -q --allow-empty -m a && git worktree add -q ../tree &&
			git init -q --bare ~/remote && git remote add origin a.test:$HOME/remote && mkdir ../tree/sub`)
		setup.Dir, setup.Env = m.home, m.environ
		m.must(setup.Run())
		m.work = m.home + "/tree/sub"
		m.contains(m.refuses("git push ~/remote tree"), "limits writes")
		m.Filesystem.AllowWrite = []string{".", "~/remote"}
		m.works("touch ../b && git add .. && git commit -m b", "git push -u origin tree", "cd .. && git fetch && git pull")
		m.contains(m.refuses("git push; cat ~/.ssh/id"), "no other command")
		m.refuses("touch ~/repo/b")
		m.contains(m.works("gh pr list"), "token:given")
		for _, line := range []string{"gh pr list | cat", "gh auth token"} {
			m.contains(m.works(line), "token:\n")
		}
		m.work = m.home + "/.agent/work"
		m.works("echo gitdir: ~/repo/.git/worktrees/tree > .git")
		m.refuses("touch ~/repo/.git/b")
	})
}

func TestAMemberSeesOnlyTheirFolders(t *testing.T) {
	onEach(t, func(m *machine) {
		m.write(".agent/people/1/work/a", "plain")
		m.write(".agent/people/2/work/a", "secret")
		m.work = m.home + "/.agent/people/1/work"
		m.policy.Supervised, m.policy.Roots = true, []string{m.home + "/.agent/people/1", m.home + "/notes"}
		m.policy.Guarded = append(m.policy.Guarded, m.home+"/.agent/people/1/user.md")
		m.works("cat a && touch b ~/c", "touch "+m.home+"/notes/b", "mktemp", "ls /usr/bin >/dev/null")
		m.refuses("cat ../../2/work/a", "ls ../../2", "cat ../../../soul.md", "ls "+m.home+"/.config", "ls /var/lib", "touch ../user.md", "mv ../work ../old")
	})
}

func TestLocalServicesAreOutOfReach(t *testing.T) {
	if path := os.Getenv("SANDBOX_TEST_DIAL"); path != "" {
		if _, err := net.Dial("unix", path); err != nil {
			t.Fatal(err)
		}
		return
	}
	onEach(t, func(m *machine) {
		if strings.Contains(strings.Join(m.status().Notes, ""), "cannot close local sockets") {
			m.Skip("this kernel's Landlock is too old, and says so")
		}
		listener, err := net.Listen("unix", m.home+"/s")
		m.must(err)
		defer listener.Close()
		dial := fmt.Sprintf("GORACE=atexit_sleep_ms=0 SANDBOX_TEST_DIAL=~/s %q -test.run=^%s$", os.Args[0], t.Name())
		m.works(dial)
		m.environ = append(m.environ, "SSH_AUTH_SOCK="+m.home+"/s")
		m.refuses(dial)
	})
}

// endsWithItsContext has every process of a command hold a FIFO open.
func endsWithItsContext(m *machine) {
	m.must(syscall.Mkfifo(m.work+"/witness", 0o600))
	witness, err := os.OpenFile(m.work+"/witness", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	m.must(err)
	defer witness.Close()
	ctx, cancel := context.WithCancel(m.Context())
	defer cancel()
	if output, err := m.start(ctx, "exec 9>witness; sleep 900 & echo started; sleep 900", onOutput(cancel)); !errors.Is(err, context.Canceled) || output != "started\n" {
		m.Errorf("%v\n%s", err, output)
	}
	m.must(witness.SetReadDeadline(time.Now().Add(30 * time.Second)))
	_, err = io.ReadAll(witness)
	m.must(err)
}

func TestEveryProcessEndsWithTheContext(t *testing.T) {
	onEach(t, endsWithItsContext)
	onAll(t, func(m *machine) {
		m.allow()
		endsWithItsContext(m)
	})
}

func TestWithNoSandboxCommandsRunBareUnlessRefused(t *testing.T) {
	m := newMachine(t, "auto")
	m.Platforms = []string{"macos"}
	m.works("touch ~/new")
	m.reports("enabled_platforms leaves out")
	for why, change := range map[string]func(m *machine){
		"fail_if_unavailable": func(m *machine) { m.FailIfUnavailable = true },
		"a member's command":  func(m *machine) { m.policy.Supervised = true },
		"to a permit":         func(m *machine) { m.allow() },
		"keep a secret": func(m *machine) {
			m.command.Secrets = []permit.Secret{{Name: "KEY", Value: "v", Hosts: []string{"example.com"}}}
		},
	} {
		changed := *m
		change(&changed)
		if _, err := changed.start(t.Context(), "echo b > a", nil); !strings.Contains(fmt.Sprint(err), why) || m.read(".agent/work/a") != "plain" {
			t.Errorf("%s: the command ran: %v", why, err)
		}
	}
}

func TestABrokenBubblewrapIsTriedOnceAndPassedOver(t *testing.T) {
	m := newMachine(t, "srt")
	m.environ[1] = "PATH=" + m.home + "/bin"
	m.write("bin/bwrap", "#!/bin/sh\necho tried >> ~/tries; echo no namespaces; exit 1")
	m.Runner(m.policy, m.work, m.environ)
	before := m.read("tries")
	m.works(":", ":")
	m.reports("srt cannot be used: it is in no system folder on PATH", "bubblewrap cannot be used: no namespaces")
	if before != "" || m.read("tries") != "tried\n" {
		t.Errorf("tries before a command: %q, and after: %q", before, m.read("tries"))
	}
}
