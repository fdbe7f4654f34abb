package backup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

// placeSettings restores the shared settings of the backup that is unpacked in scratch.
// It comes before the workspace's files are placed, since it may add to them.
func (b *Backup) placeSettings(scratch string, here Folders, aside string, done *Outcome) error {
	saved := filepath.Join(scratch, settingsPrefix)
	store, err := settings.StoreFor(here.Workspace)
	if entries, _ := os.ReadDir(saved); err != nil || len(entries) == 0 {
		return err
	}
	present, missing := os.ReadFile(filepath.Join(here.Settings, "settings.json"))
	old, _ := os.ReadFile(filepath.Join(saved, "settings.json"))
	host, _ := os.Hostname()
	switch {
	case missing == nil && host == b.Host && here.Settings == b.Settings:
		// The very settings that were backed up are still there, and are newer.
		if bytes.Equal(old, present) {
			return nil
		}
	case missing != nil || store.IsMachines():
		done.Settings = here.Settings
		return merge(saved, here.Settings, filepath.Join(aside, settingsPrefix))
	default:
		// Other workspaces use this machine's settings, so the backup's become this workspace's own.
		if err := addToWorkspace(saved, filepath.Join(scratch, filesPrefix)); err != nil {
			return err
		}
		done.Settings = here.Workspace
	}
	done.SavedSettings = filepath.Join(filepath.Dir(aside), "settings-"+time.Now().Format(timeInName))
	return os.Rename(saved, done.SavedSettings)
}

// addToWorkspace puts shared settings under a workspace's own, which win.
func addToWorkspace(shared, workspace string) error {
	for _, name := range []string{"settings.json", "credentials.json"} {
		if _, missing := os.Stat(filepath.Join(shared, name)); missing != nil {
			continue
		}
		path := filepath.Join(workspace, name)
		both, err := jsonfile.ReadLayers(filepath.Join(shared, name), path)
		if err != nil {
			return err
		}
		var text bytes.Buffer
		if err := json.Indent(&text, both.JSON(), "", "  "); err != nil {
			return err
		}
		if err := cmp.Or(os.RemoveAll(path), os.WriteFile(path, text.Bytes(), 0o600)); err != nil {
			return err
		}
	}
	for _, name := range []string{"skills", "plugins", "agents"} {
		entries, _ := os.ReadDir(filepath.Join(shared, name)) // Most have none.
		for _, e := range entries {
			target := filepath.Join(workspace, name, e.Name())
			if _, missing := os.Lstat(target); missing == nil {
				continue
			}
			if err := cmp.Or(os.MkdirAll(filepath.Dir(target), 0o700), rename(filepath.Join(shared, name, e.Name()), target)); err != nil {
				return err
			}
		}
	}
	return nil
}
