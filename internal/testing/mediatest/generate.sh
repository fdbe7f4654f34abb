#!/bin/sh
# Writes the files beside this script.
set -e
cd "$(dirname "$0")"
write() { ffmpeg -loglevel error -y "$@"; }
tone='-f lavfi -i sine=d=0.7,apad=whole_dur=1.5'
write $tone -c:a libopus -b:a 16k voice.ogg
write $tone -ar 8000 -b:a 8k song.mp3
write $tone -ar 8000 -b:a 8k song.m4a
write $tone -f lavfi -i color=s=64x48:r=2:d=1.5 -ar 8000 -b:a 8k level.mp4
write -i level.mp4 -c copy -metadata:s:v rotate=90 film.mp4
rm level.mp4
