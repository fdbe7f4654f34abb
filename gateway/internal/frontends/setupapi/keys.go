package setupapi

import (
	"net/netip"
	"net/url"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/configure"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

type keyList struct {
	Keys []key `json:"keys"`
	// Warnings lists what in the files does not do what it seems to.
	Warnings []string `json:"warnings"`
}

type key struct {
	Key     string         `json:"key"`
	File    string         `json:"file,omitempty"`
	Input   jsonfile.Input `json:"input"`
	Choices []string       `json:"choices,omitempty"`
	Meaning string         `json:"meaning,omitempty"`
	Default string         `json:"default,omitempty"`
	Set     bool           `json:"set"`
	// Value is never a secret's.
	Value string `json:"value"`
	// Variable is set if one beats the key, and Fixed if only a terminal changes it.
	Variable string `json:"variable,omitempty"`
	Fixed    bool   `json:"fixed,omitempty"`
}

func (c *call) key(f jsonfile.Field) key {
	return key{Key: f.Key, Input: f.Input, Choices: f.Choices, Set: f.Set, Value: c.show(f.Value)}
}

func (c *call) keys() (keyList, error) {
	list := keyList{Warnings: []string{}}
	form, err := configure.ReadForm(c.Workspace)
	if err != nil {
		return list, err
	}
	for _, s := range form.Settings {
		k := c.key(s.Field)
		k.File, k.Meaning, k.Default, k.Fixed = "settings.json", s.Text, s.Default, s.Fixed() || c.isOwnAddress(s.Key)
		if s.InGateway {
			k.File = "gateway.json"
		}
		if s.Overridden() {
			k.Variable = s.Variable
		}
		list.Keys = append(list.Keys, k)
	}
	warnings := c.Config.Warnings()
	if setup, err := c.Agents.Setup(); err == nil {
		warnings = append(warnings, setup.Settings.Warnings()...)
	}
	for _, warning := range warnings {
		list.Warnings = append(list.Warnings, c.show(warning))
	}
	return list, nil
}

// isOwnAddress reports whether a key is what lets this request's host name in.
func (c *call) isOwnAddress(key string) bool {
	host := strings.ToLower((&url.URL{Host: c.request.Host}).Hostname())
	_, notNumeric := netip.ParseAddr(host)
	return strings.EqualFold(key, "http.public_url") && notNumeric != nil && host != "localhost"
}

// keyValues has what was entered, by key. An empty value unsets its key.
type keyValues struct {
	Values map[string]string `json:"values"`
}

func (c *call) setKeys(in keyValues) (saved, error) {
	return c.apply(c.T("Saved."), func() error {
		form, err := configure.ReadForm(c.Workspace)
		if err != nil {
			return err
		}
		for key, value := range in.Values {
			if s, _ := form.Find(key); s.Input == jsonfile.SecretInput { // Save reports an unknown key.
				c.hide(value)
			} else if strings.Contains(value, "@") {
				c.hide(jsonfile.Passwords(value)...)
			}
			if c.isOwnAddress(key) {
				return lang.Errorf("a mistake in `%s` would close this console, so change it with `ohmo config set`", key)
			}
		}
		return form.Save(in.Values)
	})
}
