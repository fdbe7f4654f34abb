package backup

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// The folders of an archive. attachmentsPrefix is used only if they are kept outside the workspace.
const (
	filesPrefix       = "workspace/"
	settingsPrefix    = "settings/"
	attachmentsPrefix = "attachments/"
)

// part is a folder that goes into a backup.
type part struct {
	prefix, dir string
	// takes is asked about each file and folder, by its slash-separated name within dir.
	takes func(name string, isDir bool) bool
}

func (opts Options) parts(folders Folders) []part {
	parts := []part{{filesPrefix, folders.Workspace, opts.takesFromWorkspace}, {settingsPrefix, folders.Settings, takesFromSettings}}
	if folders.Attachments != "" && !opts.small {
		parts = append(parts, part{attachmentsPrefix, folders.Attachments, func(string, bool) bool { return true }})
	}
	return parts
}

// smallFolders are those of the workspace that hold instructions and records, and not people's files.
const smallFolders = "{{memory,skills,plugins,agents}{,/**},{people,personas}{,/*,/*/memory},groups,groups/*}"

func (opts Options) takesFromWorkspace(name string, isDir bool) bool {
	// These are of no use to another gateway.
	belongsToTheRun := slices.Contains([]string{"backups", "logs", "run", "run.json", "snapshots"}, name) || strings.HasPrefix(strings.TrimPrefix(name, "."), databaseName)
	// With its key, the folder of secrets would give them to whoever gets the backup. Without, it is useless.
	if belongsToTheRun || name == "secrets" || slices.Contains(opts.Skip, name) {
		return false
	}
	return !opts.small || !isDir || name != "groups/work" && doublestar.MatchUnvalidated(smallFolders, name)
}

// takesFromSettings leaves out the sessions and logs of `oh`, which the gateway does not use.
func takesFromSettings(name string, isDir bool) bool {
	if strings.Contains(name, "/") {
		return true
	}
	return slices.Contains([]string{"skills", "plugins", "agents", "local_rules"}, name) || !isDir && filepath.Ext(name) == ".json"
}
