package config

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
)

// Group is the record of a managed group, in the Python version's format.
type Group struct {
	Channel string `json:"channel"`
	Chat    string `json:"chat_id"`
	Creator string `json:"owner_open_id"`
	Name    string `json:"name"`
	// Dir is the folder in which the owner's turns there work. It may be empty.
	Dir string `json:"cwd"`
}

func (w Workspace) groupFile(channel, chat string) string {
	return filepath.Join(w.Dir, "groups", fileName(channel), fileName(chat)+".json")
}

// GroupFolders holds every group's own folder.
func (w Workspace) GroupFolders() string { return filepath.Join(w.Dir, "groups", "work") }

// GroupFolder is the working folder of a group, which holder names as "group:CHANNEL:CHAT".
func (w Workspace) GroupFolder(holder string) string {
	return filepath.Join(w.GroupFolders(), groupName(holder))
}

// GroupAttachments holds the files that were sent in a group, in a folder for each sender that is named as their [Member] folder is.
func (w Workspace) GroupAttachments(holder string) string {
	return filepath.Join(w.Dir, "groups", "attachments", groupName(holder))
}

func groupName(holder string) string {
	return fileName(strings.ReplaceAll(strings.TrimPrefix(holder, "group:"), ":", "_"))
}

// Group returns a chat's record, or nil if it is not managed.
func (w Workspace) Group(channel, chat string) (*Group, error) {
	path := w.groupFile(channel, chat)
	if _, err := os.Stat(path); os.IsNotExist(err) {
		return nil, nil
	}
	file, err := jsonfile.Read(path)
	if err != nil {
		return nil, err
	}
	var g Group
	if err := file.Decode(&g).Err(); err != nil {
		return nil, err
	}
	g.Dir, err = paths.ExpandHome(g.Dir)
	return &g, err
}

// SaveGroup writes the record of a new group.
func (w Workspace) SaveGroup(g Group) error {
	record := struct {
		Group
		CreatedAt time.Time `json:"created_at"`
		Status    string    `json:"binding_status"`
	}{g, time.Now().UTC().Truncate(time.Second), "bound"}
	if g.Dir == "" {
		record.Status = "pending_agent"
	}
	return atomicfile.WriteJSON(w.groupFile(g.Channel, g.Chat), record)
}
