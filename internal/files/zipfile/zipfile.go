// Package zipfile opens ZIP archives that others have made.
package zipfile

import (
	"archive/zip"
	"errors"
	"io"
)

// ErrLongList means that an archive's list of files is over the caller's limit.
var ErrLongList = errors.New("its list of files is too long")

// Open is [zip.NewReader] with a bound on the bytes of the list of files, which takes five times as many in memory.
func Open(file io.ReaderAt, size int64, maxList int) (*zip.Reader, error) {
	limited := &limitedFile{file, maxList}
	archive, err := zip.NewReader(limited, size)
	limited.left = -1
	return archive, err
}

// limitedFile fails once left bytes have been read, unless left is negative.
type limitedFile struct {
	io.ReaderAt
	left int
}

func (f *limitedFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.left >= 0 {
		if len(p) > f.left {
			return 0, ErrLongList
		}
		f.left -= len(p)
	}
	return f.ReaderAt.ReadAt(p, offset)
}
