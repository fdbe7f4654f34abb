package config

import (
	"errors"
	"path/filepath"
	"strconv"
	"time"
)

// Retention says how long things are kept. Zero means for ever.
type Retention struct {
	Jobs, Attachments, Artifacts, Logs time.Duration
}

type retentionJSON struct {
	// Copies of sent messages, and the transcripts of finished subagents and jobs. Their reports stay. Default: 30.
	Jobs days `json:"jobs_days"`
	// Files received in chats. Default: 0.
	Attachments days `json:"attachments_days"`
	// Saved tool output, and what /undo needs. Default: 30.
	Artifacts days `json:"artifacts_days"`
	// Old logs, once they are set aside. Default: 14.
	Logs days `json:"logs_days"`
}

var defaultRetention = retentionJSON{Jobs: 30, Artifacts: 30, Logs: 14}

func (w retentionJSON) read() Retention {
	return Retention{w.Jobs.length(), w.Attachments.length(), w.Artifacts.length(), w.Logs.length()}
}

type days uint16

func (d days) length() time.Duration { return time.Duration(d) * 24 * time.Hour }

func (d *days) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 10, 16)
	if err != nil {
		return errors.New("must be a number of days, or 0 to keep them for ever")
	}
	*d = days(n)
	return nil
}

// LogPath is the log of a gateway that runs in the background.
func (w Workspace) LogPath() string { return filepath.Join(w.Dir, "logs", "gateway.log") }
