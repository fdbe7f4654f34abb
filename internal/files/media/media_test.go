package media_test

import (
	"bytes"
	"io"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/internal/files/media"
	"github.com/ohmo-dev/ohmo/internal/testing/mediatest"
)

func probe(data []byte) media.Info {
	return media.Probe(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
}

func TestWhatFFmpegWritesIsToldApart(t *testing.T) {
	const length = 1500 * time.Millisecond
	for _, c := range []struct {
		data []byte
		want media.Info
	}{
		{mediatest.Voice, media.Info{Kind: media.Voice, Extension: ".ogg", Duration: length}},
		{mediatest.MP3, media.Info{Kind: media.Audio, Extension: ".mp3"}},
		{mediatest.M4A, media.Info{Kind: media.Audio, Extension: ".m4a", Duration: length}},
		{mediatest.Film, media.Info{Kind: media.Video, Extension: ".mp4", Duration: length, Width: 48, Height: 64}},
		{bytes.Replace(mediatest.Voice, []byte("OpusHead"), []byte("\x01vorbis\x00"), 1), media.Info{Extension: ".ogg"}},
		{[]byte("\xFF\xFEU\x00T\x00F\x00-\x001\x006\x00"), media.Info{}},
		{[]byte("ID3 tags explained"), media.Info{}},
		{[]byte("\x00\x00\x00\x10ftypheic\x00\x00\x00\x00"), media.Info{}},
	} {
		got, want := probe(c.data), c.want
		if got.Kind != want.Kind || got.Extension != want.Extension || got.Duration.Round(100*time.Millisecond) != want.Duration || got.Width != want.Width || got.Height != want.Height {
			t.Errorf("%.12q is %+v, want %+v", c.data, got, want)
		}
	}
}

func TestTheWaveformFallsWithTheSound(t *testing.T) {
	if levels := probe(mediatest.Voice).Waveform; len(levels) < 10 || levels[2] < 2*levels[len(levels)-2] {
		t.Error(levels)
	}
}

func TestDamageAtAnyByteGivesASaneAnswer(t *testing.T) {
	for _, whole := range [][]byte{mediatest.Voice, mediatest.Film} {
		for i := range whole {
			changed := bytes.Clone(whole)
			changed[i] ^= 0xFF
			for _, info := range []media.Info{probe(whole[:i]), probe(changed)} {
				if info.Duration < 0 || len(info.Waveform) > 256 || info.Kind == media.Voice && len(info.Waveform) == 0 {
					t.Fatalf("damage at byte %d gives %+v", i, info)
				}
			}
		}
	}
}

func FuzzAnyFileGivesASaneAnswer(f *testing.F) {
	f.Add(mediatest.Voice)
	f.Add(mediatest.Film)
	f.Fuzz(func(t *testing.T, data []byte) {
		if info := probe(data); info.Duration < 0 || len(info.Waveform) > 256 || info.Kind != media.Other && info.Extension == "" {
			t.Errorf("%+v", info)
		}
	})
}
