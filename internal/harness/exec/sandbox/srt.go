package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
)

// srt is the path of Anthropic's sandbox runtime.
type srt string

// srtSettings is srt's settings file, in which no list may be null.
type srtSettings struct {
	Network struct {
		AllowedDomains []string `json:"allowedDomains"`
		DeniedDomains  []string `json:"deniedDomains"`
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
	return srt(path), nil
}

func (srt) gaps(j *job) []string {
	gaps := []string{"srt hides home folders from a member's command, and not the rest of the machine"}
	if j.online() && len(j.Network.AllowedDomains) == 0 {
		gaps = append(gaps, "srt reaches only what sandbox.network.allowed_domains lists, and that is empty")
	}
	return gaps
}

func (s srt) run(ctx context.Context, j *job) (string, error) {
	l := j.layout()
	remove, err := j.makeTempHome(l)
	if err != nil {
		return "", err
	}
	defer remove()
	file, err := os.CreateTemp(cmp.Or(j.PrivateDir, j.policy.Home), ".srt-*.json")
	if err == nil {
		defer os.Remove(file.Name())
		err = errors.Join(json.NewEncoder(file).Encode(settingsForSrt(j, l)), file.Close())
	}
	if err != nil {
		return "", fmt.Errorf("cannot write the settings for srt: %w", err)
	}
	j.Wrap = func(command []string) []string {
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
