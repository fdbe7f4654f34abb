//go:build !linux && !darwin

package atomicfile

import (
	"io/fs"
	"os"
)

// copyAttributes leaves the new file with what it inherits from its folder.
func copyAttributes(*os.File, string, fs.FileInfo) {}
