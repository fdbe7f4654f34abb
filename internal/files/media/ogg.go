package media

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"slices"
)

const (
	opusRate = 48_000
	// maxPackets is over five hours of speech.
	maxPackets = 1 << 20
)

// probeOgg reads every page, up to the first that is damaged. A page has a header, a table of its
// segments' lengths, and the segments, of which one under 255 bytes ends a packet.
func probeOgg(file io.Reader) Info {
	in := bufio.NewReader(file)
	var header struct {
		Magic                      [4]byte
		Version, Flags             uint8
		Position                   uint64
		Stream, Sequence, Checksum uint32
		Segments                   uint8
	}
	var sizes []uint16
	var skipped, end uint64
	for size := 0; binary.Read(in, binary.LittleEndian, &header) == nil && string(header.Magic[:]) == "OggS" && len(sizes) < maxPackets; {
		lengths, body := make([]byte, header.Segments), 0
		if _, err := io.ReadFull(in, lengths); err != nil {
			break
		}
		if len(sizes) == 0 {
			head, _ := in.Peek(12) // A short one fails the test.
			if len(head) < 12 || !bytes.HasPrefix(head, []byte("OpusHead")) {
				break
			}
			skipped = uint64(binary.LittleEndian.Uint16(head[10:]))
		}
		for _, length := range lengths {
			if body, size = body+int(length), size+int(length); length < 255 {
				sizes, size = append(sizes, uint16(min(size, math.MaxUint16))), 0
			}
		}
		if _, err := in.Discard(body); err != nil {
			break
		}
		if header.Position != math.MaxUint64 { // That marks a page on which no packet ends.
			end = header.Position
		}
	}
	const headerPackets = 2
	if len(sizes) <= headerPackets || end <= skipped {
		return Info{Extension: ".ogg"}
	}
	return Info{Kind: Voice, Extension: ".ogg", Duration: duration(end-skipped, opusRate), Waveform: waveform(sizes[headerPackets:])}
}

// waveform takes a packet's size for its loudness, since Opus spends few bytes on silence.
func waveform(sizes []uint16) []byte {
	const packetsPerLevel = 5
	means := make([]int, min(256, 1+len(sizes)/packetsPerLevel))
	for i := range means {
		span := sizes[i*len(sizes)/len(means) : (i+1)*len(sizes)/len(means)]
		for _, size := range span {
			means[i] += int(size)
		}
		means[i] /= len(span)
	}
	levels, loudest := make([]byte, len(means)), max(1, slices.Max(means))
	for i, mean := range means {
		levels[i] = byte(255 * mean / loudest)
	}
	return levels
}
