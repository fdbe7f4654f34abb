package settings

import (
	"strings"

	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
)

// credential is a key and where it was found.
type credential struct {
	key, source string
	err         error
}

func (c credential) stored() bool { return c.source == credentialsFile || c.source == settingsFile }

func fromVariable(name string) credential {
	if name == "" || env(name) == "" {
		return credential{}
	}
	return credential{key: env(name), source: name}
}

func (p profile) keyVariable() string {
	if p.vendor() == "" {
		return loginVariables[p.login()]
	}
	return strings.ToUpper(p.AuthSource)
}

// key finds a profile's own key.
func (s *Settings) key(p namedProfile) credential {
	slot, variable := s.storedKey(p.slot()), fromVariable(p.keyVariable())
	var flat, vendor credential
	if p.CredentialSlot == "" && p.login() == "" {
		vendor = s.storedKey(p.vendor())
		if strings.EqualFold(p.name, s.flatOwner) {
			flat = credential{s.written.APIKey, settingsFile, s.settingsReport.ErrAt("api_key")}
		}
	}
	order := []credential{slot, variable, flat, vendor}
	// Many profiles name OpenAI or Anthropic only for the format, and lead elsewhere.
	if p.leadsElsewhere() {
		if order = []credential{slot, flat}; p.name == openAIProfile || p.name == anthropicProfile {
			order = append(order, vendor)
		}
		if p.CredentialSlot == "" || httpclient.IsLoopback(string(p.BaseURL)) {
			order = append(order, variable)
		}
	}
	for _, c := range order {
		if c.key != "" || c.err != nil {
			return c
		}
	}
	return credential{}
}

func (p profile) leadsElsewhere() bool {
	address := string(p.BaseURL)
	return p.variablePrefix() != "" && address != "" && address != strings.TrimSuffix(env(p.variablePrefix()+"BASE_URL"), "/") &&
		!strings.HasPrefix(address+"/", "https://api."+p.vendor()+".com/")
}

// variablePrefix is set for the two vendors whose variables can make a profile.
func (p profile) variablePrefix() string {
	if p.AuthSource == openAIAuth || p.AuthSource == anthropicAuth {
		return strings.ToUpper(p.vendor()) + "_"
	}
	return ""
}

func (s *Settings) storedKey(entry string) credential {
	for name, stored := range s.credentials {
		if strings.EqualFold(name, entry) {
			return credential{stored.APIKey, credentialsFile, s.credentialsReport.ErrAt(name)}
		}
	}
	return credential{}
}
