package work

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/permit"
)

// maxAccess bounds the hosts and secrets of one call, all of which a prompt must show.
const maxAccess = 20

// Access is the arguments with which a call names the hosts and secrets that it needs. Its JSON form is stored.
type Access struct {
	Hosts   []string `json:"hosts,omitempty" jsonschema:"to reach: a.com, *.a.com, 127.0.0.1:5432, or registries for packages"`
	Secrets []string `json:"secrets,omitempty" jsonschema:"stored secrets, set as variables that work in HTTP requests"`
	Reveal  bool     `json:"reveal_secrets,omitempty" jsonschema:"for other protocols"`
}

// Uses checks the arguments, and returns them as a tool.Action takes them.
func (a Access) Uses() (permit.Permit, error) {
	if len(a.Hosts)+len(a.Secrets) > maxAccess {
		return permit.Permit{}, fmt.Errorf("a call may name %d hosts and secrets; *.example.com stands for all under one name", maxAccess)
	}
	if a.Reveal && len(a.Secrets) == 0 {
		return permit.Permit{}, errors.New(`invalid arguments: "reveal_secrets" needs "secrets"`)
	}
	hosts, err := permit.ParseHosts(a.Hosts)
	if a.Reveal {
		return permit.Permit{Hosts: hosts}.With(permit.Permit{Revealed: a.Secrets}), err
	}
	return permit.Permit{Hosts: hosts}.With(permit.Permit{Secrets: a.Secrets}), err
}

var addressInText = regexp.MustCompile(`https?://[\w.:@\[\]-]+`)

// sitesIn returns the hosts of the web addresses in a job's text.
func sitesIn(text string) (sites permit.Permit) {
	for _, written := range addressInText.FindAllString(text, maxAccess) {
		if address, err := url.Parse(strings.TrimRight(written, ".:")); err == nil {
			if host, err := permit.HostOf(address); err == nil {
				sites = sites.With(permit.Permit{Sites: []string{host}})
			}
		}
	}
	return sites
}
