package picture

import (
	"bytes"
	"encoding/binary"
	"io"
)

const (
	upright = 1
	// maxSegments ends the search through a file of countless tiny segments.
	maxSegments = 10_000
	// maxExifBytes is the most that a JPEG's segment can hold.
	maxExifBytes = 64 << 10
	exifPrefix   = "Exif\x00\x00"
	// worstBytesPerPixel is that of a progressive JPEG in CMYK.
	worstBytesPerPixel = 24
)

// header is what image.DecodeConfig does not tell of a picture.
type header struct {
	// orientation is EXIF's, from 1 to 8.
	orientation int
	// bytesPerPixel is the most memory that Go's decoder takes.
	bytesPerPixel float64
}

func readHeader(file *io.SectionReader, mediaType string) header {
	switch mediaType {
	case "image/jpeg":
		return jpegHeader(file)
	case "image/png":
		return pngHeader(file)
	case "image/webp":
		return webpHeader(file)
	}
	return header{upright, 2} // An interlaced GIF is copied once.
}

// readAt returns fewer than n bytes at the end of the file, or if it cannot be read.
func readAt(file *io.SectionReader, offset, n int64) []byte {
	data := make([]byte, max(0, n))
	read, _ := file.ReadAt(data, offset) // The decoder meets the same failure, and reports it.
	return data[:read]
}

func jpegHeader(file *io.SectionReader) header {
	h := header{upright, worstBytesPerPixel}
	var at int64 = 2
	var converted float64
	for range maxSegments {
		start := readAt(file, at, 4)
		if len(start) < 4 || start[0] != 0xff || start[1] == 0xda { // The pixels begin.
			break
		}
		if start[1] == 0xff { // padding
			at++
			continue
		}
		length := int64(binary.BigEndian.Uint16(start[2:]))
		switch marker := start[1]; marker {
		case 0xc0, 0xc1, 0xc2:
			h.bytesPerPixel = jpegBytesPerPixel(readAt(file, at+4, length-2), marker == 0xc2)
		case 0xe1:
			if exif, ok := bytes.CutPrefix(readAt(file, at+4, length-2), []byte(exifPrefix)); ok {
				h.orientation = orientationIn(exif)
			}
		case 0xee: // Adobe's segment can say that the samples are RGB, which the decoder copies.
			if adobe := readAt(file, at+4, 12); len(adobe) == 12 && adobe[11] == 0 {
				converted = 4
			}
		}
		at += 2 + length
	}
	h.bytesPerPixel += converted
	return h
}

// jpegBytesPerPixel reads a frame's header, which has three bytes for each component after its first six.
func jpegBytesPerPixel(frame []byte, progressive bool) float64 {
	if len(frame) < 9 {
		return worstBytesPerPixel
	}
	var samples, densest float64 = 0, 1
	for i := 7; i < len(frame); i += 3 {
		sampling := float64(frame[i]>>4) * float64(frame[i]&15)
		samples, densest = samples+sampling, max(densest, sampling)
	}
	perPixel := samples / densest
	if progressive {
		perPixel *= 5 // Each sample's coefficient is kept too, in four bytes.
	}
	if frame[5] == 4 || frame[6] == 'R' {
		perPixel += 4 // CMYK and RGB are copied.
	}
	return perPixel
}

func pngHeader(file *io.SectionReader) header {
	h := header{upright, 4}
	var at int64 = 8
	for range maxSegments {
		start := readAt(file, at, 8)
		if len(start) < 8 || string(start[4:]) == "IDAT" {
			break
		}
		length := int64(binary.BigEndian.Uint32(start))
		switch string(start[4:]) {
		case "IHDR":
			if fields := readAt(file, at+8, 13); len(fields) == 13 {
				depth, interlaced := fields[8], fields[12]
				h.bytesPerPixel = 4 * float64(max(1, depth/8)) * float64(1+interlaced)
			}
		case "eXIf":
			h.orientation = orientationIn(readAt(file, at+8, min(length, maxExifBytes)))
		}
		at += 12 + length
	}
	return h
}

func webpHeader(file *io.SectionReader) header {
	h := header{upright, 2}
	var at int64 = 12
	for range maxSegments {
		start := readAt(file, at, 8)
		if len(start) < 8 {
			return h
		}
		length := int64(binary.LittleEndian.Uint32(start[4:]))
		switch string(start[:4]) {
		case "VP8L", "ALPH":
			h.bytesPerPixel = 8
		case "EXIF":
			h.orientation = orientationIn(bytes.TrimPrefix(readAt(file, at+8, min(length, maxExifBytes)), []byte(exifPrefix)))
		}
		at += 8 + length + length%2
	}
	return header{h.orientation, 8}
}

// orientationIn looks in the first directory of EXIF data, which has twelve bytes for each tag.
func orientationIn(exif []byte) int {
	const orientationTag = 0x0112
	if len(exif) < 8 {
		return upright
	}
	var order binary.ByteOrder = binary.BigEndian
	if exif[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := exif[min(int64(order.Uint32(exif[4:])), int64(len(exif)-2)):]
	for count, tags := order.Uint16(directory), directory[2:]; count > 0 && len(tags) >= 12; count, tags = count-1, tags[12:] {
		if value := order.Uint16(tags[8:]); order.Uint16(tags) == orientationTag && value >= 1 && value <= 8 {
			return int(value)
		}
	}
	return upright
}
