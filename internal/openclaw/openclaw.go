// Package openclaw reads what OpenClaw keeps, as of its version 2026.9 and back to its files of jobs. It changes nothing there.
package openclaw

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/titanous/json5"

	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
)

const configFile = "openclaw.json"

// Home is OpenClaw's state folder.
type Home struct {
	Dir string
	// Agents has the default one first.
	Agents []Agent
	// Left says what cannot be brought over, and why.
	Left []string

	config configJSON
	state  state
}

// Agent is one of OpenClaw's personas.
type Agent struct {
	ID        string `json:"id"`
	Workspace string `json:"workspace"`
	Default   bool   `json:"default"`
}

type configJSON struct {
	Agents struct {
		Defaults struct {
			Workspace string `json:"workspace"`
			Timezone  string `json:"userTimezone"`
			Heartbeat struct {
				Every string `json:"every"`
			} `json:"heartbeat"`
		} `json:"defaults"`
		Entries map[string]Agent `json:"entries"`
		List    []Agent          `json:"list"`
	} `json:"agents"`
	Channels map[string]json.RawMessage `json:"channels"`
	Commands struct {
		Owners []id `json:"ownerAllowFrom"`
	} `json:"commands"`
	Env struct {
		Vars map[string]string `json:"vars"`
	} `json:"env"`
}

// Open reads the configuration and the database in dir, or else in OpenClaw's usual folder.
func Open(dir string) (h *Home, err error) {
	if dir, err = paths.ExpandHome(cmp.Or(dir, os.Getenv("OPENCLAW_STATE_DIR"), "~/.openclaw")); err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return nil, err
	}
	h = &Home{Dir: dir}
	if !paths.Exists(h.path(configFile)) && !paths.IsDir(h.path("workspace")) {
		return nil, fmt.Errorf("%s has neither %s nor a workspace; give the folder of OpenClaw's that has them", dir, configFile)
	}
	standard, err := readJSON5(h.path(configFile), &h.config)
	if err != nil {
		return nil, err
	}
	if bytes.Contains(standard, []byte(`"$include":`)) {
		h.leave("the files that %s includes: put their settings in it, and import again", configFile)
	}
	h.findAgents()
	return h, h.readState()
}

func (h *Home) path(parts ...string) string {
	return filepath.Join(append([]string{h.Dir}, parts...)...)
}

func (h *Home) leave(format string, args ...any) {
	h.Left = append(h.Left, fmt.Sprintf(format, args...))
}

// readJSON5 takes a missing file as empty. It also returns the file as plain JSON.
func readJSON5[T any](path string, into *T) (standard []byte, _ error) {
	text, err := textfile.Read(path)
	if err != nil || strings.TrimSpace(text.Content) == "" {
		return nil, err
	}
	var value any
	if err = json5.Unmarshal([]byte(text.Content+"\n"), &value); err == nil {
		standard, err = json.Marshal(value)
	}
	if syntax, ok := errors.AsType[*json5.SyntaxError](err); ok {
		return nil, fmt.Errorf("%s:%d: %w", path, 1+strings.Count(text.Content[:min(int(syntax.Offset), len(text.Content))], "\n"), err)
	}
	if err = cmp.Or(err, json.Unmarshal(standard, into)); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return standard, nil
}

func (h *Home) findAgents() {
	agents := h.config.Agents
	h.Agents = agents.List
	for _, name := range slices.Sorted(maps.Keys(agents.Entries)) {
		entry := agents.Entries[name]
		entry.ID = name
		h.Agents = append(h.Agents, entry)
	}
	if len(h.Agents) == 0 {
		h.Agents = []Agent{{ID: "main"}}
	}
	first := slices.IndexFunc(h.Agents, func(a Agent) bool { return a.Default })
	if first < 0 {
		first = max(0, slices.IndexFunc(h.Agents, func(a Agent) bool { return a.ID == "main" }))
	}
	h.Agents[0], h.Agents[first] = h.Agents[first], h.Agents[0]
	root := h.folder(cmp.Or(agents.Defaults.Workspace, h.path("workspace")))
	for i, a := range h.Agents {
		// Versions differ in where they put a workspace that is not named.
		places := []string{filepath.Join(root, a.ID), h.path("workspace-" + a.ID)}
		if i == 0 {
			places = append(places, root)
		}
		found := slices.IndexFunc(places, func(dir string) bool { return paths.Exists(filepath.Join(dir, "SOUL.md")) })
		if h.Agents[i].Workspace = places[len(places)-1]; a.Workspace != "" {
			h.Agents[i].Workspace = h.folder(a.Workspace)
		} else if found >= 0 {
			h.Agents[i].Workspace = places[found]
		}
	}
}

// folder resolves a configured one. What was within the state folder is looked for there, since that may be a copy from another machine.
func (h *Home) folder(written string) string {
	if _, inside, ok := strings.Cut(filepath.ToSlash(written), "/.openclaw/"); ok && paths.IsDir(h.path(inside)) {
		return h.path(inside)
	}
	home, _ := os.UserHomeDir() // Without one, "~" is an ordinary name.
	return paths.Absolute(written, h.Dir, home)
}

// Timezone is the user's, or "".
func (h *Home) Timezone() string { return h.config.Agents.Defaults.Timezone }

// Skills returns the folders of the skills that the user has installed, by name. A workspace's hide the shared ones.
func (h *Home) Skills() map[string]string {
	skills, roots := map[string]string{}, []string{h.Dir}
	for _, a := range slices.Backward(h.Agents) {
		roots = append(roots, a.Workspace)
	}
	for _, root := range roots {
		for _, pattern := range []string{"skills/*/*/SKILL.md", "skills/*/SKILL.md"} {
			files, _ := fs.Glob(os.DirFS(root), pattern) // The pattern is well formed.
			for _, file := range files {
				if dir := filepath.Join(root, filepath.Dir(file)); !paths.Exists(filepath.Join(filepath.Dir(dir), "SKILL.md")) {
					skills[filepath.Base(dir)] = dir
				}
			}
		}
	}
	return skills
}
