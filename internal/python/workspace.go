// Package python holds the formats of OpenHarness's Python version: its session files and
// their keys, cron_jobs.json and state.json. Files that are ohmo's own format as well,
// such as settings.json and notes, are read by the packages that own them.
package python

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
)

// SessionFiles lists the session files of a workspace.
func SessionFiles(workspace string) []string {
	paths, _ := filepath.Glob(filepath.Join(workspace, "sessions", "*.json"))
	return paths
}

// HasUsed reports whether the Python version has left anything to import into a
// workspace. Only its gateway writes "running" in state.json.
func HasUsed(workspace string) bool {
	state, _ := os.ReadFile(filepath.Join(workspace, "state.json"))
	_, err := os.Stat(CronFile())
	return len(SessionFiles(workspace)) > 0 || err == nil || bytes.Contains(state, []byte(`"running"`))
}

// SessionKeys returns the [Snapshot.Key] of a sender's session and, in a group, the one
// that all its senders may have shared.
func SessionKeys(channel, chat, thread, sender string, group bool) (own, shared string) {
	key := strings.TrimSuffix(channel+":"+chat+":"+thread, ":")
	switch {
	case group:
		return key + ":" + sender, key
	case channel == "feishu" && thread == "":
		return "feishu:" + sender, ""
	}
	return key, ""
}
