package media

import (
	"encoding/binary"
	"io"
	"iter"
)

// maxBoxes bounds the search in one box. What is wanted comes among the first few.
const maxBoxes = 100

// boxes yields the content of each box with a name, directly within parent.
func boxes(parent *io.SectionReader, name string) iter.Seq[*io.SectionReader] {
	return func(yield func(*io.SectionReader) bool) {
		for at, seen := int64(0), 0; seen < maxBoxes; seen++ {
			header := make([]byte, 16)
			n, _ := parent.ReadAt(header, at) // The last box may be shorter than a long header.
			size, headerSize := int64(binary.BigEndian.Uint32(header)), int64(8)
			switch size {
			case 0:
				size = parent.Size() - at
			case 1:
				size, headerSize = int64(binary.BigEndian.Uint64(header[8:])), 16
			}
			if n < 8 || size < headerSize || size > parent.Size()-at {
				return
			}
			if string(header[4:8]) == name && !yield(io.NewSectionReader(parent, at+headerSize, size-headerSize)) {
				return
			}
			at += size
		}
	}
}

// fields returns the start of the box at a path, padded with zeros.
func fields(parent *io.SectionReader, path ...string) []byte {
	if len(path) > 0 {
		for box := range boxes(parent, path[0]) {
			return fields(box, path[1:]...)
		}
	}
	start := make([]byte, 96)
	if len(path) == 0 {
		_, _ = parent.ReadAt(start, 0) // What is missing stays zero.
	}
	return start
}

// probeMP4 goes by the tracks, since a recording and a film may have the same brand.
func probeMP4(file *io.SectionReader, brand string) (info Info) {
	be := binary.BigEndian
	for movie := range boxes(file, "moov") {
		for track := range boxes(movie, "trak") {
			switch handler := string(fields(track, "mdia", "hdlr")[8:12]); {
			case info.Kind == Video:
			case handler == "soun":
				info.Kind, info.Extension = Audio, ".m4a"
			case handler == "vide" && brand != "M4A " && brand != "M4B ": // An audio book has pictures for its chapters.
				header := fields(track, "tkhd")
				transform := header[40+12*min(header[0], 1):] // In version 1, three fields before it are wider.
				info = Info{Kind: Video, Extension: ".mp4", Width: int(be.Uint16(transform[36:])), Height: int(be.Uint16(transform[40:]))}
				if turned := be.Uint32(transform) == 0; turned {
					info.Width, info.Height = info.Height, info.Width
				}
				if brand == "qt  " {
					info.Extension = ".mov"
				}
			}
		}
		header := fields(movie, "mvhd")
		if info.Duration = duration(uint64(be.Uint32(header[16:])), uint64(be.Uint32(header[12:]))); header[0] == 1 {
			info.Duration = duration(be.Uint64(header[24:]), uint64(be.Uint32(header[20:])))
		}
		break
	}
	return info
}
