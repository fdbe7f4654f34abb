//go:build linux

package sandbox_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/permit"
)

const value = "s3cr/et+&v"

func TestASecretGoesOnlyToItsHostsAndNeverComesBack(t *testing.T) {
	t.Parallel()
	onAll(t, func(m *machine) {
		n := m.connect()
		m.command.Secrets = []permit.Secret{{Name: "KEY", Value: value, Hosts: []string{"api.example.com", n.local}}}
		basic := base64.StdEncoding.EncodeToString([]byte("me:" + value))
		for _, hosts := range [][]string{nil, {permit.AnyHost, n.local}} {
			if hosts != nil {
				m.allow(hosts...)
			}
			output := m.works(`set -e; env; c='curl -sSfi --compressed'
				$c -H "Authorization: Bearer $KEY" -H "X-Key: $KEY" -H 'Host: other.example.com' "https://api.example.com/?key=$KEY"
				$c -u "me:$KEY" -d "$KEY" https://api.example.com
				$c -H "X-Key: $KEY" ` + n.local + ` http://api.example.com https://other.example.com`)
			m.lacks(output, "s3cr", basic[:12])
			m.contains(n.take(), fmt.Sprintf("api.example.com [Bearer %s|:|%[1]s|%[1]s|]", value), fmt.Sprintf("[Basic %s|me:%s|||ohmo-placeholder-", basic, value),
				n.local+" [|:|"+value, "api.example.com [|:|ohmo-placeholder-", "other.example.com [|:|ohmo-placeholder-")
		}
	})
}

func TestOtherProgramsTrustTheProxy(t *testing.T) {
	t.Parallel()
	m := newWorkingMachine(t, "bubblewrap")
	n := m.connect()
	m.allow("api.example.com")
	m.command.Secrets = []permit.Secret{{Name: "KEY", Value: value, Hosts: []string{"*.example.com"}}}
	m.works(`git -c http.extraHeader="X-Key: $KEY" ls-remote https://api.example.com/repo; ! curl -sSf "https://b.example.com/?key=$KEY"`)
	seen := n.take()
	m.contains(seen, "api.example.com [|:|"+value)
	m.lacks(seen, "b.example.com")
}

func TestASecretIsRevealedOrRefusedWithNoNetwork(t *testing.T) {
	t.Parallel()
	onEach(t, func(m *machine) {
		m.Network.Enabled = new(false)
		m.command.Secrets = []permit.Secret{{Name: "KEY", Value: value, Hosts: []string{"example.com"}}}
		if _, err := m.start(m.Context(), ":", nil); !strings.Contains(fmt.Sprint(err), "would have no network") {
			m.Error(err)
		}
		m.command.Reveal = true
		m.contains(m.works("echo $KEY"), value)
	})
}
