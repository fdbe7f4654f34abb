package session

import (
	"cmp"
	"strings"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

func (o *invocation) set(key, value string) error {
	return settings.Set(o.runtime.settingsDir, map[string]string{key: value})
}

// override changes the session, from the next step of a turn under way.
func (o *invocation) override(change func(*overrides)) {
	o.locked(func() {
		change(&o.overrides)
		o.epoch++
	})
}

// models implements [common.Models]. A choice is saved, and also overrides this session's flags.
type models struct{ *invocation }

func (m models) Endpoint() (settings.Endpoint, error) {
	loaded, err := m.runtime.Settings()
	if err != nil {
		return settings.Endpoint{}, err
	}
	var p agentSpec
	m.locked(func() { p = m.t.agentSpec() })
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
	return m.saveChoice("profiles."+e.Profile+".last_model", cmp.Or(name, "default"), func(c *overrides) { c.model = name })
}

func (m models) SetProfile(name string) error {
	e, err := m.settings.Named(name, "")
	if name != "" && err != nil {
		return err
	}
	return m.saveChoice("active_profile", cmp.Or(e.Profile, "null"), func(c *overrides) { c.profile, c.model = e.Profile, "" })
}

func (m models) SetEffort(level string) error {
	return m.saveChoice("effort", cmp.Or(level, "null"), func(c *overrides) { c.effort = level })
}

func (m models) saveChoice(key, value string, change func(*overrides)) error {
	err := m.set(key, value)
	if err == nil {
		m.override(change)
	}
	return err
}

// settingsFile implements [common.Settings].
type settingsFile struct{ *invocation }

func (f settingsFile) Load() (*settings.Settings, error) { return f.runtime.Settings() }

func (f settingsFile) Get(key string) (string, error) {
	if key == "" {
		return ShowSettings(f.runtime.settingsDir)
	}
	return settings.Get(f.runtime.settingsDir, key)
}

func (f settingsFile) Set(key, value string) (string, error) {
	defer f.locked(f.invalidateAgents)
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
