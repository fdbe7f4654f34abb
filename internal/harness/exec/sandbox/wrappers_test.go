//go:build linux

package sandbox_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
)

const awkwardLine = `printf '%s\n' "it's" '$HOME'`

func TestSrtGetsTheRulesAndTheLine(t *testing.T) {
	m := newMachine(t, "srt")
	m.write("bin/srt", "#!/bin/sh\n"+`[ "$# $1 $3" = "4 --settings -c" ] && cp "$2" ~/given && exec sh -c "$4"`)
	m.Network.AllowedDomains, m.Filesystem.DenyWrite = []string{"a.test"}, []string{"a"}
	m.contains(m.works(awkwardLine), "it's\n$HOME\n")
	var given map[string]map[string][]string
	m.must(json.Unmarshal([]byte(m.read("given")), &given))
	list := func(section, key string) string { return strings.Join(given[section][key], "\n") + "\n" }
	m.contains(list("network", "allowedDomains"), "a.test")
	m.contains(list("filesystem", "denyRead"), m.home+"/.ssh\n", m.home+"/.agent/keys.json\n")
	m.contains(list("filesystem", "allowWrite"), m.work+"\n")
	m.contains(list("filesystem", "denyWrite"), m.work+"/a\n")
	if left, _ := filepath.Glob(m.home + "/.srt*"); len(left) > 0 || strings.Contains(m.read("given"), "null") {
		t.Errorf("left %v, and gave %s", left, m.read("given"))
	}
}

// The stand-in's container, like a real one, is in no group of the client's.
const dockerScript = `#!/bin/sh
printf '%s\n' "$@" >> ~/given
case $1 in
image) test -e ~/built ;;
build) cat > ~/built ;;
run) test -e ~/built || exit 125
	while [ "$1" != -- ]; do shift; done
	shift 2; setsid --wait "$@" ;;
*) exit 125 ;;
esac`

func TestDockerGetsTheProjectAloneAndEndsWithItsClient(t *testing.T) {
	m := newMachine(t, "docker")
	m.write("bin/docker", dockerScript)
	m.write(".agent/work/.netrc", "secret")
	m.Docker.CPULimit, m.Docker.MemoryLimit, m.Docker.ExtraEnv = "1.5", "1g", map[string]string{"A": "b"}
	m.contains(m.works(awkwardLine), "it's\n$HOME\n")
	m.contains(m.read("built"), "FROM ")
	m.contains(m.read("given"), "--network=none\n", "--cpus=1.5\n", "--memory=1g\n", "--env=A=b\n", "--\nopenharness-sandbox:latest\n",
		`--mount=type=bind,"source=`+m.work+`","target=`+m.work+`"`+"\n", `source=/dev/null,readonly,"target=`+m.work+`/.netrc"`)
	if n := strings.Count(m.read("given"), "--mount="); n != 2 {
		t.Errorf("%d mounts:\n%s", n, m.read("given"))
	}
	endsWithItsContext(m)
}
