//go:build linux

package sandbox_test

import (
	"archive/zip"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestEachUserHasCachesOfTheirOwn(t *testing.T) {
	t.Parallel()
	onEach(t, func(m *machine) {
		m.write(".npm/a", "plain")
		m.write(".cache/pre-commit/hook", "plain")
		m.refuses("touch ~/.npm/b", "echo changed > ~/.cache/pre-commit/hook")
		const claim = `mkdir $npm_config_cache && echo secret > $npm_config_cache/a`
		owners := strings.TrimSpace(m.works(claim, "test -e $npm_config_cache/a && echo $npm_config_cache"))
		for _, name := range []string{"1", "2"} {
			m.becomeMember(name)
			m.works(claim)
			m.refuses("cat " + owners + "/a")
		}
	})
}

func TestGoFindsTheModulesThatTheUserHas(t *testing.T) {
	t.Parallel()
	m := newWorkingMachine(t, "bubblewrap")
	m.need("go")
	m.write("origin/example.com/!lib/@v/v1.0.0.mod", "module example.com/Lib\n")
	m.write("origin/example.com/!lib/@v/v1.0.0.info", `{"Version": "v1.0.0"}`)
	var archive strings.Builder
	writer := zip.NewWriter(&archive)
	file, err := writer.Create("example.com/Lib@v1.0.0/lib.go")
	m.must(err)
	fmt.Fprintln(file, "package lib")
	m.must(writer.Close())
	m.write("origin/example.com/!lib/@v/v1.0.0.zip", archive.String())
	m.write(".agent/work/go.mod", "module app\nrequire example.com/Lib v1.0.0\n")
	m.write(".config/go/telemetry/mode", "off")
	m.environ = append(m.environ, "GOFLAGS=-modcacherw", "GOSUMDB=off", "GOPROXY=off")
	download := exec.Command("go", "mod", "download", "example.com/Lib")
	download.Dir, download.Env = m.work, slices.Concat(m.environ, []string{"GOPROXY=file://" + m.home + "/origin"})
	m.must(download.Run())
	m.allow()
	m.contains(m.works("go list -f '{{.Dir}}' example.com/Lib"), "/ohmo-sandbox/")
}

func TestOldTemporaryFoldersGo(t *testing.T) {
	t.Parallel()
	m := newWorkingMachine(t, "landlock")
	m.allow()
	old := strings.TrimSpace(m.works("echo $TMPDIR"))
	m.must(os.Chtimes(old, time.Time{}, time.Now().AddDate(0, 0, -2)))
	m.command.Group = "two"
	m.works("touch $TMPDIR/a")
	for _, err := os.Stat(old); err == nil; _, err = os.Stat(old) {
		time.Sleep(time.Millisecond)
	}
	m.works("cat $TMPDIR/a")
}

func TestACommandThatTakesTooMuchIsEnded(t *testing.T) {
	t.Parallel()
	onAll(t, func(m *machine) {
		m.Limits.MemoryMB, m.Limits.Processes = 200, 40
		for line, setting := range map[string]string{
			"for i in {1..50}; do sleep 60 & done; wait":             "sandbox.limits.processes",
			"dd if=/dev/zero bs=250M count=1 status=none | sleep 60": "sandbox.limits.memory_mb",
		} {
			if output, err := m.start(m.Context(), line, nil); !strings.Contains(fmt.Sprint(err), setting) {
				m.Errorf("%s: %v\n%s", line, err, output)
			}
		}
	})
}

// It counts this process's descriptors, so it runs beside no other test.
func TestANetworkIsKeptOnlyForAGroup(t *testing.T) {
	held := func() (count int) {
		files, _ := filepath.Glob("/proc/self/fd/*")
		for _, file := range files {
			if target, _ := os.Readlink(file); strings.HasPrefix(target, "net:") {
				count++
			}
		}
		return count
	}
	m := newWorkingMachine(t, "bubblewrap")
	m.allow()
	if first := m.works("readlink /proc/self/ns/net"); m.works("readlink /proc/self/ns/net") != first {
		t.Error("the group's second command has another network")
	}
	before := held()
	m.command.Group = ""
	m.works(":")
	for held() > before {
		time.Sleep(time.Millisecond)
	}
}
