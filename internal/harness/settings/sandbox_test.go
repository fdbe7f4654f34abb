package settings_test

import (
	"slices"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

func TestThePythonVersionsSandboxSettingsLoad(t *testing.T) {
	s := load(t, folder(t, `{"sandbox": {"enabled": true, "backend": "srt", "fail_if_unavailable": false, "enabled_platforms": [],
		"network": {"allowed_domains": [], "denied_domains": []},
		"filesystem": {"allow_read": [], "deny_read": [], "allow_write": [], "deny_write": []},
		"docker": {"image": "a", "auto_build_image": true, "cpu_limit": 0.0, "memory_limit": "", "extra_mounts": [], "extra_env": {}}}}`, "{}"))
	config, enabled := s.Sandbox(nil)
	// An empty allow_write opens nothing, unlike one that is left out.
	if !enabled || config.Backend != "srt" || config.Filesystem.AllowWrite == nil || len(s.Warnings()) > 0 {
		t.Errorf("enabled is %t, with %+v and the warnings %q", enabled, config, s.Warnings())
	}
}

func TestTheSandboxIsOnUnlessTheUserTurnedItOff(t *testing.T) {
	const python = `"fail_if_unavailable": false, "enabled_platforms": [], "backend": "srt"`
	for _, c := range []struct {
		sandbox string
		gateway *bool
		want    bool
	}{
		{``, nil, true},
		{``, new(false), false},
		{`"enabled": false`, nil, false},
		{`"enabled": false`, new(true), true},
		{`"enabled": true`, new(false), true},
		{`"enabled": false, ` + python, nil, true},
		{`"off": true, "enabled": false, ` + python, new(true), false},
	} {
		if _, on := load(t, folder(t, `{"sandbox": {`+c.sandbox+`}}`, "{}")).Sandbox(c.gateway); on != c.want {
			t.Errorf("with {%s} and %v, it is on: %t", c.sandbox, c.gateway, on)
		}
	}
}

func TestOnlyListedVariablesArePassedOn(t *testing.T) {
	t.Setenv("DATABASE_URL", "postgres://db")
	s := load(t, folder(t, `{"sandbox": {"pass_env": ["DATABASE_URL", "UNSET_HERE"]}}`, "{}"))
	environ := []string{"PATH=/bin", "STRIPE_KEY=sk", "DATABASE_URL=postgres://db", "LC_ALL=C", "https_proxy=http://proxy", "GOPROXY=https://me:pw@proxy"}
	listed := []string{"PATH=/bin", "LC_ALL=C", "https_proxy=http://proxy"}
	if got := settings.Listed(environ); !slices.Equal(got, listed) {
		t.Errorf("anyone gets %q", got)
	}
	if got := s.OwnersEnviron(environ); !slices.Equal(got, append(listed, "DATABASE_URL=postgres://db")) {
		t.Errorf("the owner gets %q", got)
	}
}
