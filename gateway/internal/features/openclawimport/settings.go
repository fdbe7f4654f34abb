package openclawimport

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/openclaw"
)

func (m *Importer) importSettings() error {
	before, err := m.Workspace.Config()
	if err != nil {
		return err
	}
	var added []openclaw.Channel
	for _, c := range m.From.Channels() {
		values := map[string]string{}
		if len(c.Senders) > 0 {
			c.Settings["allow_from"] = strings.Join(c.Senders, ",")
		}
		for key, value := range c.Settings {
			values["channel_configs."+c.Name+"."+key] = value
		}
		if slices.Contains(before.EnabledChannels, c.Name) {
			m.leave("the channel %s, since it is set up here already", c.Name)
		} else if m.set("the channel "+c.Name, values) {
			m.say("The channel %s. Admitted senders: %d.", c.Name, len(c.Senders))
			added = append(added, c)
		}
	}
	if len(added) > 0 && m.isSet("enabled_channels") {
		m.say("Add the channels that you want to enabled_channels in gateway.json.")
	}
	m.owner = m.From.Owner(added)
	if zone := m.From.Timezone(); zone != "" {
		m.set("the time zone", map[string]string{"timezone": zone})
	}
	return nil
}

func (m *Importer) isSet(key string) bool {
	file, err := jsonfile.Read(filepath.Join(m.Workspace.Dir, "gateway.json"))
	return err == nil && file.Has(strings.Split(key, ".")...) && !slices.Contains([]string{`""`, "[]"}, string(file.JSON(strings.Split(key, ".")...)))
}

// set writes some keys together, unless one has a value already or is refused. A preview tries them on an empty workspace.
func (m *Importer) set(what string, values map[string]string) bool {
	for key := range values {
		if m.isSet(key) {
			m.leave("%s, since it is set up here already", what)
			return false
		}
	}
	target := m.Workspace
	var err error
	if m.Preview {
		target = config.Workspace{}
		target.Dir, err = os.MkdirTemp("", "ohmo-preview-")
		defer os.RemoveAll(target.Dir)
	}
	if err == nil {
		err = target.Set(values)
	}
	if err != nil {
		m.leave("%s: %v", what, err)
	}
	return err == nil
}
