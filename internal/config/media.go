package config

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/files/paths"
)

// MediaDir is the folder for the files that the owner sends in private. It is
// ours alone, even within OPENHARNESS_CHANNEL_MEDIA_DIR, so it can be erased.
func (w Workspace) MediaDir() string {
	dir := strings.TrimSpace(os.Getenv("OPENHARNESS_CHANNEL_MEDIA_DIR"))
	if dir == "" {
		return w.path("attachments")
	}
	home, _ := os.UserHomeDir() // Without one, "~" is an ordinary name.
	return filepath.Join(paths.Absolute(dir, w.Dir, home), "ohmo-attachments")
}
