//go:build !linux && !darwin

package snapshot

import "io/fs"

// stampOf has only the size and the time of the last write to go by here. An id of -1 leaves a file's owner alone.
func stampOf(info fs.FileInfo) stamp {
	return stamp{Size: info.Size(), Modified: info.ModTime().UnixNano(), Changed: info.ModTime().UnixNano(), User: -1, Group: -1}
}
