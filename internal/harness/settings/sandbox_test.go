package settings_test

import "testing"

func TestThePythonVersionsSandboxSettingsLoad(t *testing.T) {
	s := load(t, folder(t, `{"sandbox": {"enabled": true, "backend": "srt", "fail_if_unavailable": false, "enabled_platforms": [],
		"network": {"allowed_domains": [], "denied_domains": []},
		"filesystem": {"allow_read": [], "deny_read": [], "allow_write": [], "deny_write": []},
		"docker": {"image": "a", "auto_build_image": true, "cpu_limit": 0.0, "memory_limit": "", "extra_mounts": [], "extra_env": {}}}}`, "{}"))
	config, enabled := s.Sandbox()
	// An empty allow_write opens nothing, unlike one that is left out.
	if !enabled || config.Backend != "srt" || config.Filesystem.AllowWrite == nil || len(s.Warnings()) > 0 {
		t.Errorf("enabled is %t, with %+v and the warnings %q", enabled, config, s.Warnings())
	}
}
