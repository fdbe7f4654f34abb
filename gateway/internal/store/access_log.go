package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/permit"
)

// AccessChange is a line of the access log: a file beside the database that says who the
// owner is and what access has been taken back, so that losing the database gives none of it again.
type AccessChange struct {
	At   time.Time  `json:"at"`
	Kind AccessKind `json:"kind"`
	// Holder is a person's id or a group's name.
	Holder   string            `json:"holder,omitempty"`
	Accounts []string          `json:"accounts,omitempty"`
	Dir      string            `json:"dir,omitempty"`
	Grant    *permission.Grant `json:"grant,omitempty"`
	Permit   *permit.Permit    `json:"permit,omitempty"`
}

// AccessKind is the type of an [AccessChange].
type AccessKind string

// The kinds of change.
const (
	OwnerSet        AccessKind = "owner"
	AccountBlocked  AccessKind = "blocked"
	AccountReturned AccessKind = "readmitted"
	AccountUnlinked AccessKind = "unlinked"
	FolderUnshared  AccessKind = "unshared"
	ApproverEnded   AccessKind = "approver_off"
	GrantRevoked    AccessKind = "revoked"
	PermitRevoked   AccessKind = "permit_revoked"
)

// AccessLogPath has a hidden name, so that it outlives `rm ohmo.db*`.
func AccessLogPath(databasePath string) string {
	return filepath.Join(filepath.Dir(databasePath), "."+filepath.Base(databasePath)+".access")
}

// LogAccess appends to the access log, if the transaction commits in a workspace's own database.
func (tx *Tx) LogAccess(change AccessChange) {
	if change.At = tx.Now(); tx.db.options.Protection == nil {
		return
	}
	tx.AfterCommit(func() {
		file, err := os.OpenFile(AccessLogPath(tx.db.options.SQLitePath), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		if err == nil {
			err = errors.Join(json.NewEncoder(file).Encode(change), file.Sync(), file.Close())
		}
		if err != nil {
			tx.db.log.Error("a change of access would not outlast a restore", "error", err)
		}
	})
}

// AccessLog returns the log's changes, oldest first.
func (tx *Tx) AccessLog() (changes []AccessChange, err error) {
	text, err := os.ReadFile(AccessLogPath(tx.db.options.SQLitePath))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for line := range bytes.Lines(text) {
		if change := (AccessChange{}); json.Unmarshal(line, &change) == nil { // A crash may have cut a line short.
			changes = append(changes, change)
		}
	}
	return changes, err
}
