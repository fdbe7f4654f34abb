package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
)

// srt is the path of Anthropic's sandbox runtime.
type srt string

// srtSettings is srt's settings file, in which no list may be null.
type srtSettings struct {
	Network struct {
		AllowedDomains []string `json:"allowedDomains"`
		DeniedDomains  []string `json:"deniedDomains"`
		// With these, srt runs no proxy of its own, and the domains do not count.
		HTTPProxyPort  int `json:"httpProxyPort,omitempty"`
		SOCKSProxyPort int `json:"socksProxyPort,omitempty"`
	} `json:"network"`
	Filesystem struct {
		AllowRead  []string `json:"allowRead"`
		DenyRead   []string `json:"denyRead"`
		AllowWrite []string `json:"allowWrite"`
		DenyWrite  []string `json:"denyWrite"`
	} `json:"filesystem"`
}

func findSrt(environ []string) (backend, error) {
	path := process.Find(environ, "srt")
	if path == "" {
		return nil, errNotInstalled
	}
	if runtime.GOOS == "linux" {
		for _, program := range []string{"bwrap", "socat", "rg"} {
			if process.Find(environ, program) == "" {
				return nil, fmt.Errorf("on Linux it needs %s, which is not on PATH", program)
			}
		}
	}
	return srt(path), nil
}

func (srt) enforces(*job) harness.Enforcement { return harness.FoldersAndHosts }

func (srt) gaps(*job) []string {
	return []string{
		"srt hides home folders from a member's command, and not the rest of the machine",
		"under srt only programs that use an HTTP proxy reach the network, and no other command reaches a server that one starts",
	}
}

// srt runs with other variables for the proxy, the temporary folder and PATH, so these lines restore them inside.
const (
	srtProxy = `HTTP_PROXY="http://$OHMO_PROXY_CREDENTIAL@127.0.0.1:${HTTP_PROXY##*:}"
for name in $OHMO_PROXY_VARIABLES; do export "$name=$HTTP_PROXY"; done
export NO_PROXY="$OHMO_NO_PROXY" no_proxy="$OHMO_NO_PROXY"; unset OHMO_PROXY_CREDENTIAL OHMO_PROXY_VARIABLES OHMO_NO_PROXY
`
	// On Linux, srt starts the command without waiting for its relay to the proxy to listen.
	srtWait = `port=$(printf %04X "${HTTP_PROXY##*:}") tries=0
while [ -r /proc/net/tcp ] && [ $((tries += 1)) -le 500 ] && ! grep -qs ":$port 0*:0000 0A" /proc/net/tcp /proc/net/tcp6; do sleep 0.01; done
`
	srtStart = `export TMPDIR="$1" PATH="$2"; cd "$3" && shift 3 && exec "$@"`
)

func (s srt) run(ctx context.Context, j *job) (string, error) {
	script, port := srtStart, 0
	// The owner's allowed domains are left to srt's own proxy, which carries SSH too.
	if j.isolated() || j.swapsSecrets() || len(j.Network.AllowedDomains) == 0 {
		var err error
		if port, err = j.serveProxy(ctx); err != nil {
			return "", err
		}
		script = srtProxy + srtWait + script
		j.setenv(j.session.Credential(), "OHMO_PROXY_CREDENTIAL")
		j.setenv(strings.Join(proxyVariables, " "), "OHMO_PROXY_VARIABLES")
		j.setenv("", "OHMO_NO_PROXY")
		if j.isolated() && len(j.proxyRules().Addresses) == 0 {
			j.setenv(loopbackNames, "OHMO_NO_PROXY")
		}
	}
	// srt cannot close a folder and open a part of it again, so a temporary folder that holds the home stays closed.
	if j.temp == "" && slices.ContainsFunc(j.tempFolders(), func(dir string) bool { return within(dir, j.home()) }) {
		if err := j.makeTemp(); err != nil {
			return "", err
		}
	}
	l := j.layout()
	// It runs a program of its own inside, and is often installed in the home folder.
	l.allow(readOnly, filepath.Join(resolve(string(s)), "../../vendor"))
	settings := settingsForSrt(j, l)
	settings.Network.HTTPProxyPort, settings.Network.SOCKSProxyPort = port, port
	file, err := os.CreateTemp(cmp.Or(j.PrivateDir, j.store), ".srt-*.json")
	if err == nil {
		defer os.Remove(file.Name())
		err = errors.Join(json.NewEncoder(file).Encode(settings), file.Close())
	}
	if err != nil {
		return "", fmt.Errorf("cannot write the settings for srt: %w", err)
	}
	start := []string{"/bin/sh", "-c", script, "sh", cmp.Or(j.temp, j.tempDir()), cmp.Or(j.getenv("PATH"), process.Getenv(j.own, "PATH")), j.Dir}
	j.useOwnPath()
	// Where it starts, srt locks git's settings and puts stubs for missing dotfiles, on which "git add -A" fails.
	if j.Dir, err = ownFolder(j.store, "empty"); err != nil {
		return "", err
	}
	// srt keeps its sockets in TMPDIR. They need a short path, and are left behind when it is killed.
	sockets, err := os.MkdirTemp("/tmp", "srt")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(sockets)
	defer func(dir string) { j.Dir = dir }(start[len(start)-1])
	j.setenv(sockets, "TMPDIR")
	j.Wrap = func(command []string) []string {
		command = slices.Concat(start, command)
		for i, word := range command {
			command[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		return []string{string(s), "--settings", file.Name(), "-c", strings.Join(command, " ")}
	}
	return j.Run(ctx)
}

func settingsForSrt(j *job, l *layout) (s srtSettings) {
	none := []string{}
	s.Network.AllowedDomains, s.Network.DeniedDomains = none, append([]string{}, j.Network.DeniedDomains...)
	if j.online() {
		s.Network.AllowedDomains = append(s.Network.AllowedDomains, j.Network.AllowedDomains...)
	}
	f := &s.Filesystem
	f.AllowRead, f.DenyRead, f.AllowWrite, f.DenyWrite = none, none, none, none
	if j.confined() {
		// What programs need on macOS is spread too widely to be listed.
		f.DenyRead = append(j.privateFolders(), "/home", "/Users", "/root")
	}
	// srt opens these unasked.
	for _, path := range []string{"/tmp/claude", j.absolute("~/.npm/_logs"), j.absolute("~/.claude/debug")} {
		if path = resolve(path); exists(path) && l.at(path) < writable {
			f.DenyWrite = append(f.DenyWrite, path)
		}
	}
	for _, path := range l.paths() {
		if path == "/" {
			continue
		}
		a, above := l.entries[path], l.at(filepath.Dir(path))
		if a == hidden {
			f.DenyRead = append(f.DenyRead, path)
		} else if above == hidden {
			f.AllowRead = append(f.AllowRead, path)
		}
		if a == writable {
			f.AllowWrite = append(f.AllowWrite, path)
		} else if above == writable && slices.Contains(l.denied, path) {
			f.DenyWrite = append(f.DenyWrite, path)
		}
	}
	return s
}
