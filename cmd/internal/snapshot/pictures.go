package snapshot

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/atomicfile"
	format "github.com/ohmo-dev/ohmo/internal/snapshot"
)

// toEntries puts pictures in files in a folder, if one is given.
func toEntries(messages []format.Message, pictures string) (entries []harness.Entry, err error) {
	entries = format.Entries(messages, func(b format.Block) string {
		data, _ := base64.StdEncoding.DecodeString(b.Data)
		kind := strings.TrimPrefix(b.MediaType, "image/")
		if pictures == "" || len(data) == 0 || !plainName.MatchString(kind) {
			return ""
		}
		path := filepath.Join(pictures, fmt.Sprintf("%.8x.%s", sha256.Sum256(data), kind))
		err = errors.Join(err, os.MkdirAll(pictures, 0o700), atomicfile.Write(path, data, 0o600))
		return path
	})
	return entries, err
}
