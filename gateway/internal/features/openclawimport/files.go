// Package openclawimport brings over what OpenClaw keeps. It replaces nothing that the user has set or written here.
package openclawimport

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/openclaw"
)

// Importer imports in two steps: [Importer.Files], and then [Importer.Records] under the settings that it has written.
type Importer struct {
	From      *openclaw.Home
	Workspace config.Workspace
	// Preview writes no files. The caller rolls the transaction back.
	Preview bool

	report []string
	// personas has the name of each agent's persona, by its id.
	personas map[string]string
	// owner is the account that OpenClaw had for its owner, if that is known.
	owner string
}

func (m *Importer) say(format string, args ...any) {
	m.report = append(m.report, "- "+fmt.Sprintf(format, args...))
}

func (m *Importer) leave(format string, args ...any) {
	m.From.Left = append(m.From.Left, fmt.Sprintf(format, args...))
}

// Report says what has been brought over, and what has not.
func (m *Importer) Report() []string {
	lines := slices.Concat([]string{"From OpenClaw in " + m.From.Dir + ", whose files are left as they are:"}, m.report, []string{"Not brought over:"})
	for _, left := range append(m.From.Left, "conversations, groups' settings, plugins, and models' keys, which `ohmo config` asks for") {
		lines = append(lines, "- "+left)
	}
	return append(lines, "Stop OpenClaw before you start or restart ohmo's gateway, or both will answer and run the schedules.")
}

// Files brings over the persona files, the skills and the settings.
func (m *Importer) Files() (err error) {
	if !m.Preview {
		_, err = m.Workspace.Init()
	}
	m.personas = map[string]string{}
	for i, agent := range m.From.Agents {
		if err == nil {
			err = m.importPersona(agent, i == 0)
		}
	}
	for _, step := range []func() error{m.importHeartbeat, m.importSkills, m.importSettings} {
		if err == nil {
			err = step()
		}
	}
	return err
}

func (m *Importer) importPersona(agent openclaw.Agent, isDefault bool) error {
	if !paths.IsDir(agent.Workspace) {
		m.leave("the agent %s, whose workspace %s is missing", agent.ID, agent.Workspace)
		return nil
	}
	name := ""
	if !isDefault {
		var exists bool
		if name, exists = m.Workspace.FindPersona(agent.ID); name == "" && (exists || !config.IsPersonaName(agent.ID)) {
			m.leave("the agent %s, whose name a persona cannot have", agent.ID)
			return nil
		}
		if name = cmp.Or(name, agent.ID); !exists && !m.Preview {
			if err := m.Workspace.AddPersona(name); err != nil {
				return err
			}
		}
		m.say("The agent %s is a persona: send `/persona %[1]s` in its chats.", name)
	}
	m.personas[agent.ID] = name
	for _, file := range []string{"SOUL.md", "IDENTITY.md", "USER.md"} {
		text, err := textfile.Read(filepath.Join(agent.Workspace, file))
		if err != nil {
			m.leave("%v", err)
		} else if err := m.write(m.Workspace.OfPersona(name), strings.ToLower(file), text.Content); err != nil {
			return err
		}
	}
	if paths.Exists(filepath.Join(agent.Workspace, "AGENTS.md")) {
		m.leave("%s, which is mostly about OpenClaw's tools: copy any rule of your own to soul.md", filepath.Join(agent.Workspace, "AGENTS.md"))
	}
	// The agent has been introduced already.
	if bootstrap, identity := m.Workspace.IntroductionFiles(); isDefault && !m.Preview && m.Workspace.IsAsSeeded(filepath.Base(bootstrap)) && !m.Workspace.IsAsSeeded(filepath.Base(identity)) {
		return paths.IgnoreMissing(os.Remove(bootstrap))
	}
	return nil
}

func (m *Importer) write(w config.Workspace, name, text string) error {
	path := filepath.Join(w.Dir, name)
	switch present, _ := textfile.Read(path); { // One that cannot be read is not as it was seeded either.
	case strings.TrimSpace(text) == "" || present.Content == text:
	case !w.IsAsSeeded(name):
		m.leave("the text for %s, since that has text of your own", path)
	default:
		if m.say("%s", path); !m.Preview {
			return textfile.Write(path, text, 0o600)
		}
	}
	return nil
}

func (m *Importer) importHeartbeat() error {
	text, every, err := m.From.Heartbeat()
	if err != nil {
		m.leave("%v", err)
	}
	if text != "" && every != "" {
		m.set("the heartbeat's interval", map[string]string{"heartbeat.every": every})
	}
	return m.write(m.Workspace, "heartbeat.md", text)
}

func (m *Importer) importSkills() error {
	skills := m.From.Skills()
	var added []string
	for _, name := range slices.Sorted(maps.Keys(skills)) {
		target := filepath.Join(m.Workspace.Dir, "skills", name)
		if paths.Exists(target) {
			m.leave("the skill %s, since there is one of that name", name)
			continue
		}
		links, err := m.copySkill(skills[name], target)
		if err != nil {
			return fmt.Errorf("copy the skill %s: %w", name, err)
		}
		if added = append(added, name); len(links) > 0 {
			m.leave("the links within the skill %s, such as %s", name, links[0])
		}
	}
	m.say("Skills: %s.", cmp.Or(strings.Join(added, ", "), "none"))
	return nil
}

// copySkill puts a whole skill in place, or none of it. It follows no link within, and returns their names.
func (m *Importer) copySkill(from, to string) (links []string, err error) {
	partial := filepath.Join(m.Workspace.Dir, ".importing")
	if !m.Preview {
		defer os.RemoveAll(partial)
		err = errors.Join(os.RemoveAll(partial), os.MkdirAll(filepath.Dir(to), 0o700))
	}
	if err != nil {
		return nil, err
	}
	err = fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case !entry.IsDir() && !entry.Type().IsRegular():
			links = append(links, name)
		case m.Preview:
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(partial, name), 0o700)
		default:
			info, err := entry.Info()
			if err != nil {
				return err
			}
			return errors.Join(openclaw.CopyFile(filepath.Join(from, name), filepath.Join(partial, name)), os.Chmod(filepath.Join(partial, name), 0o600|info.Mode()&0o100))
		}
		return nil
	})
	if err != nil || m.Preview {
		return links, err
	}
	return links, os.Rename(partial, to)
}
