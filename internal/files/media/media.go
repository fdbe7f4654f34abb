// Package media tells recordings and films by their content, and reads the few facts that chat
// apps want with them. It decodes nothing.
package media

import (
	"bytes"
	"io"
	"net/http"
	"time"
)

// Kind is how a chat app should present a file.
type Kind int

// The kinds of file.
const (
	Other Kind = iota
	// Voice is Opus in Ogg, the one format that every app takes as a voice note.
	Voice
	// Audio is MP3, or MP4 with no picture.
	Audio
	// Video is MP4 or QuickTime.
	Video
)

// Info describes a file. What is unknown is zero.
type Info struct {
	Kind Kind
	// Extension is the usual one, with its dot. Some recordings of the kind Other have one too.
	Extension     string
	Duration      time.Duration
	Width, Height int
	// Waveform has up to 256 levels of a voice note's loudness.
	Waveform []byte
}

// Probe describes a file. One that cannot be read is of the kind Other.
func Probe(file *io.SectionReader) Info {
	start := make([]byte, 12)
	if _, err := file.ReadAt(start, 0); err != nil {
		return Info{}
	}
	const syncAndLayer, layerThree = 0xE6, 0xE2
	switch {
	case bytes.HasPrefix(start, []byte("OggS")):
		return probeOgg(io.NewSectionReader(file, 0, file.Size()))
	case string(start[4:8]) == "ftyp":
		return probeMP4(file, string(start[8:12]))
	case bytes.HasPrefix(start, []byte("ID3")) && start[3] <= 4, start[0] == 0xFF && start[1]&syncAndLayer == layerThree:
		return Info{Kind: Audio, Extension: ".mp3"}
	case bytes.HasPrefix(start, []byte("fLaC")):
		return Info{Extension: ".flac"}
	case http.DetectContentType(start) == "audio/wave":
		return Info{Extension: ".wav"}
	}
	return Info{}
}

// Seconds rounds the duration up, so that a short one is not taken for none.
func (i Info) Seconds() int { return int((i.Duration + time.Second - 1) / time.Second) }

// maxDuration keeps a damaged file's claim from overflowing.
const maxDuration = 1000 * time.Hour

func duration(ticks, perSecond uint64) time.Duration {
	seconds := float64(ticks) / float64(max(perSecond, 1))
	if seconds > maxDuration.Seconds() {
		return 0
	}
	return time.Duration(seconds * float64(time.Second))
}
