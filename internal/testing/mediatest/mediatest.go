// Package mediatest holds small recordings and films, which generate.sh had ffmpeg write.
package mediatest

import _ "embed"

// Each lasts a second and a half. Voice is a tone and then silence, and Film is 64 by 48 pixels, turned upright.
var (
	//go:embed voice.ogg
	Voice []byte
	//go:embed song.mp3
	MP3 []byte
	//go:embed song.m4a
	M4A []byte
	//go:embed film.mp4
	Film []byte
)
