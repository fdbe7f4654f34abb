package session

import (
	"cmp"
	"strings"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

func (o *invocation) set(key, value string) error {
	return settings.Set(o.rig.settingsDir, map[string]string{key: value})
}

// choose changes the session, from the next step of a turn under way.
func (o *invocation) choose(change func(*choice)) {
	o.locked(func() {
		change(&o.choice)
		o.epoch++
	})
}

// models implements [common.Models]. A choice is saved, and also overrides this session's flags.
type models struct{ *invocation }

func (m models) Endpoint() (settings.Endpoint, error) {
	loaded, err := m.rig.Settings()
	if err != nil {
		return settings.Endpoint{}, err
	}
	var p post
	m.locked(func() { p = m.t.post() })
	return endpointOf(loaded, p)
}

func (m models) Measure(entries []harness.Entry) (harness.Size, int, error) {
	return m.agent.Measure(m.ctx, entries), m.agent.Model.Info().Window, nil
}

func (m models) SetModel(name string) error {
	e, err := m.Endpoint()
	if err != nil {
		return err
	}
	return m.saveChoice("profiles."+e.Profile+".last_model", cmp.Or(name, "default"), func(c *choice) { c.model = name })
}

func (m models) SetProfile(name string) error {
	e, err := m.settings.Named(name, "")
	if name != "" && err != nil {
		return err
	}
	return m.saveChoice("active_profile", cmp.Or(e.Profile, "null"), func(c *choice) { c.profile, c.model = e.Profile, "" })
}

func (m models) SetEffort(level string) error {
	return m.saveChoice("effort", cmp.Or(level, "null"), func(c *choice) { c.effort = level })
}

func (m models) saveChoice(key, value string, change func(*choice)) error {
	err := m.set(key, value)
	if err == nil {
		m.choose(change)
	}
	return err
}

// settingsFile implements [common.Settings].
type settingsFile struct{ *invocation }

func (f settingsFile) Load() (*settings.Settings, error) { return f.rig.Settings() }

func (f settingsFile) Get(key string) (string, error) {
	if key == "" {
		return ShowSettings(f.rig.settingsDir)
	}
	return settings.Get(f.rig.settingsDir, key)
}

func (f settingsFile) Set(key, value string) (string, error) {
	defer f.locked(f.reconsider)
	return "Saved.", f.set(key, value)
}

// ShowSettings returns what settings.json holds, with secrets masked.
func ShowSettings(dir string) (string, error) {
	var lines []string
	for _, top := range settings.TopKeys() {
		value, err := settings.Get(dir, top)
		if err != nil {
			return "", err
		}
		if value != "" {
			lines = append(lines, top+": "+value)
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), "Nothing is set."), nil
}
