// Package gitindex lists the files that git tracks without running git, which a
// repository's settings could make run other programs.
package gitindex

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
)

const maxIndexBytes = 32 << 20

// Files reads an index of version 2 or 3. It reports false for any other,
// for one that is split, and for one with a submodule, which has settings of its own.
func Files(path string) (names []string, ok bool) {
	const (
		headerSize, modeAt, flagsAt = 12, 24, 60
		extended, folderBit         = 0x4000, 0o040000
	)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxIndexBytes {
		return nil, errors.Is(err, fs.ErrNotExist)
	}
	index, err := os.ReadFile(path)
	if err != nil || len(index) < headerSize || string(index[:7]) != "DIRC\x00\x00\x00" || index[7] != 2 && index[7] != 3 {
		return nil, false
	}
	rest := index[headerSize:]
	for range binary.BigEndian.Uint32(index[8:]) {
		nameAt := flagsAt + 2
		if len(rest) < nameAt+2 || binary.BigEndian.Uint32(rest[modeAt:])&folderBit != 0 {
			return nil, false
		}
		flags := int(binary.BigEndian.Uint16(rest[flagsAt:]))
		if flags&extended != 0 {
			nameAt += 2
		}
		name, _, _ := bytes.Cut(rest[nameAt:], []byte{0})
		size := (nameAt + len(name) + 8) &^ 7
		if size > len(rest) || len(name) != flags&0xfff {
			return nil, false
		}
		names, rest = append(names, string(name)), rest[size:]
	}
	// A split index names the rest of itself in its first extension.
	return names, !bytes.HasPrefix(rest, []byte("link"))
}
