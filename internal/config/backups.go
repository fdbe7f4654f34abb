package config

import (
	"errors"
	"strconv"
)

type backupsJSON struct {
	// How many daily backups stay, and how many of those made before an upgrade. 0 makes none. Default: 3.
	Keep backupCount `json:"keep"`
}

var defaultBackups = backupsJSON{Keep: 3}

type backupCount uint16

func (c *backupCount) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 10, 16)
	if err != nil {
		return errors.New("must be a number of backups, or 0 to make none")
	}
	*c = backupCount(n)
	return nil
}
