package config

import (
	"os"
	"path/filepath"
	"strings"
)

// MediaDir is the folder for the files that the owner sends in private. It is
// ours alone, even within OPENHARNESS_CHANNEL_MEDIA_DIR, so it can be erased.
func (w Workspace) MediaDir() string {
	dir := strings.TrimSpace(os.Getenv("OPENHARNESS_CHANNEL_MEDIA_DIR"))
	if dir == "" {
		return w.path("attachments")
	}
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(filepath.ToSlash(dir)+"/", "~/") {
		dir = home + dir[1:]
	}
	if !filepath.IsAbs(dir) {
		dir = w.path(dir)
	}
	return filepath.Join(dir, "ohmo-attachments")
}
